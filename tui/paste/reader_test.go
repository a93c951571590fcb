package paste

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"pgregory.net/rapid"

	"weft/tui/internal/tuitest"
)

// A chunkSource returns one chunk for each read, with no delay between chunks.
type chunkSource struct {
	chunks    []string
	waitCount int
}

func (s *chunkSource) Read(p []byte) (int, error) {
	if len(s.chunks) == 0 {
		return 0, io.EOF
	}
	size := copy(p, s.chunks[0])
	s.chunks[0] = s.chunks[0][size:]
	if s.chunks[0] == "" {
		s.chunks = s.chunks[1:]
	}
	return size, nil
}

func (s *chunkSource) waitReadable(time.Duration) bool {
	s.waitCount++
	return len(s.chunks) > 0
}

func decodeChunks(t *testing.T, chunks ...string) (events []uv.Event, waitCount int) {
	t.Helper()
	source := &chunkSource{chunks: chunks}
	reader, decoded := &Reader{source: source, waitReadable: source.waitReadable}, make(chan uv.Event)
	go func() {
		defer close(decoded)
		if err := uv.NewTerminalReader(reader, "xterm").StreamEvents(t.Context(), decoded); err != nil {
			t.Error(err)
		}
	}()
	for event := range decoded {
		switch event.(type) {
		case uv.PasteStartEvent, uv.PasteEndEvent:
		default:
			events = append(events, reader.ResolveEvent(event))
		}
	}
	return events, source.waitCount
}

func TestSplitInputIsOneEvent(t *testing.T) {
	for input, expected := range map[string]uv.Event{
		"\x1b[200~a日本\x1b[106;5ub\x1b[27;5;105~\x1b[201~": uv.PasteEvent{Content: "a日本\nb\t"},
		"\x1b[<65;10;5M": uv.MouseWheelEvent{X: 9, Y: 4, Button: uv.MouseWheelDown},
		"日":              uv.KeyPressEvent{Code: '日', Text: "日"},
	} {
		for offset := 1; offset < len(input); offset++ {
			events, _ := decodeChunks(t, input[:offset], input[offset:])
			if !reflect.DeepEqual(events, []uv.Event{expected}) {
				t.Errorf("%q split at %d: events = %#v, expected %#v", input, offset, events, expected)
			}
		}
	}
}

func TestUnbracketedInputIsClassified(t *testing.T) {
	for _, test := range []struct {
		chunks   []string
		expected uv.Event
	}{
		{[]string{"one\r", "two\r"}, uv.PasteEvent{Content: "one\rtwo\r"}},
		{[]string{"one\r", "\n", "\ttwo"}, uv.PasteEvent{Content: "one\r\n\ttwo"}},
		{[]string{"\r!command\r"}, uv.PasteEvent{Content: "\r!command\r"}},
		{[]string{"one\r\x1b[31mtwo\r"}, uv.PasteEvent{Content: "one\r\x1b[31mtwo\r"}},
		{[]string{"one\x1b[1", "3u", "two"}, uv.PasteEvent{Content: "one\rtwo"}},
		{[]string{"one\r\n"}, Burst{Text: "one", EnterCount: 1}},
		{[]string{"\rnext"}, Burst{LeadingEnter: true, Text: "next"}},
		{[]string{"\x1b"}, uv.KeyPressEvent{Code: uv.KeyEscape}},
	} {
		events, _ := decodeChunks(t, test.chunks...)
		if !reflect.DeepEqual(events, []uv.Event{test.expected}) {
			t.Errorf("events = %#v, expected %#v", events, test.expected)
		}
	}
}

func TestTypedKeyIsNotDelayed(t *testing.T) {
	for _, key := range []string{"a", "б", "\r", "\t", "\x03", "\x1b[A", "\x1b[13;2u", "\x1bb"} {
		events, waitCount := decodeChunks(t, key)
		if len(events) != 1 || waitCount != 0 {
			t.Errorf("key %q: events = %v, waitCount = %d; expected one event and no wait", key, events, waitCount)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add("one\rtwo\x1b[13;1u", "\x1b[200~three\x1b[20")
	f.Add("\x1b]11;rgb:", "\xff\x1b\x1b")
	f.Fuzz(func(t *testing.T, first, second string) {
		const suffix = "\x1b[200~sentinel\x1b[201~"
		source := &chunkSource{chunks: []string{first, second, suffix}}
		reader := &Reader{source: source, waitReadable: source.waitReadable}
		if _, err := io.Copy(io.Discard, reader); err != nil {
			t.Fatal(err)
		}
		found := false
		for _, event := range reader.events.Range {
			paste, _ := event.(uv.PasteEvent)
			found = found || strings.HasSuffix(paste.Content, "sentinel")
		}
		if !found {
			t.Error("the final paste was not emitted")
		}
	})
}

func TestBracketedPasteSurvivesAnyChunking(t *testing.T) {
	tuitest.CheckProperty(t, func(rt *rapid.T) {
		content := rapid.StringMatching("[a語 \t\r]{1,40}").Draw(rt, "content")
		var chunks []string
		for rest := "\x1b[200~" + content + "\x1b[201~"; rest != ""; {
			size := rapid.IntRange(1, len(rest)).Draw(rt, "size")
			chunks, rest = append(chunks, rest[:size]), rest[size:]
		}
		if events, _ := decodeChunks(t, chunks...); !reflect.DeepEqual(events, []uv.Event{uv.PasteEvent{Content: content}}) {
			rt.Fatalf("events = %#v, expected one paste of %q", events, content)
		}
	})
}
