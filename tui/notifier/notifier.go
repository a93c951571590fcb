// Package notifier derives the window title from a session's state, and decides when to alert the user.
package notifier

import (
	"cmp"
	"path/filepath"
	"time"

	"weft/kernel/sdk"
)

// minAlertTurnDuration is the shortest turn whose end causes an alert.
const minAlertTurnDuration = 5 * time.Second

// The values of the "notify" setting.
const (
	ModeAuto   = "auto"
	ModeBell   = "bell"
	ModeAlways = "always"
	ModeOff    = "off"
)

// An Action is what the root model must write to the terminal.
type Action struct {
	Title  string
	Alerts []string // to send only if [Model.ShouldAlert]
}

// A Model tracks the transitions of the attached session.
type Model struct {
	Mode      string // the "notify" setting
	IsBlurred bool   // the terminal has reported that it lost the focus

	sessionID        string
	questionID       string    // of the last question that caused an alert
	turnStart        time.Time // zero unless a turn was running at the last Update
	lastTurnDuration time.Duration
	hasUnseenResult  bool // a turn ended while IsBlurred
}

// ShouldAlert reports whether the mode and the terminal's focus permit an alert.
func (m *Model) ShouldAlert() bool { return m.Mode == ModeAlways || m.Mode != ModeOff && m.IsBlurred }

// LastTurnDuration returns the duration of the last turn, or 0 if it was interrupted.
func (m *Model) LastTurnDuration() time.Duration { return m.lastTurnDuration }

// Update compares state with that of the previous call. It does not modify state.
func (m *Model) Update(state *sdk.State, now time.Time) (action Action) {
	if m.sessionID != state.Header.ID {
		*m = Model{Mode: m.Mode, IsBlurred: m.IsBlurred, sessionID: state.Header.ID}
	}
	name, prefix := cmp.Or(state.Title, filepath.Base(state.Config.Dir)), ""
	if state.Turn != nil {
		m.turnStart, prefix = state.Turn.Started, "◐ working · "
	} else if !m.turnStart.IsZero() {
		end := state.LastTurnEnd()
		m.lastTurnDuration = 0
		if end != nil && end.Outcome != sdk.TurnInterrupted {
			m.lastTurnDuration = now.Sub(m.turnStart)
		}
		if m.lastTurnDuration >= minAlertTurnDuration {
			action.Alerts = append(action.Alerts, name+" is "+string(end.Outcome))
		}
		m.turnStart, m.hasUnseenResult = time.Time{}, m.IsBlurred
	}
	m.hasUnseenResult = m.hasUnseenResult && m.IsBlurred
	if m.hasUnseenResult && prefix == "" {
		prefix = "✓ done · "
	}
	if len(state.Questions) > 0 {
		if question := state.Questions[0]; question.ID != m.questionID {
			m.questionID = question.ID
			action.Alerts = append(action.Alerts, "waiting for you: "+question.Title)
		}
		prefix = "? waiting · "
	}
	action.Title = prefix + name + " · weft"
	return action
}
