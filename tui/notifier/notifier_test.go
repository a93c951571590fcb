package notifier

import (
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/tui/internal/tuitest"
)

func TestShouldAlertDependsOnModeAndFocus(t *testing.T) {
	for mode, expected := range map[string][2]bool{
		ModeAuto: {false, true}, ModeBell: {false, true}, ModeAlways: {true, true}, ModeOff: {false, false},
	} {
		focused, blurred := Model{Mode: mode}, Model{Mode: mode, IsBlurred: true}
		if actual := [2]bool{focused.ShouldAlert(), blurred.ShouldAlert()}; actual != expected {
			t.Errorf("ShouldAlert() for %q, focused and blurred = %v, expected %v", mode, actual, expected)
		}
	}
}

func TestNotifierAlertsOncePerQuestion(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		for i, updateCount := range rapid.SliceOfN(rapid.IntRange(1, 4), 1, 5).Draw(t, "updateCounts") {
			state, alertCount := &sdk.State{Title: "Work", Questions: []sdk.Question{{ID: strconv.Itoa(i)}}}, 0
			for range updateCount {
				action := m.Update(state, time.Time{})
				alertCount += len(action.Alerts)
				if action.Title != "? waiting · Work · weft" {
					t.Fatalf("Title = %q", action.Title)
				}
			}
			if alertCount != 1 {
				t.Fatalf("question %d caused %d alerts", i, alertCount)
			}
		}
	})
}
