package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// maxCompactions limits the consecutive compactions after which the request is still too long.
const maxCompactions = 2

var errNoCompactor = sdk.WithHint(errors.New("no plugin compacts the context"),
	"enable one under [plugins] in the settings")

// Compact compacts the context at the user's request. No turn may be running.
func Compact(ctx context.Context, s *session.Session, setup Setup, focus string) error {
	t, err := newTurn(s, setup)
	if err != nil {
		return err
	}
	return t.compactContext(ctx, sdk.CompactManual, focus)
}

// compactIfFull compacts if the estimated request exceeds the input limit. Because the estimate may be too high, a
// failure only shows a warning and disables further attempts in this turn.
func (t *turn) compactIfFull(ctx context.Context) error {
	limit := t.target.InputLimit()
	if limit <= 0 || t.isCompactionIneffective || len(t.plugins.Compactors()) == 0 {
		return nil
	}
	for range maxCompactions {
		var tokens int
		if err := t.session.Read(func(s *sdk.State) { tokens = s.EstimateTokens() }); err != nil || tokens <= limit {
			return err
		}
		if t.thrashing.isTripped() {
			return t.newOverflowError(errThrashing)
		}
		err := t.compactContext(ctx, sdk.CompactFull, "")
		switch {
		case ctx.Err() != nil, errors.Is(err, sdk.ErrMaxCost):
			return cmp.Or(ctx.Err(), err)
		case err != nil:
			t.isCompactionIneffective = true
			t.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
			return nil
		}
	}
	return t.session.Read(func(s *sdk.State) { t.isCompactionIneffective = s.EstimateTokens() > limit })
}

// recoverFromOverflow compacts after the provider has refused a request as too long.
func (t *turn) recoverFromOverflow(ctx context.Context, overflow error) error {
	t.overflowCount++
	switch {
	case t.overflowCount > maxCompactions:
		return t.newOverflowError(overflow)
	case t.thrashing.isTripped():
		return t.newOverflowError(errThrashing)
	}
	err := t.compactContext(ctx, sdk.CompactOverflow, "")
	if err != nil && ctx.Err() == nil && !errors.Is(err, sdk.ErrMaxCost) {
		//nolint:errorlint // callers match only the overflow
		return t.newOverflowError(fmt.Errorf("%w; %v", overflow, err))
	}
	return errors.Join(err, ctx.Err())
}

// newOverflowError adds a hint to cause with the token counts of the preamble and the messages.
func (t *turn) newOverflowError(cause error) error {
	var all, preamble int
	if err := t.session.Read(func(s *sdk.State) { all, preamble = s.Request().EstimateTokens() }); err != nil {
		return err
	}
	return sdk.WithHint(cause, fmt.Sprintf("instructions and tools take about %d tokens and the messages %d; "+
		"shorten those, start a new session, or use a model with a larger window", preamble, all-preamble))
}

func (t *turn) compactContext(ctx context.Context, reason sdk.CompactReason, focus string) error {
	compactors := t.plugins.Compactors()
	if len(compactors) == 0 {
		return errNoCompactor
	}
	c := compactors[0]
	req := sdk.CompactRequest{
		Session: t.session.PluginHandle(c.Owner.ID), Model: t.target.Model, Reason: reason, Focus: focus,
	}
	var err error
	req.State, err = req.Session.State()
	if err != nil {
		return err
	}
	var spent struct {
		sync.Mutex
		cost float64
	}
	req.CallModel = func(ctx context.Context, system, text string) (sdk.Reply, error) {
		reply, err := t.requestOutsideConversation(ctx, system, text)
		spent.Lock()
		defer spent.Unlock()
		spent.cost += reply.Cost
		return reply, err
	}
	state := req.State.Clone()
	wasOverLimit := reason == sdk.CompactOverflow || state.ContextTokens > t.target.InputLimit()
	t.onCompactionStart(t.session)
	compaction, err := registry.CallWithGrace(ctx, c.Owner, interruptGrace, func() (sdk.Compaction, error) {
		return c.Value.Compact(ctx, req)
	})
	spent.Lock()
	compaction.Cost = spent.cost
	spent.Unlock()
	if err == nil {
		err = t.storeCompaction(ctx, compaction, state)
	}
	if err == nil {
		t.thrashing.recordCompaction(compaction, wasOverLimit)
		return nil
	}
	if compaction.Cost > 0 {
		record := sdk.Record{
			Title: "Compaction", Summary: fmt.Sprintf("not applied · $%.2f", compaction.Cost),
			IsError: true, Cost: compaction.Cost,
		}
		err = errors.Join(err, t.session.AddRecord(record))
	}
	return fmt.Errorf("the context was not compacted: %w", err)
}

// storeCompaction validates and journals compaction. It applies compaction to after, a copy of the session's
// state.
func (t *turn) storeCompaction(ctx context.Context, compaction sdk.Compaction, after sdk.State) error {
	if err := checkCompaction(compaction, &after); err != nil {
		return err
	}
	compaction.TokensBefore = after.EstimateTokens()

	// A summary resets the history anyway, so the system prompt is refreshed at the same time.
	frames := []sdk.Frame{{Compaction: &compaction}}
	if after.Preamble != nil && compaction.SummarizedSeq > 0 {
		preamble := *after.Preamble
		preamble.System = t.collectContext(ctx, sdk.PlacementSystem)
		frames = append(frames, sdk.Frame{Preamble: &preamble})
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, f := range frames {
		after.Apply(f)
	}
	compaction.TokensAfter, _ = after.Request().EstimateTokens()
	return t.session.Append(frames...)
}

func checkCompaction(c sdk.Compaction, s *sdk.State) error {
	switch {
	case max(c.SummarizedSeq, c.ClearedSeq) > s.Generation:
		return fmt.Errorf("the compaction refers to frame %d, but the last frame is %d",
			max(c.SummarizedSeq, c.ClearedSeq), s.Generation)
	case (c.SummarizedSeq > 0) != (c.Summary != ""):
		return errors.New("the summary is empty")
	case c.SummarizedSeq == 0 && c.ClearedSeq <= s.Compacted.ClearedSeq && len(c.Omitted) == 0:
		return errors.New("the context has nothing more to remove")
	case c.SummarizedSeq > 0 && c.SummarizedSeq < s.Compacted.SummarizedSeq:
		return fmt.Errorf("the summary ends at frame %d, before the previous summary's frame %d",
			c.SummarizedSeq, s.Compacted.SummarizedSeq)
	case slices.ContainsFunc(c.KeptSeqs, func(seq int64) bool { return seq > c.SummarizedSeq }):
		return fmt.Errorf("the compaction keeps an item after the last summarized frame %d", c.SummarizedSeq)
	}
	return nil
}

func (t *turn) requestOutsideConversation(ctx context.Context, system, text string) (reply sdk.Reply, err error) {
	req := sdk.Request{
		Session: rand.Text(), Model: t.target.id, System: []string{system},
		Messages: []sdk.Message{
			{Seq: 1, Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}},
		},
	}
	err = t.target.provider.Owner.Do(func() (err error) {
		reply, err = t.sendRequest(ctx, req, discardStream{})
		return err
	})
	return reply, err
}

// discardStream discards the deltas of a reply that is not part of the conversation.
type discardStream struct{}

func (discardStream) Delta(sdk.Delta) {}

func (discardStream) Retry(sdk.Retry) {}
