// Package compaction frees space in the model's context window. It first clears old tool
// results, and then replaces the older conversation with a summary.
package compaction

import (
	"context"
	"errors"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// maxTailTokens limits the latest rounds that are retained verbatim after a summary.
const maxTailTokens = 20_000

var errNothingOlder = errors.New("the conversation has no older messages to summarize")

// Plugin provides the compactor, /compact and /context.
type Plugin struct{ models sdk.Models }

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.compaction", Version: "0.1.0", SDK: "^0.1", Summary: "Compacts a long session to fit the context window",
		Provides: []string{"compactor:summary", "command:compact", "command:context"},
		Requires: []string{sdk.ModelsService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	r.Compactor(sdk.Compactor{ID: "summary", Compact: compactHistory})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "compact", Args: "[FOCUS]", Summary: "Summarize the conversation to free context"},
		Run: func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
			return sdk.CommandOutcome{}, call.Session.Compact(ctx, call.Args)
		},
	})
	r.Command(
		sdk.Command{
			Run:  p.showContext,
			Spec: sdk.CommandSpec{Name: "context", Args: "[exact]", Summary: "Show context window usage", Instant: true},
		},
	)
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.models, err = sdk.ModelsService.Lookup(host)
	return err
}

// compactHistory targets half of the messages' tokens. Each compaction
// invalidates the prompt cache, so it should be infrequent.
func compactHistory(ctx context.Context, req sdk.CompactRequest) (sdk.Compaction, error) {
	request := req.State.Request()
	allTokens, preamble := request.EstimateTokens()
	total := allTokens - preamble
	target := total / 2
	if window := req.Model.ContextWindow; window > 0 {
		target = min(target, window/2)
	}
	unseen := planUnseen(request.Messages, req.State.CompactedSeq, computeAllowance(req, total, preamble))
	tailTokens := 0
	if req.Reason != sdk.CompactManual {
		tailTokens = min(target/2, maxTailTokens)
		if c, ok := planWithoutSummary(req, request.Messages, unseen, total, target); ok {
			return c, nil
		}
	}

	cutoffSeq := findSummaryCutoff(request.Messages, tailTokens, req.State.CompactedSeq)
	if unseen.withinAllowance {
		c, older := planSummary(&req.State, min(cutoffSeq, unseen.firstSeq-1))
		c.Omitted = unseen.omitted
		switch {
		case len(older) > 0:
			return addSummary(ctx, req, c, older)
		case len(c.Omitted) > 0:
			return sdk.Compaction{Omitted: c.Omitted}, nil
		case req.Reason == sdk.CompactFull:
			return c, errNothingOlder
		}
	}

	// Only summarizing the last reply frees enough tokens, so its results move into the summary.
	c, older := planSummary(&req.State, cutoffSeq)
	if len(older) == 0 {
		return c, errNothingOlder
	}
	c, err := addSummary(ctx, req, c, older)
	c.Summary += unseen.describeSummarized(older)
	return c, err
}

// planWithoutSummary returns a compaction that needs no request, if one brings the
// messages from total tokens to target, or as near to it as the unseen ones allow.
func planWithoutSummary(
	req sdk.CompactRequest, messages []sdk.Message, unseen unseenPlan, total, target int,
) (sdk.Compaction, bool) {
	if !unseen.withinAllowance {
		return sdk.Compaction{}, false
	}
	seenTokens, seenTarget := total-unseen.tokens, unseen.allowance/6
	if len(unseen.omitted) == 0 {
		seenTarget = max(min(seenTarget, seenTokens/2), target-unseen.retainedTokens)
	}
	excess := seenTokens - seenTarget
	c := sdk.Compaction{Omitted: unseen.omitted}
	if excess <= 0 {
		return c, len(c.Omitted) > 0
	}
	c.ClearedSeq = findClearCutoff(messages, excess)
	return c, c.ClearedSeq > req.State.Compacted.ClearedSeq
}

// planSummary returns a compaction up to and including cutoffSeq, and the items to
// summarize. It returns no items if the compaction would remove no text.
func planSummary(state *sdk.State, cutoffSeq int64) (c sdk.Compaction, older []sdk.Item) {
	c.SummarizedSeq = max(cutoffSeq, state.Compacted.SummarizedSeq)
	c.KeptSeqs = listTurnPromptSeqs(state, c.SummarizedSeq)
	for _, item := range state.Items {
		if item.Seq != 0 && item.Seq <= c.SummarizedSeq && state.InModelContext(item) {
			older = append(older, item)
		}
	}
	if !slices.ContainsFunc(older, func(item sdk.Item) bool {
		return len(newRecordEntry(item).text) > 0 && !slices.Contains(c.KeptSeqs, item.Seq)
	}) {
		return c, nil
	}
	return c, older
}

func addSummary(ctx context.Context, req sdk.CompactRequest, c sdk.Compaction, older []sdk.Item) (_ sdk.Compaction, err error) {
	req.Session.SetLiveView("compacting", view.NewText(view.RoleAccent, "Summarizing the conversation…"))
	defer req.Session.SetLiveView("compacting", view.View{})
	c.Summary, err = requestSummary(ctx, req, older)
	return c, err
}

// findClearCutoff returns the sequence number through which tool results must be cleared to save
// excessTokens, or zero if that is impossible. It excludes results that the model has not seen.
func findClearCutoff(messages []sdk.Message, excessTokens int) int64 {
	const placeholderTokens = 30 // approximate size of the line that replaces a result
	lastReply := int64(0)
	for _, m := range messages {
		if m.Role == sdk.RoleAssistant {
			lastReply = m.Seq
		}
	}
	for _, m := range messages {
		if m.Role == sdk.RoleTool && m.Seq < lastReply {
			excessTokens -= max(0, m.EstimateTokens()-placeholderTokens*len(m.Blocks))
			if excessTokens <= 0 {
				return m.Seq
			}
		}
	}
	return 0
}

// findSummaryCutoff returns the sequence number of the last item to summarize, so that the later messages
// use at most tailTokens. A reply and its results share a sequence number, so they are never separated.
func findSummaryCutoff(messages []sdk.Message, tailTokens int, summarySeq int64) int64 {
	for _, m := range slices.Backward(messages) {
		tailTokens -= m.EstimateTokens()
		if tailTokens < 0 && m.Seq != summarySeq {
			return m.Seq
		}
	}
	return 0
}

// listTurnPromptSeqs returns the sequence numbers of the running turn's prompts, up to cutoffSeq.
func listTurnPromptSeqs(state *sdk.State, cutoffSeq int64) (seqs []int64) {
	for _, item := range slices.Backward(state.Items) {
		if item.End != nil || state.Turn == nil {
			break
		}
		if item.Prompt != nil && item.Seq <= cutoffSeq {
			seqs = append(seqs, item.Seq)
		}
	}
	slices.Reverse(seqs)
	return seqs
}
