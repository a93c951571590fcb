package asciicast

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createWriter(t testing.TB) *Writer {
	t.Helper()
	w, err := Create(filepath.Join(t.TempDir(), "recordings"), Header{Width: 80, Height: 24, Command: "make <all>"})
	requireNoError(t, err)
	return w
}

func readAll(src io.Reader) (header Header, events []Event, err error) {
	r, header, err := NewReader(src)
	for err == nil {
		var event Event
		event, err = r.Next()
		if err == nil {
			events = append(events, event)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return header, events, err
}

func readRecording(t testing.TB, w *Writer) (file []byte, events []Event) {
	t.Helper()
	file, err := os.ReadFile(w.Path())
	requireNoError(t, err)
	_, events, err = readAll(bytes.NewReader(file))
	requireNoError(t, err)
	return file, events
}

func joinOutput(events []Event) string {
	var text strings.Builder
	for _, event := range events {
		if event.Kind == Output {
			text.WriteString(event.Data)
		}
	}
	return text.String()
}

func TestRecordsEventsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := createWriter(t)
		w.Output([]byte("caf\xc3"))
		time.Sleep(time.Second)
		w.Resize(80, 24)
		w.Resize(60, 20)
		w.Output([]byte("\xa9 \"\\\x1b\xe2\x82!\xff\xf0\x9f"))
		time.Sleep(time.Second)
		requireNoError(t, w.Close("exit 3"))

		file, actual := readRecording(t, w)
		expected := []Event{
			{Kind: Output, Data: "caf"},
			{Time: time.Second, Kind: Resize, Data: "60x20", Columns: 60, Rows: 20},
			{Time: time.Second, Kind: Output, Data: "é \"\\\x1b\uFFFD!\uFFFD"},
			{Time: 2 * time.Second, Kind: Marker, Data: "status: exit 3"},
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("got %+v", actual)
		}
		summary, err := Summarize(w.Path())
		requireNoError(t, err)
		if summary != (Summary{Header{Width: 80, Height: 24, Command: "make <all>"}, "exit 3", 2 * time.Second, int64(len(file))}) {
			t.Errorf("summary: %+v", summary)
		}
	})
}

func TestRecordingsArePrivateAndSortByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "recordings")
		var paths []string
		for range 12 {
			w, err := Create(dir, Header{Width: 80, Height: 24})
			requireNoError(t, errors.Join(err, w.Close("exit 0")))
			paths = append(paths, w.Path())
			time.Sleep(time.Microsecond)
		}
		if !slices.IsSorted(paths) {
			t.Errorf("not in order: %q", paths)
		}
		for _, path := range []string{dir, paths[0]} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s: %v, %v", path, info, err)
			}
		}
	})
}

func TestOutputReachesTheDiskWithoutClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := createWriter(t)
		defer w.Close("")
		for round := 1; round <= 2; round++ {
			w.Output([]byte("a"))
			if _, events := readRecording(t, w); !strings.HasSuffix(joinOutput(events), "a") {
				t.Fatalf("output after an idle period was not written immediately: %+v", events)
			}
			w.Output([]byte("b"))
			w.Output([]byte("c"))
			time.Sleep(2 * batchInterval)
			synctest.Wait()
			if _, events := readRecording(t, w); joinOutput(events) != strings.Repeat("abc", round) || len(events) != 2*round {
				t.Fatalf("after a batch: %+v", events)
			}
			if w.timer.Stop() {
				t.Fatal("a timer runs with nothing pending")
			}
		}
	})
}

func FuzzPagesContainCompleteLines(f *testing.F) {
	f.Add([]byte("é\x1b[0m\"世\r\n"), uint16(9000), uint16(700))
	f.Add([]byte("\xf0\x9f\x00"), uint16(40000), uint16(65000))
	f.Fuzz(func(t *testing.T, unit []byte, repeat, split uint16) {
		data := append(bytes.Repeat(unit[:min(len(unit), 16)], int(repeat)), '.')
		w := createWriter(t)
		for chunk := range slices.Chunk(data, int(split)+1) {
			w.Output(chunk)
		}
		requireNoError(t, w.Close(strings.Repeat("long", int(split))))
		file, events := readRecording(t, w)
		for page := range slices.Chunk(file, pageSize) {
			for line := range bytes.Lines(page) {
				if !json.Valid(line) || line[len(line)-1] != '\n' {
					t.Fatalf("page contains the incomplete line %q", line)
				}
			}
		}
		valid := strings.NewReplacer("\uFFFD", "")
		if valid.Replace(joinOutput(events)) != valid.Replace(strings.ToValidUTF8(string(data), "")) {
			t.Error("the output changed")
		}
	})
}

func TestOversizedOutputRetainsHeadAndTail(t *testing.T) {
	w := createWriter(t)
	w.maxBytes = 100 << 10
	w.Output([]byte("start"))
	output := bytes.Repeat([]byte("y\r\n"), 1<<20)
	w.Output(output)
	w.Resize(50, 10)
	file, events := readRecording(t, w)
	if last := events[len(events)-1]; last.Kind != Marker || last.Data != gapLabel || len(file) > 300<<10 {
		t.Fatalf("%d bytes that end in %+v", len(file), last)
	}
	w.Output(output)
	w.Output([]byte("end"))
	requireNoError(t, w.Close("interrupted"))

	_, all := readRecording(t, w)
	if resize := all[len(events)]; resize.Columns != 50 {
		t.Errorf("the last part lacks the size from the gap: %+v", resize)
	}
	text := joinOutput(all)
	if !strings.HasPrefix(text, "start") || !strings.Contains(text, "bytes were not recorded") ||
		!strings.HasSuffix(text, "y\r\nend") || len(text) > 2<<20 {
		t.Errorf("%d bytes that end in %q", len(text), text[len(text)-20:])
	}
}

func TestWriteErrorStopsRecording(t *testing.T) {
	w := createWriter(t)
	w.Output([]byte("kept"))
	readOnly, err := os.Open(w.Path())
	requireNoError(t, errors.Join(err, w.file.Close()))
	w.file = readOnly
	w.Output(make([]byte, 3*batchBytes))
	w.Resize(9, 9)
	if w.Close("exit 0") == nil {
		t.Error("Close returned nil, expected the write error")
	}
	if _, events := readRecording(t, w); joinOutput(events) != "kept" {
		t.Errorf("got %+v", events)
	}
}

func BenchmarkFlood(b *testing.B) {
	var output []byte
	for i := 1; i <= 3_000_000; i++ {
		output = append(strconv.AppendInt(output, int64(i), 10), "\r\n"...)
	}
	for _, read := range []int{16, 256, 4096} {
		b.Run(strconv.Itoa(read), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w := createWriter(b)
				for chunk := range slices.Chunk(output, read) {
					w.Output(chunk)
				}
				requireNoError(b, errors.Join(w.Close("exit 0"), os.Remove(w.Path())))
			}
		})
	}
}

func BenchmarkTrivialCommand(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		w, err := Create(dir, Header{Width: 80, Height: 24, Command: "echo hi"})
		requireNoError(b, err)
		w.Output([]byte("hi\r\n"))
		requireNoError(b, w.Close("exit 0"))
	}
}
