package adapters

import (
	"context"
	"fmt"
	"slices"
	"time"

	"weft/kernel/sdk"
)

// retryInterval is the minimum time before a proposal is sent again.
const retryInterval = 250 * time.Millisecond

// A Proposer schedules the requests for viewport input. It has no timer: an
// unacknowledged proposal is retried when an update arrives.
type Proposer struct {
	lastKey     string // the session, size and invocations of the last round
	isConverged bool   // the last round had no proposals
	isRunning   bool
	sentAt      map[string]time.Time
}

// A Round requests proposals from the adapters and sends them to the session.
type Round struct {
	session        string
	transcriptSize sdk.Size
	now            time.Time
	sentAt         map[string]time.Time
	hasProposals   bool
}

// StartRound returns the next round to run, or nil if none is due. Call it
// outside painting, and pass the round to [Proposer.FinishRound] after it has run.
func (p *Proposer) StartRound(state *sdk.State, transcriptSize sdk.Size, now time.Time) *Round {
	keyBytes := fmt.Append(nil, state.Header.ID, transcriptSize)
	for _, invocation := range state.Invocations {
		keyBytes = append(append(keyBytes, invocation.ID...), invocation.Payload...)
	}
	key := string(keyBytes)
	if p.isRunning || key == p.lastKey && (p.isConverged || !p.hasSentBefore(now.Add(-retryInterval))) {
		return nil
	}
	p.lastKey, p.isRunning = key, true
	return &Round{session: state.Header.ID, transcriptSize: transcriptSize, now: now, sentAt: p.sentAt}
}

func (p *Proposer) hasSentBefore(deadline time.Time) bool {
	for _, sentTime := range p.sentAt {
		if !sentTime.After(deadline) {
			return true
		}
	}
	return false
}

// Run may be called on any goroutine. It ignores errors: the output reflows
// regardless, and this client may become the controller later.
func (r *Round) Run(ctx context.Context, client sdk.Client) {
	inputs, _ := client.Propose(ctx, r.session, r.transcriptSize)
	previous := r.sentAt
	r.sentAt, r.hasProposals = map[string]time.Time{}, len(inputs) > 0
	inputs = slices.DeleteFunc(inputs, func(input sdk.ViewportInput) bool {
		if input.Resize == nil {
			return true // proposals are retried, and only a resize is idempotent
		}
		key := fmt.Sprint(input.Invocation, *input.Resize)
		sentTime, isThrottled := previous[key]
		isThrottled = isThrottled && r.now.Sub(sentTime) < retryInterval
		if !isThrottled {
			sentTime = r.now
		}
		r.sentAt[key] = sentTime
		return isThrottled
	})
	for batch := range slices.Chunk(inputs, sdk.MaxInputBatch) {
		_ = client.SendInput(ctx, r.session, batch)
	}
}

// FinishRound records the result of r.
func (p *Proposer) FinishRound(r *Round) {
	p.isRunning, p.isConverged, p.sentAt = false, !r.hasProposals, r.sentAt
}
