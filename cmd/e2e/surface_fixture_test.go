package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"weft/cmd/internal/testenv"
)

// A surfaceFixture is a test environment that runs turns through one surface.
type surfaceFixture struct {
	*testEnv
	surface string
}

func runWithEachSize(b *testing.B, sizes []int, run func(b *testing.B, size int)) {
	b.Helper()
	for _, size := range sizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) { run(b, size) })
	}
}

func runOnEachSurface(b *testing.B, description string, prepare func(*testEnv), run func(*testing.B, *surfaceFixture)) {
	b.Helper()
	runOnSurfaces(b, []string{"tui", "attach", "print", "acp"}, description, prepare, run)
}

func runOnEachTUI(b *testing.B, description string, prepare func(*testEnv), run func(*testing.B, *surfaceFixture)) {
	b.Helper()
	runOnSurfaces(b, []string{"tui", "attach"}, description, prepare, run)
}

func runOnSurfaces(b *testing.B, names []string, description string, prepare func(*testEnv), run func(*testing.B, *surfaceFixture)) {
	b.Helper()
	for _, name := range names {
		b.Run(description+"/"+name, func(b *testing.B) { run(b, newSurfaceFixture(b, name, prepare)) })
	}
}

func newSurfaceFixture(b *testing.B, name string, prepare func(*testEnv)) *surfaceFixture {
	b.Helper()
	fixture := &surfaceFixture{newTestEnv(b, "weft"), name}
	fixture.Model.SkipValidation = true
	if prepare != nil {
		prepare(fixture.testEnv)
	}
	fixture.WriteConfig("permissions.mode = 'bypassPermissions'\n" + fixture.ReadFile("../.config/weft/config.toml"))
	if name == "attach" {
		fixture.newSocketHost().startHost()
	}
	return fixture
}

func (fixture *surfaceFixture) OpenTUI(args ...string) *testenv.Terminal {
	if fixture.surface == "attach" {
		args = append([]string{"attach"}, args...)
	}
	return fixture.testEnv.OpenTUI(args...)
}

// measureTurns measures startup plus one turn, in the prepared session if there is one and otherwise
// in a new session.
func (fixture *surfaceFixture) measureTurns(b *testing.B, queueReplies func()) {
	var target []string
	if ids := fixture.SessionIDs(); len(ids) > 0 {
		target = []string{"--resume", ids[0]}
	}
	written := 0
	for i := 0; b.Loop(); i++ {
		finalText := fmt.Sprintf("End of turn %d.", i)
		queueReplies()
		fixture.Model.QueueReplies(textReply(finalText))
		switch fixture.surface {
		case "print":
			assertContains(b, fixture.RunHeadless(append(target, "go")...), finalText)
		case "acp":
			fixture.runACPTurn(target, finalText)
		default:
			term := fixture.OpenTUI(append(target, "go")...)
			term.WaitForTurnEnd(finalText)
			written += term.OutputSize()
			term.Kill()
		}
	}
	if written > 0 {
		b.ReportMetric(float64(written)/float64(b.N), "tty-B/op")
	}
}

func (fixture *surfaceFixture) runACPTurn(target []string, finalText string) {
	editor := fixture.startACPClient()
	if target == nil {
		editor.newSession("")
	} else {
		editor.sessionID = target[1]
		editor.callMethod("session/load", `"mcpServers":[]`)
	}
	editor.sendPrompt("go")
	editor.readUntil(finalText)
	editor.assertStopReason("end_turn")
	editor.closeAndWait()
}

// measureKeyLatency alternates between the two keys and measures the time until the corresponding text
// appears.
func measureKeyLatency(b *testing.B, term *testenv.Terminal, keys, texts [2]string) {
	measureLatency(b, term, func(i int) string {
		term.TypeKeys(keys[i%2])
		return texts[i%2]
	})
}

// measureLatency measures the time from calling action until the output that shows its returned text
// arrives. Actions are more than one frame apart, like a user's.
func measureLatency(b *testing.B, term *testenv.Terminal, action func(i int) (text string)) {
	var latencies []time.Duration
	before, ticker := term.OutputSize(), time.NewTicker(70*time.Millisecond)
	defer ticker.Stop()
	for i := 0; b.Loop(); i++ {
		<-ticker.C
		startTime := time.Now()
		term.WaitForText(action(i))
		latencies = append(latencies, term.LastOutputTime().Sub(startTime))
	}
	slices.Sort(latencies)
	b.ReportMetric(float64(latencies[len(latencies)/2]), "ns/op")
	b.ReportMetric(latencies[len(latencies)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(float64(term.OutputSize()-before)/float64(b.N), "tty-B/op")
}
