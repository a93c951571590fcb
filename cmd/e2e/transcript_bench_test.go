package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// appendRounds appends rounds to the only session's journal. Each has a reply with code and a
// command's output.
func (env *testEnv) appendRounds(rounds int) {
	journal := bytes.NewBufferString(env.ReadJournal())
	seq := int64(strings.Count(journal.String(), "\n"))
	appendFrame := func(fixture sdk.Frame) {
		seq++
		fixture.Seq = seq
		requireNoError(env.t, json.NewEncoder(journal).Encode(fixture))
	}
	for i := range rounds {
		id, line := fmt.Sprint("round", i), fmt.Sprintf("ok  \tdemo/package%d\t0.21s", i)
		appendFrame(sdk.Frame{Reply: &sdk.Reply{Stop: sdk.StopDone, Usage: sdk.Usage{Input: 20000}, Blocks: []sdk.ContentBlock{
			{Kind: sdk.BlockText, Text: fmt.Sprintf("**Step %d.** 次のテストを実行します。\n\n```go\nreturn parse(%[1]d)\n```", i)},
			{Kind: sdk.BlockCall, CallID: id, Tool: "Bash", Input: []byte(`{"command":"go test ./..."}`)},
		}}})
		output := &view.Terminal{Reflow: true}
		for range 30 {
			output.Rows = append(output.Rows, view.Row{{Text: line}})
		}
		appendFrame(
			sdk.Frame{
				CallEnd: &sdk.CallEnd{
					CallID: id,
					Text:   strings.Repeat(line+"\n", 30), Display: view.View{Terminal: output},
				},
			},
		)
	}
	env.WriteFile("../.local/share/weft/sessions/"+env.SessionIDs()[0]+"/journal.jsonl", journal.String())
}

func readGoSourceLines(b *testing.B, lines int) []string {
	b.Helper()
	paths, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/go/types/[a-s]*.go"))
	var all []string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		requireNoError(b, err)
		all = append(all, strings.SplitAfter(string(source), "\n")...)
		if len(all) >= lines {
			break
		}
	}
	return all[:lines]
}

func generateJapaneseText(sentences int) []string {
	subjects := []string{"この関数は", "設定ファイルは", "**古いテスト**は", "`parse` の結果は", "新しい依存関係は"}
	verbs := []string{"起動のたびに読み直されます。", "空の入力で失敗していました。", "もう使われていないので削除しました。", "三つの場所から呼ばれています。\n\n"}
	random, text := rand.New(rand.NewPCG(1, 2)), make([]string, sentences)
	for i := range text {
		text[i] = subjects[random.IntN(len(subjects))] + verbs[random.IntN(len(verbs))]
	}
	return text
}

func BenchmarkTranscript(b *testing.B) {
	runWithEachSize(b, []int{30, 300, 3000}, func(b *testing.B, rounds int) {
		prepare := func(env *testEnv) {
			env.RunHeadless("start")
			env.appendRounds(rounds)
		}
		last := fmt.Sprintf("Step %d.", rounds-1)
		runOnEachSurface(b, "turn", prepare, func(b *testing.B, fixture *surfaceFixture) { fixture.measureTurns(b, func() {}) })
		runOnEachTUI(b, "open", prepare, func(b *testing.B, fixture *surfaceFixture) {
			for b.Loop() {
				term := fixture.OpenTUI("--continue")
				term.WaitForText(last)
				term.Kill()
			}
		})
		runOnEachTUI(b, "key", prepare, func(b *testing.B, fixture *surfaceFixture) {
			measureKeyLatency(b, fixture.OpenTUI("--continue"), [2]string{"\x15a", "\x15b"}, [2]string{"› a", "› b"})
		})
		runOnEachTUI(b, "search", prepare, func(b *testing.B, fixture *surfaceFixture) {
			term := fixture.OpenTUI("--continue")
			term.TypeKeys("\x06")
			measureKeyLatency(b, term, [2]string{"\x15Step 1.", "\x15Step 20."}, [2]string{"return parse(1)", "return parse(20)"})
		})
		b.Run("clone", func(b *testing.B) {
			fixture := newSurfaceFixture(b, "print", prepare)
			for source := fixture.SessionIDs()[0]; b.Loop(); {
				fixture.RunHeadless("--resume", source, "/clone")
			}
		})
	})
}

// BenchmarkAnswer streams one delta per line or sentence, as fast as weft reads them.
func BenchmarkAnswer(b *testing.B) {
	runWithEachSize(b, []int{50, 500, 5000}, func(b *testing.B, size int) {
		stream := func(opening string, chunks []string, closing string) func(*testing.B, *surfaceFixture) {
			return func(b *testing.B, fixture *surfaceFixture) {
				fixture.measureTurns(b, func() {
					deltas := make(chan string, size+1)
					for _, chunk := range chunks {
						deltas <- chunk
					}
					deltas <- closing
					close(deltas)
					fixture.Model.QueueReplies(testenv.Reply{Text: opening, Deltas: deltas, Tool: "Glob", Input: []byte(`{"pattern":"*"}`)})
				})
			}
		}
		runOnEachSurface(b, "japanese", nil, stream("はい。", generateJapaneseText(size), "以上です。"))
		runOnEachSurface(b, "fence", nil, stream("```go\n", readGoSourceLines(b, size), "```"))
	})
}

// BenchmarkDelta pauses between deltas, as a slow model does, so that each arrives on an idle stream.
func BenchmarkDelta(b *testing.B) {
	runOnEachTUI(b, "shown", nil, func(b *testing.B, fixture *surfaceFixture) {
		deltas := make(chan string)
		defer close(deltas)
		fixture.Model.QueueReplies(testenv.Reply{Text: "Counting:", Deltas: deltas})
		term := fixture.OpenTUI("count")
		term.WaitForText("Counting:")
		measureLatency(b, term, func(i int) string {
			deltas <- fmt.Sprintf(" n%d.", i)
			return fmt.Sprintf("n%d.", i)
		})
	})
}

func BenchmarkDraft(b *testing.B) {
	runWithEachSize(b, []int{2, 200, 2000}, func(b *testing.B, sentences int) {
		runOnEachTUI(b, "key", nil, func(b *testing.B, fixture *surfaceFixture) {
			term := fixture.OpenTUI()
			term.TypeKeys(strings.ReplaceAll(strings.Join(generateJapaneseText(sentences), ""), "\n", "") + " END-a")
			term.WaitForText("END-a")
			measureKeyLatency(b, term, [2]string{"\x7fb", "\x7fa"}, [2]string{"END-b", "END-a"})
		})
	})
}

func BenchmarkBoard(b *testing.B) {
	runWithEachSize(b, []int{10, 500, 5000}, func(b *testing.B, cards int) {
		tasks := make([]string, cards)
		for i := range tasks {
			tasks[i] = fmt.Sprintf(`{"content":"a task with the number %d","status":"pending"}`, i)
		}
		plan := toolCallReply("TodoWrite", `{"todos":[`+strings.Join(tasks, ",")+`]}`)
		runOnEachSurface(b, "write", nil, func(b *testing.B, fixture *surfaceFixture) {
			fixture.measureTurns(b, func() { fixture.Model.QueueReplies(plan) })
		})
		runOnEachTUI(b, "move", nil, func(b *testing.B, fixture *surfaceFixture) {
			fixture.Model.QueueReplies(plan)
			term := fixture.OpenTUI("plan")
			term.WaitForTurnEnd("ALL DONE")
			term.SubmitLine("/board")
			term.WaitForText("Doing  0")
			measureKeyLatency(b, term, [2]string{"L", "H"}, [2]string{"Doing  1", "Doing  0"})
		})
	})
}
