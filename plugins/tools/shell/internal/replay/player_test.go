package replay

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func runWithPlayer(t *testing.T, recording string, test func(v *screenDriver)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(openScreen(t, Play, writeFile(t, recording))) })
}

func buildPhasedRecording() string {
	return formatHeader(40, 5) + formatOutputEvent(0, "one") + formatOutputEvent(10, "\r\x1b[Ktwo") + `[20,"r","30x4"]` + "\n" +
		formatOutputEvent(60, "\r\x1b[Kthree") + `[100,"m","status: exit 2"]` + "\n"
}

func TestPlayerUsesRecordedTiming(t *testing.T) {
	runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
		v.assertVisible("Replay  make demo   exit 2   40×5", "one", "▶", "0:00 / 1:40")
		v.advanceTime(9990 * time.Millisecond)
		v.assertVisible("one", "0:09")
		v.advanceTime(frameInterval + 10*time.Millisecond)
		v.assertVisible("two", "!one")
		v.pressKeys("+", "+")
		v.advanceTime(12 * time.Second)
		v.assertVisible("two", "30×4", "4×")
		v.advanceTime(time.Second)
		v.assertVisible("three")
		v.advanceTime(time.Minute)
		v.assertVisible("■", "1:40 / 1:40")
		v.pressKeys("space")
		v.assertVisible("one", "▶", "40×5")
	})
}

func TestPlayerIsIdleWhilePausedOrEnded(t *testing.T) {
	for _, key := range []string{"space", "end"} {
		runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
			v.pressKeys(key)
			time.Sleep(time.Hour)
			if len(v.Refreshed) > 0 || v.Scene.Tick != 0 {
				v.t.Errorf("a tick after %s", key)
			}
		})
	}
}

func TestPauseStopsPlaybackTime(t *testing.T) {
	runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
		v.advanceTime(6 * time.Second)
		v.pressKeys("space")
		v.advanceTime(time.Hour)
		v.pressKeys("space")
		v.advanceTime(3 * time.Second)
		v.assertVisible("one", "0:09")
	})
}

func TestPlayerSkipsIdleTime(t *testing.T) {
	runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
		v.pressKeys("i")
		v.advanceTime(1100 * time.Millisecond)
		v.assertVisible("two", "skipping idle")
		v.advanceTime(2 * time.Second)
		v.assertVisible("three")
	})
	runWithPlayer(
		t,
		`{"version":3,"term":{"cols":9,"rows":2},"idle_time_limit":2}`+"\n"+formatOutputEvent(50, "late"),
		func(v *screenDriver) {
			v.advanceTime(1900 * time.Millisecond)
			v.assertVisible("!late")
			v.advanceTime(200 * time.Millisecond)
			v.assertVisible("late", "0:50 / 0:50")
		},
	)
}

func TestPlayerSeeksAndSteps(t *testing.T) {
	runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
		v.pressKeys("space", "right", "right")
		v.assertVisible("two", "0:10 /")
		v.pressKeys("left")
		v.assertVisible("one", "0:05 /")
		v.pressKeys("7")
		v.assertVisible("three", "1:10 /")
		v.pressKeys(",")
		v.assertVisible("two", "0:20 /", "30×4")
		v.pressKeys(",", ",")
		v.assertVisible("one", "40×5")
		v.pressKeys(".")
		v.assertVisible("two", "‖", "0:10 /")
		v.pressKeys("end", "home")
		v.assertVisible("one", "0:00 /")

		bar := len(v.visibleRows()) - 1
		last := 2 + strings.Count(v.visibleRows()[bar].String(), "─")
		for x, expected := range map[int]string{2: "one", last / 2: "two", last: "■"} {
			v.Send(sdk.ScreenEvent{Mouse: &sdk.Mouse{X: x, Y: bar, Button: "left"}})
			v.waitUntilIdle()
			v.assertVisible(expected)
		}
	})
}

func TestSearchStopsWhereTheTextAppears(t *testing.T) {
	recording := formatHeader(
		40,
		5,
	) + formatOutputEvent(
		1,
		formatNumberedLines(1, 50)+"first Ne\x1b[31med",
	) + formatOutputEvent(
		2,
		"le\x1b[m\r\n"+formatNumberedLines(51, 99),
	) +
		formatOutputEvent(
			3,
			formatNumberedLines(100, 150)+"second needle\r\n"+formatNumberedLines(151, 2000),
		)
	runWithPlayer(t, recording, func(v *screenDriver) {
		v.pressKeys("/")
		v.submitText("NEEDLE")
		v.assertVisible("first Needle", "!line 51.", "‖", "0:02 /")
		if !slices.Contains(v.visibleRows()[4], view.Span{Text: "Needle", Role: view.RoleWarning, Reverse: true}) {
			v.t.Errorf("not marked: %+v", v.visibleRows()[4])
		}
		v.pressKeys("n")
		v.assertVisible("second needle", "!line 151.")
		v.pressKeys("n")
		v.assertVisible("first Needle", "No later match")
		v.pressKeys("/")
		v.submitText("hay")
		v.assertVisible(`"hay" never appears`, "first Needle")
		v.pressKeys("space")
		v.advanceTime(2 * time.Second)
		v.assertVisible("line 2000.")
	})
}

func TestSearchFindsOverwrittenText(t *testing.T) {
	for _, overwrite := range []string{"\rfinished", "\b\b\b\b\b\b\b\bfinished", "\x1b[2K", "\x1bc"} {
		runWithPlayer(
			t,
			formatHeader(
				40,
				5,
			)+formatOutputEvent(
				1,
				"start\r\n",
			)+formatOutputEvent(
				2,
				"half way",
			)+formatOutputEvent(
				3,
				overwrite,
			)+formatOutputEvent(
				4,
				"\r\nend",
			),
			func(v *screenDriver) {
				v.pressKeys("/")
				v.submitText("half way")
				v.assertVisible("start\nhalf way", "0:02 /")
			},
		)
	}
}

func TestPlayerPansLargeRecording(t *testing.T) {
	wide := "a世界" + strings.Repeat("世", 40) + "far right"
	runWithPlayer(t, formatHeader(120, 50)+formatOutputEvent(0, wide+"\r\n"+formatNumberedLines(1, 30)), func(v *screenDriver) {
		v.resizeWindow(50, 12)
		v.assertVisible("line 30.", "!line 20.", "rows 23–32, columns 1–50")
		v.pressKeys("pgup", "pgup", "pgup", "pgup")
		v.assertVisible("a世界", "!far right", "f follow")
		v.pressKeys("l")
		if actual := v.visibleRows()[0].String(); actual != " "+strings.Repeat("世", 24) {
			v.t.Errorf("row sliced inside wide characters: %q", actual)
		}
		v.pressKeys("f")
		v.assertVisible("line 30.")
		v.pressKeys("/")
		v.submitText("far right")
		v.assertVisible("世far right")
		for size := range 5 {
			v.resizeWindow(size, size)
		}
	})
}

func TestPlayerCopiesAndSaves(t *testing.T) {
	runWithPlayer(t, buildPhasedRecording(), func(v *screenDriver) {
		v.Press("c")
		if !slices.Equal(v.Scene.Effects, []sdk.Effect{{Copy: "one"}}) {
			v.t.Errorf("effects: %+v", v.Scene.Effects)
		}
		existingPath := filepath.Join(v.ws.Dir, "taken.cast")
		requireNoError(v.t, os.WriteFile(existingPath, []byte("mine"), 0o600))
		v.pressKeys("s")
		v.submitText("taken.cast")
		v.assertVisible("taken.cast exists", "Save as")
		v.submitText(".")
		v.assertVisible("Saved demo.cast", "!Save as")
		for path, expected := range map[string]string{existingPath: "mine", v.ws.Abs("demo.cast"): buildPhasedRecording()} {
			if actual, err := os.ReadFile(path); string(actual) != expected {
				v.t.Errorf("%s contains %q, %v", path, actual, err)
			}
		}
	})
}

func TestPlayerPlaysIncompleteRecording(t *testing.T) {
	start := formatHeader(40, 5) + formatOutputEvent(1, "kept")
	for rest, expected := range map[string]string{`[2,"o","lo`: "!early", "junk\n": "The recording is truncated", `[2,"r","99999x1"]`: "cannot be played"} {
		runWithPlayer(t, start+rest, func(v *screenDriver) {
			v.advanceTime(time.Minute)
			v.assertVisible("kept", "■", expected)
		})
	}
	runWithPlayer(t, formatHeader(1, 1), func(v *screenDriver) {
		v.pressKeys(".", ",", "right", "5", "space", "n", "c")
		v.assertVisible("■", "The screen is empty.")
	})
}

func TestPlayerRejectsInvalidRecording(t *testing.T) {
	for path, expected := range map[string]string{
		writeFile(t, formatHeader(1e6, 1e6)): "cannot be played", t.TempDir(): "not a regular file", "missing.cast": "no such file",
	} {
		if _, err := Play(
			t.Context(),
			sdk.ScreenContext{},
			path,
			sdk.Workspace{},
		); err == nil ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestBackgroundPanicBecomesError(t *testing.T) {
	refreshed := make(chan struct{})
	background := taskGroup{refresh: func() { close(refreshed) }}
	background.startTask(func() { panic("broken") })
	<-refreshed
	if err := background.err(); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}
