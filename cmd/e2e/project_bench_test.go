package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkRecording uses the output of "go build -n std", colored by grep, as the command output.
func BenchmarkRecording(b *testing.B) {
	log, err := exec.Command(
		"sh",
		"-c",
		"go build -a -n std 2>&1 | grep --color=always -E '^|compile|importcfg|[a-z_]+[.]go' | cut -c-400",
	).Output()
	requireNoError(b, err)
	lines := strings.SplitAfter(string(log), "\n")
	runWithEachSize(b, []int{50, 5000, 50000}, func(b *testing.B, size int) {
		prepare := func(env *testEnv) {
			var text strings.Builder
			for i := range size {
				text.WriteString(lines[i%len(lines)])
			}
			env.WriteFile("build.log", "FIRST LINE\n"+text.String())
		}
		runOnEachSurface(b, "run", prepare, func(b *testing.B, fixture *surfaceFixture) {
			fixture.measureTurns(b, func() { fixture.Model.QueueReplies(toolCallReply("Bash", `{"command":"cat build.log"}`)) })
		})
		runOnEachTUI(b, "seek", prepare, func(b *testing.B, fixture *surfaceFixture) {
			term := fixture.OpenTUI()
			term.SubmitLine(`!printf 'THE %s\n' START; sleep 0.1; cat build.log; printf 'THE %s\n' END`)
			term.WaitForTurnEnd("THE END")
			term.TypeKeys("/replay\r\r")
			term.WaitForText("Replay", "seek")
			term.TypeKeys(" ")
			measureKeyLatency(b, term, [2]string{"\x1b[F", "\x1b[H."}, [2]string{"THE END", "THE START"})
		})
	})
}

// BenchmarkDiff changes every second line of a file.
func BenchmarkDiff(b *testing.B) {
	runWithEachSize(b, []int{20, 500, 5000}, func(b *testing.B, size int) {
		lines := readGoSourceLines(b, size)
		before := strings.Join(lines, "")
		for i := 0; i < size; i += 2 {
			lines[i] = fmt.Sprintf("// change %d.\n", i)
		}
		queueReplies := func(fixture *surfaceFixture) {
			requireNoError(b, os.RemoveAll(filepath.Join(fixture.ProjectDir, "big.go")))
			fixture.Model.QueueReplies(writeFileReply("big.go", before), writeFileReply("big.go", strings.Join(lines, "")))
		}
		runOnEachSurface(b, "write", nil, func(b *testing.B, fixture *surfaceFixture) {
			fixture.measureTurns(b, func() { queueReplies(fixture) })
			assertContains(b, fixture.ReadFile("big.go"), "// change 0.")
		})
		runOnEachTUI(b, "scroll", nil, func(b *testing.B, fixture *surfaceFixture) {
			queueReplies(fixture)
			term := fixture.OpenTUI("go")
			term.WaitForTurnEnd("ALL DONE")
			term.TypeKeys("\x0f")
			measureKeyLatency(b, term, [2]string{"\x1b[1;5H", "\x1b[1;5F"}, [2]string{"more below", "ALL DONE"})
		})
	})
}

func BenchmarkRepository(b *testing.B) {
	runWithEachSize(b, []int{50, 5000, 50000}, func(b *testing.B, files int) {
		project := newTestEnv(b, "weft")
		for i := range files {
			project.WriteFile(fmt.Sprintf("module%d/part%d/file%d.go", i/500, i/25, i), fmt.Sprintf("package part\n\nconst Number = %d\n", i))
		}
		project.CommitAll()
		prepare := func(env *testEnv) {
			env.WriteConfig("")
			requireNoError(b, exec.Command("sh", "-c", `rm -r "$1" && ln -s "$0" "$1"`, project.ProjectDir, env.ProjectDir).Run())
		}
		runOnEachSurface(b, "grep+command", prepare, func(b *testing.B, fixture *surfaceFixture) {
			fixture.measureTurns(b, func() {
				fixture.Model.QueueReplies(toolCallReply("Grep", `{"pattern":"Number = 42$"}`), toolCallReply("Bash", `{"command":"make -v"}`))
			})
			assertContains(b, fixture.Model.LastRequest(), "file42.go")
		})
		runOnEachTUI(b, "mention", prepare, func(b *testing.B, fixture *surfaceFixture) {
			term := fixture.OpenTUI()
			term.TypeKeys("@file4")
			term.WaitForText("file4.go")
			measureKeyLatency(b, term, [2]string{"\x15@file13.go", "\x15@file42.go"}, [2]string{"part0/file13.go", "part1/file42.go"})
		})
	})
}

func BenchmarkStoredSessions(b *testing.B) {
	runWithEachSize(b, []int{10, 300, 3000}, func(b *testing.B, sessions int) {
		prepare := func(env *testEnv) {
			env.RunHeadless("the first prompt")
			env.appendRounds(10)
			id, journal := env.SessionIDs()[0], env.ReadJournal()
			for i := range sessions - 1 {
				other := fmt.Sprintf("%s%04d", id[:len(id)-4], i)
				env.WriteFile(
					"../.local/share/weft/sessions/"+other+"/journal.jsonl",
					strings.NewReplacer(id, other, "the first prompt", fmt.Sprintf("prompt %d.", i)).Replace(journal),
				)
			}
			env.RunWeft("session", "list")
		}
		runOnEachSurface(b, "turn", prepare, func(b *testing.B, fixture *surfaceFixture) { fixture.measureTurns(b, func() {}) })
		runOnEachTUI(b, "pick", prepare, func(b *testing.B, fixture *surfaceFixture) {
			term := fixture.OpenTUI()
			measureKeyLatency(b, term, [2]string{"/resume\r", "\x1b[27u"}, [2]string{"› prompt", "ctrl+p commands"})
		})
	})
}

// BenchmarkImport imports sessions that consist mostly of tool output, which is the slowest case.
func BenchmarkImport(b *testing.B) {
	output, err := json.Marshal(strings.Join(readGoSourceLines(b, 120), ""))
	requireNoError(b, err)
	formats := []struct{ program, first, round string }{
		{
			"claude",
			`{"type":"user","uuid":"r0","sessionId":"big","message":{"role":"user","content":"go"}}`,
			`{"type":"assistant","uuid":"a%[2]d","parentUuid":"r%[1]d","sessionId":"big","message":{"id":"m%[2]d","role":"assistant","content":[{"type":"tool_use","id":"c%[2]d","name":"Bash","input":{"command":"cat a.go"}}]}}
{"type":"user","uuid":"r%[2]d","parentUuid":"a%[2]d","sessionId":"big","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%[2]d","content":%[3]s}]}}`,
		},
		{
			"pi",
			`{"type":"session","version":3,"id":"big"}
{"type":"message","id":"r0","message":{"role":"user","content":"go"}}`,
			`{"type":"message","id":"a%[2]d","parentId":"r%[1]d","message":{"role":"assistant","content":[{"type":"toolCall","id":"c%[2]d","name":"bash","arguments":{"command":"cat a.go"}}]}}
{"type":"message","id":"r%[2]d","parentId":"a%[2]d","message":{"role":"toolResult","toolCallId":"c%[2]d","content":[{"type":"text","text":%[3]s}]}}`,
		},
	}
	runWithEachSize(b, []int{1, 10, 100}, func(b *testing.B, megabytes int) {
		for _, format := range formats {
			b.Run(format.program, func(b *testing.B) {
				env, file := newTestEnv(b, "weft"), bytes.NewBufferString(format.first+"\n")
				for i := 0; file.Len() < megabytes*1e6; i++ {
					fmt.Fprintf(file, format.round+"\n", i, i+1, output)
				}
				env.WriteFile("big.jsonl", file.String())
				for b.Loop() {
					requireNoError(b, os.RemoveAll(filepath.Join(env.HomeDir, ".local")))
					assertContains(b, env.RunWeft("session", "import", "big.jsonl"), "Imported")
				}
				if size := len(env.ReadJournal()); size < file.Len()*8/10 {
					b.Errorf("the journal contains only %d bytes", size)
				}
			})
		}
	})
}
