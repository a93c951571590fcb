package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// requestReply makes one request, and stores the reply.
func (t *turn) requestReply(ctx context.Context) (*sdk.Reply, error) {
	var req sdk.Request
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := t.session.Read(func(s *sdk.State) { req = s.Request() }); err != nil {
		return nil, err
	}
	req.Model, req.Effort = t.target.id, t.effort
	hasImages := t.attachImages(&req)
	streamCtx, stop := context.WithCancel(ctx)
	reply, err := registry.CallWithGrace(ctx, t.target.provider.Owner, interruptGrace, func() (sdk.Reply, error) {
		return t.sendRequest(streamCtx, req, stream{streamCtx, t.session})
	})
	stop()
	if err != nil && ctx.Err() != nil {
		return nil, cmp.Or(t.storePartialReply(), ctx.Err())
	}
	if hasImages && errors.Is(err, sdk.ErrImageRejected) {
		notification := sdk.Notification{
			Level: sdk.LevelWarning, Text: "Earlier images are omitted from now on: " + err.Error(),
		}
		frames := []sdk.Frame{{Notification: &notification}, {DropImages: &sdk.DropImages{}}}
		if err := t.session.Append(frames...); err != nil {
			return nil, err
		}
		return t.requestReply(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &reply, t.storeReply(&reply)
}

// storePartialReply keeps the text of an interrupted reply, which the user has seen.
// Its thinking has no native part, so no provider sends that back.
func (t *turn) storePartialReply() error {
	reply := sdk.Reply{Stop: sdk.StopInterrupted}
	err := t.session.Read(func(s *sdk.State) {
		for _, p := range s.Partial {
			if p.Kind != sdk.BlockCall {
				reply.Blocks = append(reply.Blocks, sdk.ContentBlock{Kind: p.Kind, Text: string(p.Text)})
			}
		}
	})
	if err != nil || len(reply.Blocks) == 0 {
		return err
	}
	return t.storeReply(&reply)
}

func (t *turn) storeReply(reply *sdk.Reply) error {
	reply.Model, reply.Family = t.target.Name(), t.target.provider.Value.Family
	reply.Blocks = slices.Clone(reply.Blocks)
	if reply.Stop != sdk.StopDone {
		reply.Blocks = slices.DeleteFunc(reply.Blocks, isCall)
	}
	// Results are matched to calls by ID, so missing and duplicate IDs from the server are replaced.
	usedIDs := map[string]bool{"": true}
	for i, b := range reply.Blocks {
		if !isCall(b) {
			continue
		}
		if usedIDs[b.CallID] {
			b.CallID = "call_" + rand.Text()
		}
		if !json.Valid(b.Input) {
			b.Input = json.RawMessage("{}")
		}
		usedIDs[b.CallID], reply.Blocks[i] = true, b
	}
	return t.session.AppendWithRetry(sdk.Frame{Reply: reply})
}

func isCall(b sdk.ContentBlock) bool { return b.Kind == sdk.BlockCall }

func listCalls(reply *sdk.Reply) []sdk.ContentBlock {
	return slices.DeleteFunc(slices.Clone(reply.Blocks), func(b sdk.ContentBlock) bool { return !isCall(b) })
}

// A stream broadcasts a reply's deltas until ctx is canceled.
type stream struct {
	ctx     context.Context
	session *session.Session
}

func (s stream) Delta(d sdk.Delta) { s.broadcastFrame(sdk.Frame{Delta: &d}) }

func (s stream) Retry(r sdk.Retry) { s.broadcastFrame(sdk.Frame{Retry: &r}) }

func (s stream) broadcastFrame(f sdk.Frame) {
	if s.ctx.Err() == nil {
		s.session.Broadcast(f)
	}
}
