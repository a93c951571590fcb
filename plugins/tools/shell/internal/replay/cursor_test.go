package replay

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/asciicast"
	"weft/plugins/internal/emulator"
)

var outputFragments = []string{
	"text ",
	"a much longer run of words",
	"\r\n",
	"\n",
	"\r",
	"\t",
	"\b",
	"é",
	"世",
	"e\u0301",
	"😀",
	`"\`,
	"\x00",
	"\x7f",
	"\u009b",
	"\xff",
	"\xe2\x82",
	"\xf0\x9f\x98",
	"\x1b",
	"\x1b[",
	"\x1b]0;tïtle",
	"\a",
	"\x1b[31;1m",
	"\x1b[48;5;9m",
	"\x1b[m",
	"\x1b[2A",
	"\x1b[3;4H",
	"\x1b[K",
	"\x1b[2J",
	"\x1b[2;3r",
	"\x1b[L",
	"\x1b[?1049h",
	"\x1b[?1049l",
	"\x1b[?25l",
	"\x1b7",
	"\x1b8",
	"\x1b(0",
	"\x1b[6n",
}

func TestReplayMatchesLiveScreen(t *testing.T) {
	requireNoError(t, flag.Set("rapid.seed", "1"))
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		size := func() (int, int) {
			return rapid.IntRange(2, 30).Draw(rt, "columns"), rapid.IntRange(1, 8).Draw(rt, "rows")
		}
		var header asciicast.Header
		var liveText, replayText strings.Builder
		header.Width, header.Height = size()
		live := newTerminal(header, func(text []byte) { liveText.Write(text) })
		w, err := asciicast.Create(dir, header)
		requireNoError(t, err)
		data := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(outputFragments), 20, 200).Draw(rt, "output"), ""))
		for len(data) > 0 {
			n := rapid.IntRange(1, min(len(data), 40)).Draw(rt, "read")
			live.Feed(data[:n])
			w.Output(data[:n])
			data = data[n:]
			if rapid.IntRange(0, 5).Draw(rt, "resize") == 5 {
				columns, rows := size()
				live.Resize(columns, rows)
				w.Resize(columns, rows)
			}
		}
		requireNoError(t, w.Close("exit 0"))

		r, err := openRecording(rt.Context(), w.Path())
		requireNoError(t, err)
		cursor := r.newCursor(r.keyframes[0], nil)
		keyframes := []keyframe{r.keyframes[0]}
		screens := []view.Terminal{cursor.terminal.Screen()}
		for !cursor.ended {
			cursor.feedBytes(rapid.Int64Range(1, 60).Draw(rt, "piece"))
			keyframes, screens = append(keyframes, cursor.newKeyframe()), append(screens, cursor.terminal.Screen())
			if len(keyframes)%4 == 0 {
				r.addKeyframe(keyframes[len(keyframes)-1])
			}
		}
		if actual, expected := cursor.terminal.Screen(), live.Screen(); !reflect.DeepEqual(actual, expected) {
			rt.Fatalf("replay: %+v\nlive: %+v", actual, expected)
		}
		requireNoError(t, WriteText(&replayText, w.Path()))
		if expected := liveText.String() + string(live.Text()); replayText.String() != expected {
			rt.Fatalf("replay: %q\nlive: %q", replayText.String(), expected)
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(keyframes)-1), 5, 10).Draw(rt, "seeks") {
			cursor = seekCursor(rt.Context(), r, cursor, atOffset(keyframes[i].position.offset))
			if actual := cursor.terminal.Screen(); !reflect.DeepEqual(actual, screens[i]) || cursor.position != keyframes[i].position {
				rt.Fatalf("sought: %+v\nplayed: %+v", actual, screens[i])
			}
		}
	})
}

func seekCursor(ctx context.Context, r *recording, from *playbackCursor, target playbackPosition) *playbackCursor {
	cursor := r.selectCursor(target, from)
	cursor.advanceTo(ctx, target, unlimited)
	return cursor
}

// writeBuildLog writes a recording of colored lines, with linesPerEvent lines per event and one event
// per millisecond, and returns its path.
func writeBuildLog(t testing.TB, columns, rows, bytes, linesPerEvent int) string {
	var file, event strings.Builder
	file.WriteString(formatHeader(columns, rows))
	for i := 1; file.Len() < bytes; i++ {
		fmt.Fprintf(
			&event,
			"[%3d%%] \x1b[32mBuilding CXX object src/module%d/CMakeFiles/core.dir/unit_%d.cpp.o\x1b[0m\r\n",
			i%100,
			i%37,
			i,
		)
		if i%linesPerEvent == 0 {
			file.WriteString(formatOutputEvent(float64(i/linesPerEvent)/1000, event.String()))
			event.Reset()
		}
	}
	return writeFile(t, file.String())
}

func TestKeyframesAreBoundedAndAccurate(t *testing.T) {
	r, err := openRecording(t.Context(), writeBuildLog(t, emulator.MaxColumns, emulator.MaxRows, 2<<20, 20))
	requireNoError(t, err)
	r.buildIndex(t.Context())
	if n := len(r.keyframes); n < 2 || (n-1)*emulator.MaxColumns*emulator.MaxRows > maxKeyframeCells {
		t.Fatalf("%d points", n)
	}
	target := atTime(r.currentSummary().duration * 9 / 10)
	played := r.newCursor(r.keyframes[0], nil)
	sought := seekCursor(t.Context(), r, played, target)
	played.advanceTo(t.Context(), target, unlimited)
	if sought == played || !reflect.DeepEqual(sought.terminal.Screen(), played.terminal.Screen()) {
		t.Error("seeking did not reach the same screen from a keyframe")
	}
}

func TestWriteTextReturnsReadAndWriteErrors(t *testing.T) {
	path := writeFile(t, formatHeader(10, 2)+formatOutputEvent(1, formatNumberedLines(1, 3)+"a line that wraps")+"junk\n")
	var text strings.Builder
	if err := WriteText(&text, path); err == nil || text.String() != "line 1.\nline 2.\nline 3.\na line that wraps\n" {
		t.Errorf("got %q, %v", text.String(), err)
	}
	r, w := io.Pipe()
	requireNoError(t, r.CloseWithError(os.ErrClosed))
	if err := WriteText(w, path); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkBuildLog(b *testing.B) {
	for _, linesPerEvent := range []int{1, 40} {
		path := writeBuildLog(b, 200, 50, 50e6, linesPerEvent)
		var r *recording
		run := func(name string, f func(b *testing.B)) { b.Run(fmt.Sprintf("%s/lines=%d", name, linesPerEvent), f) }
		indexed := func() {
			var err error
			r, err = openRecording(b.Context(), path)
			requireNoError(b, err)
			r.buildIndex(b.Context())
		}
		indexed()
		run("index", func(b *testing.B) {
			for b.Loop() {
				indexed()
			}
		})
		run("seek", func(b *testing.B) {
			cursor, random := r.newCursor(r.keyframes[0], nil), rand.New(rand.NewPCG(1, 1))
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				cursor = seekCursor(b.Context(), r, cursor, atTime(time.Duration(random.Int64N(int64(r.currentSummary().duration)))))
				cursor.terminal.Screen()
				times = append(times, time.Since(start))
			}
			b.ReportMetric(slices.Max(times).Seconds()*1000, "worst-ms")
		})
		run("search", func(b *testing.B) {
			for b.Loop() {
				if _, found := r.findText(b.Context(), "undefined reference", 0); found {
					b.Fatal("found text that is not in the recording")
				}
			}
		})
		run("text", func(b *testing.B) {
			for b.Loop() {
				requireNoError(b, WriteText(io.Discard, path))
			}
		})
	}
}
