package asciicast

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	v2 = `{"version": 2, "width": 80, "height": 24}` + "\n"
	v3 = "\uFEFF" + `{"version": 3, "term": {"cols": 90, "rows": 30}, "title": "Demo", "idle_time_limit": 1.5}` + "\r\n" +
		"# a comment\r\n\r\n" + `[0.5, "o", "a"]` + "\r\n" + `[1, "i", "secret"]` + "\n" + `[1, "new", {"any": 1}]` + "\n" +
		`[0.25, "r", "40x10"]` + "\n" + `[0, "x", "1"]`
)

func TestReaderParsesVersion3(t *testing.T) {
	header, events, err := readAll(strings.NewReader(v3))
	requireNoError(t, err)
	if header != (Header{90, 30, "Demo", 1500 * time.Millisecond}) {
		t.Errorf("header: %+v", header)
	}
	expected := []Event{
		{Time: 500 * time.Millisecond, Kind: Output, Data: "a"},
		{Time: 2750 * time.Millisecond, Kind: Resize, Data: "40x10", Columns: 40, Rows: 10},
		{Time: 2750 * time.Millisecond, Kind: Exit, Data: "1"},
	}
	if !slices.Equal(events, expected) || events[2].Status() != "exit 1" {
		t.Errorf("got %+v", events)
	}
}

func TestReaderReadsTruncatedFile(t *testing.T) {
	file := v2 + `[1, "o", "é"]` + "\n" + `[2, "r", "9x9"]` + "\n" + `[3, "o", "\u001b"]` + "\n"
	for length := len(v2); length <= len(file); length++ {
		_, events, err := readAll(strings.NewReader(file[:length]))
		if expected := strings.Count(file[:length], "]"); err != nil || len(events) != expected {
			t.Errorf("%q: %d events, %v", file[:length], len(events), err)
		}
	}
}

func TestReaderRejectsInvalidInput(t *testing.T) {
	for file, expected := range map[string]string{
		"":        "empty",
		"\x7fELF": "not an asciicast",
		`{"version": 1, "width": 8, "height": 8}`:         "not an asciicast",
		`{"version": 2, "width": 999999999, "height": 8}`: "999999999×8 cannot be played",
		`{"version": 3, "term": {"cols": 8, "rows": -1}}`: "8×-1 cannot be played",
		v2 + `[1, "r", "8x99999"]`:                        "8×99999 cannot be played",
		v2 + `[1, "r", "wide"]`:                           "COLUMNSxROWS",
		v2 + `[1e300, "o", ""]`:                           "ten years",
		v2 + "junk\n":                                     "at byte 42",
		v2 + strings.Repeat("x", maxLineBytes+1):          "longer than 16 MiB",
	} {
		if _, _, err := readAll(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.80q: got %v, expected %q", file, err, expected)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte(v3))
	f.Add([]byte(v2 + "[2,\"o\",\"a\"]\n[1,\"m\",\"status: x\"]\n[-1e300,\"r\",\"1x1\"]\n[3,\"o"))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, _, err := NewReader(bytes.NewReader(file))
		for err == nil {
			before := r.Position()
			var event Event
			event, err = r.Next()
			resumed, resumedErr := Resume(bytes.NewReader(file[before.Offset:]), before).Next()
			if resumed != event || (err == nil) != (resumedErr == nil) {
				t.Fatalf("read %+v, %v, but on resuming %+v, %v", event, err, resumed, resumedErr)
			}
			if err == nil && (event.Time < before.Time || event.Columns > maxColumns || event.Rows > maxRows) {
				t.Fatalf("%+v after %v", event, before.Time)
			}
		}
	})
}
