package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"weft/cmd/internal/testenv"
)

// BenchmarkKey's times include the terminal emulator. BenchmarkKey/empty measures that overhead.
func BenchmarkKey(b *testing.B) {
	const line = "a line of a log, fifty bytes long, to be pasted.\r"
	for _, testCase := range []struct{ name, keys, shows string }{
		{"empty", "", "›"},
		{"2000 lines", strings.Repeat(bracketedPaste(repeatNumbered("row %d of a long draft\r", 2000)), 2), "row 2000 of"}, // The second paste expands the placeholder.
		{"5 MB as a chip", bracketedPaste(strings.Repeat(line, 100_000)), "pasted]"},
		{"5 MB unfolded", strings.Repeat(bracketedPaste(strings.Repeat(line, 100_000)), 2), "to be pasted."},
	} {
		b.Run(testCase.name, func(b *testing.B) {
			term := newTestEnv(b, "weft").OpenTUI()
			term.TypeKeys(testCase.keys)
			term.WaitForText(testCase.shows)
			measureTypingLatency(b, term)
		})
	}
	b.Run("a 1 MB line streams", func(b *testing.B) {
		deltas := make(chan string)
		term := newTestEnv(b, "weft", testenv.Reply{Text: strings.Repeat("word ", 200_000) + "HERE", Deltas: deltas}).OpenTUI("go")
		term.WaitForText("HERE")
		term.TypeKeys("=a")
		for i := 0; b.Loop(); i++ {
			deltas <- " and some more words"
			term.TypeKeys("\x7f" + lastDigit(i))
			term.WaitForText("=" + lastDigit(i))
		}
	})
}

func lastDigit(i int) string { return fmt.Sprint(i % 10) }

// measureTypingLatency repeatedly replaces the last character of the draft.
func measureTypingLatency(b *testing.B, term *testenv.Terminal) {
	term.TypeKeys("=b")
	term.WaitForText("=b")
	measureKeyLatency(b, term, [2]string{"\x7fa", "\x7fb"}, [2]string{"=a", "=b"})
}

func BenchmarkMention(b *testing.B) {
	env := newTestEnv(b, "weft")
	for i := range 100_000 {
		env.WriteFile(fmt.Sprintf("pkg%d/part%d/file%d.go", i/2000, i/50%40, i), "")
	}
	b.Run("first key", func(b *testing.B) {
		var waited time.Duration
		for b.Loop() {
			term := env.OpenTUI()
			startTime := time.Now()
			term.TypeKeys("@")
			term.WaitForText("pkg0/")
			waited += time.Since(startTime)
			term.TypeKeys("\x15\x04")
			term.WaitForExit()
		}
		b.ReportMetric(float64(waited)/float64(b.N), "ns/op")
	})
	b.Run("later key", func(b *testing.B) {
		term := env.OpenTUI()
		term.TypeKeys("@f54322")
		term.WaitForText("file54322.go")
		measureKeyLatency(b, term, [2]string{"\x7f1", "\x7f2"}, [2]string{"file54321.go", "file54322.go"})
	})
}

func BenchmarkLongTranscript(b *testing.B) {
	env := newTestEnv(b, "weft")
	env.RunHeadless("start")
	env.appendRounds(3000)
	term := env.OpenTUI("--continue")
	term.WaitForText("Step 2999.")
	b.Run("first search", func(b *testing.B) {
		for b.Loop() {
			term.TypeKeys("\x06" + bracketedPaste("step 17."))
			term.WaitForText("Step 17.", "1 of 1")
			b.StopTimer()
			term.TypeKeys("\x03\x1b[1;5F")
			term.WaitForText("Step 2999.")
			b.StartTimer()
		}
	})
	b.Run("later search", func(b *testing.B) {
		term.TypeKeys("\x06step 1112")
		term.WaitForText("Step 1112.")
		measureKeyLatency(b, term, [2]string{"\x7f9", "\x7f2"}, [2]string{"Step 1119.", "Step 1112."})
		term.TypeKeys("\x03")
	})
	b.Run("resize", func(b *testing.B) {
		for i := 1; b.Loop(); i++ {
			columns, rows := 100+40*(i%2), 30
			term.Resize(columns, rows)
			term.WaitUntil("the status line at the edge", func() bool {
				status := strings.Split(term.ScreenText(), "\n")[rows-1]
				prefix, _, found := strings.Cut(status, "commands")
				return found && len([]rune(prefix)) == columns-len("commands ")
			})
		}
	})
}
