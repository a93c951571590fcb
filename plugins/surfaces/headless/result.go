package headless

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"weft/kernel/sdk"
)

// A resultMessage is the last line of output for a prompt.
type resultMessage struct {
	envelope
	IsError       bool                   `json:"is_error"`
	Result        *string                `json:"result,omitempty"`
	Errors        []string               `json:"errors,omitempty"`
	NumTurns      int                    `json:"num_turns"`
	StopReason    *string                `json:"stop_reason"`
	DurationMS    int64                  `json:"duration_ms"`
	DurationAPIMS int64                  `json:"duration_api_ms"`
	TotalCostUSD  float64                `json:"total_cost_usd"`
	Usage         usage                  `json:"usage"`
	ModelUsage    map[string]*modelUsage `json:"modelUsage"`
	Denials       []permissionDenial     `json:"permission_denials"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type modelTokens struct {
	Input      int `json:"inputTokens"`
	Output     int `json:"outputTokens"`
	CacheRead  int `json:"cacheReadInputTokens"`
	CacheWrite int `json:"cacheCreationInputTokens"`
}

type modelUsage struct {
	modelTokens
	WebSearchRequests int     `json:"webSearchRequests"`
	CostUSD           float64 `json:"costUSD"`
	ContextWindow     int     `json:"contextWindow"`
	MaxOutputTokens   int     `json:"maxOutputTokens"`
	qualifiedName     string  // includes the provider prefix
}

type permissionDenial struct {
	Tool   string          `json:"tool_name"`
	CallID string          `json:"tool_use_id"`
	Input  json.RawMessage `json:"tool_input"`
}

// promptStats records the session's state at the start of a prompt, and the duration of its model requests.
type promptStats struct {
	startTime       time.Time
	startGeneration int64
	startCost       float64
	lastFrameTime   time.Time
	apiDuration     time.Duration // time spent waiting for the model
}

func newPromptStats(state *sdk.State) *promptStats {
	now := time.Now()
	return &promptStats{startTime: now, lastFrameTime: now, startGeneration: state.Generation, startCost: state.Cost}
}

func (s *promptStats) addAPIDuration(frames []sdk.Frame) {
	for _, f := range frames {
		if f.Reply != nil {
			s.apiDuration += max(0, f.At.Sub(s.lastFrameTime))
		}
		if f.Seq != 0 {
			s.lastFrameTime = f.At
		}
	}
}

func (s *promptStats) newResult(state *sdk.State, output string, runErr error) resultMessage {
	r := resultMessage{
		envelope: newEnvelope(state, "result", toResultSubtype(runErr)), IsError: runErr != nil,
		DurationMS: time.Since(s.startTime).Milliseconds(), DurationAPIMS: s.apiDuration.Milliseconds(),
		TotalCostUSD: max(0, state.Cost-s.startCost), ModelUsage: map[string]*modelUsage{}, Denials: []permissionDenial{},
	}
	if runErr == nil {
		r.Result = &output
	} else {
		sdkErr := sdk.ToError(runErr)
		r.Errors = slices.DeleteFunc([]string{sdkErr.Message, sdkErr.Hint}, func(text string) bool { return text == "" })
	}
	for _, item := range state.Items {
		switch c := item.Call; {
		case item.Seq <= s.startGeneration:
		case item.Reply != nil:
			r.addReply(item.Reply)
		case c != nil && c.Result != nil && c.Result.Denied:
			r.Denials = append(r.Denials, permissionDenial{Tool: c.Tool, CallID: c.ID, Input: c.Input})
		}
	}
	return r
}

func (r *resultMessage) addReply(reply *sdk.Reply) {
	id := trimProvider(reply.Model)
	if r.ModelUsage[id] == nil {
		r.ModelUsage[id] = &modelUsage{qualifiedName: reply.Model}
	}
	m := r.ModelUsage[id]
	m.modelTokens = modelTokens(addUsage(sdk.Usage(m.modelTokens), reply.Usage))
	m.CostUSD += reply.Cost
	r.Usage = usage(addUsage(sdk.Usage(r.Usage), reply.Usage))
	r.NumTurns++
	r.StopReason = toStopReason(reply)
}

func (r *resultMessage) addModelLimits(host sdk.Host) {
	for _, m := range r.ModelUsage {
		model, _ := resolveModel(host, m.qualifiedName)
		m.ContextWindow, m.MaxOutputTokens = model.ContextWindow, model.MaxOutput
	}
}

func addUsage(a, b sdk.Usage) sdk.Usage {
	return sdk.Usage{
		Input: a.Input + b.Input, Output: a.Output + b.Output,
		CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite,
	}
}

func toResultSubtype(runErr error) string {
	switch {
	case runErr == nil:
		return "success"
	case errors.Is(runErr, sdk.ErrMaxRounds):
		return "error_max_turns"
	case errors.Is(runErr, sdk.ErrMaxCost):
		return "error_max_budget_usd"
	}
	return "error_during_execution"
}
