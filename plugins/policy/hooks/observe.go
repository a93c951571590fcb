package hooks

import (
	"context"
	"time"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
)

// idleDelay is the time from the end of a turn to the idle_prompt notification.
const idleDelay = time.Minute

// turnState is the observed state of a session's turns. Only the observer goroutine accesses it.
type turnState struct {
	inTurn, nonInteractive bool
	idleTimer              *time.Timer
	compactHooksDone       chan struct{} // closed when PreCompact's hooks have ended
}

func (turn *turnState) cancelIdleTimer() {
	if turn.idleTimer != nil {
		turn.idleTimer.Stop()
	}
}

func (p *Plugin) onTurn(handle sdk.Session, end *sdk.TurnEnd) {
	s, err := p.getOrCreateSession(handle)
	if err != nil {
		return
	}
	turn := &s.turn
	turn.inTurn = end == nil
	switch {
	case turn.inTurn:
		turn.cancelIdleTimer()
		turn.nonInteractive = !s.AttachedClients().Interactive
	case p.hasHooksFor(hookspec.Notification) && !turn.nonInteractive && !s.isAgent():
		turn.idleTimer = time.AfterFunc(
			idleDelay,
			func() { p.runNotificationHooks(s, "idle_prompt", "weft is waiting for your input") },
		)
	}
}

func (p *Plugin) onFrame(handle sdk.Session, f sdk.Frame) {
	if f.Question == nil {
		return
	}
	s, err := p.getOrCreateSession(handle)
	switch {
	case err != nil:
	case f.Question.IsPermissionPrompt:
		p.runNotificationHooks(s, "permission_prompt", "weft needs your permission to use "+f.Question.Title)
	default:
		p.runNotificationHooks(s, "elicitation_dialog", "weft has a question: "+f.Question.Title)
	}
}

func (p *Plugin) runNotificationHooks(s *session, kind, message string) {
	event := hookEvent{
		Event: hookspec.Notification, NotificationType: kind, Message: truncateText(message),
		subjects: []string{kind},
	}
	p.runInBackground(func(ctx context.Context) { p.runHooks(ctx, s, event) })
}

func (p *Plugin) onCompact(handle sdk.Session, compaction *sdk.Compaction) {
	s, err := p.getOrCreateSession(handle)
	if err != nil {
		return
	}
	trigger := "manual"
	if s.turn.inTurn {
		trigger = "auto"
	}
	event := hookEvent{Event: hookspec.PreCompact, Trigger: trigger, subjects: []string{trigger}}
	if compaction != nil {
		event.Event, event.CompactSummary = hookspec.PostCompact, &compaction.Summary
	}
	previousDone, hooksDone := s.turn.compactHooksDone, make(chan struct{})
	s.turn.compactHooksDone = hooksDone
	p.runInBackground(func(ctx context.Context) {
		defer close(hooksDone)
		if previousDone != nil {
			<-previousDone
		}
		p.runHooks(ctx, s, event)
	})
}
