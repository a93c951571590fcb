package session

import (
	"cmp"
	"slices"

	"weft/kernel/sdk"
)

// Header returns the session's immutable metadata.
func (s *Session) Header() sdk.Header { return s.header }

// SetParent forwards the session's questions to the clients of parent, labeled with title.
func (s *Session) SetParent(parent *Session, title string) {
	s.runAsync(func() { s.parent, s.childTitle = parent, title })
}

// Parent returns the session set by SetParent, or nil.
func (s *Session) Parent() (parent *Session) {
	_ = s.runSync(func() error { parent = s.parent; return nil }) // a closed session returns nil
	return parent
}

// Summary returns the latest summary without blocking.
func (s *Session) Summary() sdk.SessionSummary {
	if summary := s.summary.Load(); summary != nil {
		return *summary
	}
	return sdk.SessionSummary{Header: s.header, Activity: sdk.ActivityIdle}
}

// updateSummary recomputes the summary, and notifies the executor if it changed.
func (s *Session) updateSummary() {
	previous := s.Summary()
	current := sdk.SessionSummary{
		Header: s.header, Title: cmp.Or(s.state.Title, s.childTitle), Activity: sdk.ActivityIdle,
		TurnStarted: previous.TurnStarted, HasClients: len(s.subscribers) > 0,
	}
	switch {
	case len(s.state.Questions) > 0:
		current.Activity = sdk.ActivityWaiting
	case s.state.Turn != nil:
		current.Activity, current.TurnStarted = sdk.ActivityRunning, s.state.Turn.Started
	case s.isExclusive:
		current.Activity = sdk.ActivityRunning
	case !current.HasClients && previous.Activity != sdk.ActivityIdle:
		current.Activity = sdk.ActivityDone
	}
	for _, inv := range s.state.Invocations {
		if inv.Background {
			current.Jobs = append(current.Jobs, inv.Title)
		}
	}
	s.updateUnseen(current.HasClients)
	hasChanged := current.Activity != previous.Activity || current.HasClients != previous.HasClients ||
		current.Title != previous.Title || !slices.Equal(current.Jobs, previous.Jobs)
	if hasChanged {
		s.summary.Store(&current)
		s.executor.NotifySummaryChanged()
	}
}

// updateUnseen marks a user's session when a turn runs with no client attached,
// and clears the mark when a client attaches. The mark is stored.
func (s *Session) updateUnseen(hasClients bool) {
	unseen := !hasClients
	unchanged := s.unseen != nil && *s.unseen == unseen
	if unchanged || unseen && s.state.Turn == nil || s.journal == nil || s.header.Kind != sdk.KindUser {
		return
	}
	if s.journal.SetUnseen(unseen) == nil { // after a failure, the next frame tries again
		s.unseen = &unseen
	}
}
