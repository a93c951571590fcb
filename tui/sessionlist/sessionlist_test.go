package sessionlist

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/tui/internal/tuitest"
)

func TestAlertsReportOnlyOtherSessions(t *testing.T) {
	var m Model
	var alerts []string
	for _, activity := range []sdk.Activity{sdk.ActivityRunning, sdk.ActivityWaiting, sdk.ActivityWaiting} {
		var overview sdk.SessionOverview
		for _, id := range []string{"current", "other"} {
			summary := sdk.SessionSummary{ID: id, Kind: sdk.KindUser, Title: id, Activity: activity}
			overview.Sessions = append(overview.Sessions, summary)
		}
		alerts = append(alerts, m.Update(overview, "current").Alerts...)
	}
	if !slices.Equal(alerts, []string{"other is waiting"}) || m.DefaultOptionID("current") != "other" {
		t.Errorf("alerts = %q, DefaultOptionID() = %q", alerts, m.DefaultOptionID("current"))
	}
}

func TestOptionsListEachSessionOnceAfterItsParent(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		var sessions []sdk.SessionSummary
		for i := range rapid.IntRange(1, 8).Draw(t, "count") {
			header := sdk.Header{ID: strconv.Itoa(i), Kind: sdk.KindUser}
			if parent := rapid.IntRange(-1, i-1).Draw(t, "parent"); parent >= 0 {
				header.Kind, header.Parent = "child", strconv.Itoa(parent)
			}
			sessions = append(sessions, sdk.SessionSummary{Header: header})
		}
		m.Update(sdk.SessionOverview{Sessions: rapid.Permutation(sessions).Draw(t, "order")}, "0")
		var ids []string
		for _, option := range m.ListOptions("0") {
			ids = append(ids, option.ID)
		}
		for _, session := range sessions {
			if len(ids) != len(sessions)+1 || slices.Index(ids, session.ID) <= slices.Index(ids, session.Parent) {
				t.Fatalf("option IDs = %q; session %s has parent %q", ids, session.ID, session.Parent)
			}
		}
	})
}
