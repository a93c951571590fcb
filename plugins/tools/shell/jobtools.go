package shell

import (
	"cmp"
	"context"
	"encoding/json"

	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
)

const (
	outputTool = "TaskOutput"
	stopTool   = "TaskStop"

	defaultWaitTimeout = 30 * time.Second
	// inputResponseTimeout is how long writeJobInput waits for the job's next prompt.
	inputResponseTimeout = 5 * time.Second
)

// A jobID is a job's number, which models write with or without quotes.
type jobID string

func (id *jobID) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*id = jobID(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

type jobInput struct {
	TaskID  jobID   `json:"task_id"`
	Block   *bool   `json:"block"`
	Timeout float64 `json:"timeout"`
}

func (in jobInput) isBlocking() bool { return in.Block == nil || *in.Block }

const taskIDSchema = `"task_id": {"type": ["string", "integer"], "description": "The job's number"}`

func (p *Plugin) newJobTools() []sdk.Tool {
	inspect := func(_ sdk.Call, in jobInput) (sdk.Inspection, error) {
		return sdk.Inspection{
			Title:  "job " + string(in.TaskID),
			Traits: sdk.Traits{Trusted: true, SessionOnly: true, Interruptible: true},
		}, nil
	}
	inspectOutput := func(call sdk.Call, in jobInput) (sdk.Inspection, error) {
		inspection, err := inspect(call, in)
		j, findErr := p.getSessionState(call.Session).findJob(string(in.TaskID))
		inspection.Traits.WaitsForJob = in.isBlocking() && findErr == nil && !j.hasEnded() && !j.inv.waiting.Load()
		return inspection, err
	}
	return []sdk.Tool{
		sdk.TypedTool[jobInput]{Inspect: inspectOutput, Call: p.readJobOutput, Spec: sdk.ToolSpec{
			Name:        outputTool,
			Description: "Returns a background job's new output and its state. Unless block is false, it first waits until the job ends or asks for input.",
			Schema: []byte(
				`{"type": "object", "required": ["task_id"], "properties": {` + taskIDSchema + `, "block": {"type": "boolean"},
				"timeout": {"type": "number", "minimum": 0, "description": "Timeout in milliseconds (default 30000)"}}}`,
			),
		}}.Tool(),
		sdk.TypedTool[jobInput]{Inspect: inspect, Call: p.stopJob, Spec: sdk.ToolSpec{
			Name: stopTool, Description: "Stops a background job, and returns its last output.",
			Schema: []byte(`{"type": "object", "required": ["task_id"], "properties": {` + taskIDSchema + `}}`),
		}}.Tool(),
	}
}

func (p *Plugin) readJobOutput(ctx context.Context, call sdk.Call, in jobInput) (sdk.ToolResult, error) {
	j, err := p.getSessionState(call.Session).findJob(string(in.TaskID))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if in.isBlocking() {
		j.waitForExitOrPrompt(ctx, p.promptTimeouts, parseTimeout(in.Timeout, defaultWaitTimeout), call)
	}
	return j.buildResult(), nil
}

func (p *Plugin) stopJob(ctx context.Context, call sdk.Call, in jobInput) (sdk.ToolResult, error) {
	j, err := p.getSessionState(call.Session).findJob(string(in.TaskID))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	j.cancel()
	select {
	case <-j.done:
	case <-ctx.Done():
	}
	result := j.buildResult()
	result.IsError = !j.hasEnded()
	return result, nil
}

// StopAll implements [services.Jobs].
func (p *Plugin) StopAll(ctx context.Context, sessionID string) error {
	s, err := p.host.Session(sessionID)
	if err != nil {
		return err
	}
	jobs := p.getSessionState(s).listJobs()
	for _, j := range jobs {
		j.cancel()
	}
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// writeJobInput is part of Bash, so that every rule about commands also covers input.
func (p *Plugin) writeJobInput(ctx context.Context, call sdk.Call, in bashInput) (sdk.ToolResult, error) {
	j, err := p.getSessionState(call.Session).findJob(string(in.TaskID))
	switch {
	case err != nil:
		return sdk.ToolResult{}, err
	case j.hasEnded():
		return sdk.ToolResult{}, fmt.Errorf("job %s has ended: %s", j.id, j.formatState())
	case j.inv.takeoverCount.Load() > 0:
		return sdk.ToolResult{}, fmt.Errorf("the user is typing into job %s", j.id)
	}
	keys := strings.ReplaceAll(in.Command, "\n", "\r")
	if keys == "" || keys[len(keys)-1] >= ' ' {
		keys += "\r"
	}
	if err := j.inv.process.WriteInput([]byte(keys)); err != nil {
		return sdk.ToolResult{}, err
	}
	j.inv.waiting.Store(false)
	signalNonBlocking(j.inv.changed)
	j.waitForExitOrPrompt(ctx, p.promptTimeouts, parseTimeout(in.Timeout, inputResponseTimeout), call)
	return j.buildResult(), nil
}

// waitForExitOrPrompt returns when the job exits or waits for input, or after maxWait.
func (j *job) waitForExitOrPrompt(ctx context.Context, timeouts promptTimeouts, maxWait time.Duration, call sdk.Call) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		select {
		case <-j.done:
			return
		case <-ctx.Done():
			return
		case <-time.After(timeouts.probeInterval):
			if j.inv.detectInputWait() {
				return
			}
			call.Progress(j.inv.formatHint(), j.inv.renderBlock(liveBlockLines))
		}
	}
}

func (j *job) buildResult() sdk.ToolResult {
	// Read the state before the output, so that no output is missed if the job exits in between.
	hasEnded, state := j.hasEnded(), j.formatState()
	statusText := fmt.Sprintf("Job %s is %s.", j.id, state)
	if hasEnded {
		state = j.outcome.formatStatus()
		statusText = fmt.Sprintf("Job %s has ended: %s.", j.id, state)
		statusText = joinParagraphs(j.inv.describeBackgroundProcesses(), statusText)
		j.endReported.Store(true)
	}
	const shownLines = 30
	return sdk.ToolResult{
		Text: joinParagraphs(
			cmp.Or(j.inv.readNewOutput(), "(no new output)"),
			statusText,
		),
		IsError: hasEnded && j.outcome != commandOutcome{},
		Summary: state,
		Display: j.inv.renderBlock(shownLines),
	}
}
