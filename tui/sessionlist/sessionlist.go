// Package sessionlist tracks the project's sessions for the session switcher and the status line.
package sessionlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/transcript"
)

// NewSessionOptionID is the ID of the option that starts a session.
const NewSessionOptionID = "new"

// An Action is what the root model must do after [Model.Update].
type Action struct {
	Alerts []string // one for each other user session that has started waiting or has finished
}

// A Model lists the sessions that are open, and those that this client has visited.
// In its methods, currentID is the ID of the attached session.
type Model struct {
	open       []sdk.SessionSummary
	visited    []sdk.SessionSummary // oldest first; they may have closed since
	previousID string
}

// Update replaces the list of open sessions.
func (m *Model) Update(overview sdk.SessionOverview, currentID string) (action Action) {
	for _, session := range overview.Sessions {
		i := indexOfSession(m.open, session.ID)
		if i < 0 || m.open[i].Activity == session.Activity || !isOtherUserSession(session, currentID) {
			continue
		}
		if session.Activity == sdk.ActivityWaiting || session.Activity == sdk.ActivityDone {
			action.Alerts = append(action.Alerts, fmt.Sprintf("%s is %s", formatTitle(session), session.Activity))
		}
	}
	m.open = overview.Sessions
	return action
}

// RecordVisit records that the client is detaching from the session with the given state.
func (m *Model) RecordVisit(state *sdk.State) {
	m.previousID = state.Header.ID
	m.visited = slices.DeleteFunc(m.visited, func(s sdk.SessionSummary) bool { return s.ID == m.previousID })
	if state.Generation > 0 && state.Header.Kind == sdk.KindUser {
		m.visited = append(m.visited, sdk.SessionSummary{Header: state.Header, Title: state.Title, Activity: sdk.ActivityIdle})
	}
}

// PreviousID returns the ID of the session that was attached before the current one, or "".
func (m *Model) PreviousID() string { return m.previousID }

// Summarize counts the other user sessions by activity, as in "1 waiting, 2 running".
func (m *Model) Summarize(currentID string) (summary string, isAnyWaiting bool) {
	var parts []string
	for _, activity := range []sdk.Activity{sdk.ActivityWaiting, sdk.ActivityRunning, sdk.ActivityDone} {
		count := 0
		for _, session := range m.open {
			if session.Activity == activity && isOtherUserSession(session, currentID) {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", activity))
			isAnyWaiting = isAnyWaiting || activity == sdk.ActivityWaiting
		}
	}
	return strings.Join(parts, ", "), isAnyWaiting
}

// ListBackgroundWork returns the other active user sessions, and the jobs of all sessions.
func (m *Model) ListBackgroundWork(currentID string) (items []view.Item) {
	for _, s := range m.open {
		if isOtherUserSession(s, currentID) && (s.Activity == sdk.ActivityRunning || s.Activity == sdk.ActivityWaiting) {
			items = append(items, view.Item{Mark: "◐", Text: formatTitle(s), Detail: "another session, " + string(s.Activity)})
		}
		for _, job := range s.Jobs {
			items = append(items, view.Item{Mark: "◐", Text: job})
		}
	}
	return items
}

// DefaultOptionID returns the ID of another session that is waiting, or else [Model.PreviousID].
func (m *Model) DefaultOptionID(currentID string) string {
	for _, session := range m.open {
		if session.Activity == sdk.ActivityWaiting && session.ID != currentID {
			return session.ID
		}
	}
	return m.previousID
}

// ListOptions returns the switcher's options, with each child session indented below its parent.
func (m *Model) ListOptions(currentID string) (options []view.Option) {
	sessions := slices.Clone(m.open)
	for _, session := range slices.Backward(m.visited) {
		if indexOfSession(m.open, session.ID) < 0 {
			sessions = append(sessions, session)
		}
	}
	var addSubtree func(session sdk.SessionSummary, indent string)
	addSubtree = func(session sdk.SessionSummary, indent string) {
		options = append(options, newOption(session, indent, currentID))
		for _, child := range sessions {
			if child.Parent == session.ID && child.Kind != sdk.KindUser {
				addSubtree(child, indent+"  ")
			}
		}
	}
	for _, session := range sessions {
		if session.Kind == sdk.KindUser || indexOfSession(sessions, session.Parent) < 0 {
			addSubtree(session, "")
		}
	}
	return append(options, view.Option{ID: NewSessionOptionID, Text: "+ Start another session"})
}

func newOption(session sdk.SessionSummary, indent, currentID string) view.Option {
	markers := map[sdk.Activity]string{sdk.ActivityRunning: "◐ ", sdk.ActivityWaiting: "? ", sdk.ActivityDone: "✓ "}
	option := view.Option{
		ID: session.ID, Text: indent + cmp.Or(markers[session.Activity], "○ ") + formatTitle(session),
		Detail: session.Agent, Note: string(session.Activity),
	}
	if session.Worktree != "" {
		option.Detail = strings.TrimSpace(option.Detail + " in a worktree")
	}
	if session.Activity == sdk.ActivityRunning {
		option.Note += " " + transcript.FormatDuration(time.Since(session.TurnStarted))
	}
	if session.ID == currentID {
		option.Note = "current, " + option.Note
	}
	return option
}

func indexOfSession(sessions []sdk.SessionSummary, id string) int {
	return slices.IndexFunc(sessions, func(session sdk.SessionSummary) bool { return session.ID == id })
}

func isOtherUserSession(session sdk.SessionSummary, currentID string) bool {
	return session.ID != currentID && session.Kind == sdk.KindUser
}

func formatTitle(session sdk.SessionSummary) string { return cmp.Or(session.Title, "a new session") }
