// Package paste distinguishes pasted text from typed keys in terminal input, with or
// without bracketed-paste markers.
package paste

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk/view"
)

const (
	// pasteTimeout is the idle time that ends a paste without bracketed-paste marks.
	pasteTimeout = 60 * time.Millisecond
	// minKeyInterval is the shortest time in which a user types Enter after another key.
	minKeyInterval = 10 * time.Millisecond
	// sequenceTimeout is how long the rest of a CSI sequence or a UTF-8 character may take.
	sequenceTimeout = 2 * time.Second
	// maxTypedBytes is the longest run of text that is delivered as keys.
	maxTypedBytes = 256
	escapeKey     = "\x1b[27u"
)

// A Burst is one line of text that arrived at once, and the Enter keys after it.
// It is either fast typing or a paste; the receiver decides.
type Burst struct {
	LeadingEnter bool // an Enter key precedes Text
	Text         string
	EnterCount   int
}

// Messages returns the burst as typed input. Text that is long or contains a tab is one paste message.
func (b Burst) Messages() (messages []tea.Msg) {
	if b.LeadingEnter {
		messages = append(messages, tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	rest := []byte(b.Text)
	if len(rest) > maxTypedBytes || strings.Contains(strings.TrimRight(b.Text, "\t"), "\t") {
		messages, rest = append(messages, tea.PasteMsg{Content: b.Text}), nil
	}
	var decoder uv.EventDecoder
	for len(rest) > 0 {
		size, event := decoder.Decode(rest)
		rest = rest[max(size, 1):]
		if key, isKey := event.(uv.KeyPressEvent); isKey {
			messages = append(messages, tea.KeyPressMsg(key))
		}
	}
	for range b.EnterCount {
		messages = append(messages, tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	return messages
}

// A Reader extracts pastes and bursts from terminal input. The key decoder reads a
// placeholder for each, which preserves the order of events; see ResolveEvent.
type Reader struct {
	source io.Reader
	// waitReadable reports whether source has input within timeout.
	waitReadable func(timeout time.Duration) bool
	// hasCanonicalInput is set if the first read returns input from canonical mode, where Enter is LF.
	hasCanonicalInput bool

	chunk      [4096]byte
	input      []byte
	output     bytes.Buffer
	inputStart time.Time // when the first byte of input was read
	lastText   time.Time
	err        error
	lastID     int
	events     sync.Map // by placeholder ID
}

// NewReader returns a reader of source. waitReadable reports whether source has input within
// timeout. hasCanonicalInput indicates that input typed before raw mode is pending.
func NewReader(source io.Reader, waitReadable func(timeout time.Duration) bool, hasCanonicalInput bool) *Reader {
	return &Reader{source: source, waitReadable: waitReadable, hasCanonicalInput: hasCanonicalInput}
}

// Read implements [io.Reader].
func (r *Reader) Read(p []byte) (int, error) {
	for r.output.Len() == 0 {
		if len(r.input) == 0 && !r.readChunk() {
			return 0, r.err
		}
		r.processInput()
	}
	return r.output.Read(p)
}

// ResolveEvent returns the event that a placeholder represents, and any other event unchanged.
func (r *Reader) ResolveEvent(event uv.Event) uv.Event {
	if paste, ok := event.(uv.PasteEvent); ok {
		if extracted, found := r.events.LoadAndDelete(paste.Content); found {
			return extracted
		}
	}
	return event
}

func (r *Reader) readChunk() (ok bool) {
	if r.err != nil {
		return false
	}
	var size int
	size, r.err = r.source.Read(r.chunk[:])
	r.input = append(r.input, r.chunk[:size]...)
	if r.hasCanonicalInput {
		r.input, r.hasCanonicalInput = bytes.ReplaceAll(r.input, []byte("\n"), []byte("\r")), false
	}
	return size > 0 || r.err == nil
}

// processInput reads until r.input can be classified, and moves it to r.output.
func (r *Reader) processInput() {
	isPaste := false
	r.inputStart = time.Now()
	for offset := 0; ; {
		if index := bytes.Index(r.input[offset:], []byte(ansi.BracketedPasteStart)); index >= 0 {
			r.emitUnbracketed(r.input[:offset+index])
			r.input = r.input[offset+index+len(ansi.BracketedPasteStart):]
			r.readBracketed()
			return
		}
		timeout := pasteTimeout
		if !isPaste {
			timeout, isPaste = r.getLookahead()
		}
		offset = max(0, len(r.input)-len(ansi.BracketedPasteStart))
		if timeout == 0 || !r.waitReadable(timeout) || !r.readChunk() {
			r.emitUnbracketed(r.input)
			r.input = nil
			return
		}
	}
}

// getLookahead returns how long to wait for input that would change the meaning of r.input.
// The timeout is zero for a typed key.
func (r *Reader) getLookahead() (timeout time.Duration, isPaste bool) {
	scan := scanInput(r.input)
	switch tail := r.input[scan.last.start:]; {
	case scan.multiline || scan.textBytes > maxTypedBytes || len(tail) > maxTypedBytes:
		return pasteTimeout, true
	case scan.last.kind == tokenIncomplete && (tail[0] != ansi.ESC || len(tail) > 2 && tail[1] == '['):
		return sequenceTimeout, false
	case scan.last.kind == tokenIncomplete:
		return uv.DefaultEscTimeout, false
	case scan.last.kind == tokenBreak && (len(tail) < len(r.input) || time.Since(r.lastText) < minKeyInterval):
		return pasteTimeout, false
	}
	return 0, false
}

func (r *Reader) readBracketed() {
	for offset := 0; ; {
		if index := bytes.Index(r.input[offset:], []byte(ansi.BracketedPasteEnd)); index >= 0 {
			r.emitPaste(r.input[:offset+index])
			r.input = r.input[offset+index+len(ansi.BracketedPasteEnd):]
			return
		}
		offset = max(0, len(r.input)-len(ansi.BracketedPasteEnd))
		if !r.readChunk() {
			r.emitPaste(r.input)
			r.input = nil
			return
		}
	}
}

func (r *Reader) emitUnbracketed(input []byte) {
	scan := scanInput(input)
	// Enter after a pause ends the text before it, also if the next keys arrive in the same read.
	if scan.multiline && input[0] == '\r' && r.inputStart.Sub(r.lastText) > pasteTimeout {
		size, _ := measureText(input[1:])
		if 1+size == scan.contentEnd {
			r.emitEvent(Burst{LeadingEnter: true, Text: strings.ToValidUTF8(string(input[1:1+size]), "")})
			r.output.Write(input[1+size:])
			return
		}
	}
	if scan.multiline {
		r.output.Write(input[:scan.contentStart])
		r.emitPaste(input[scan.contentStart:scan.contentEnd])
		r.output.Write(input[scan.contentEnd:])
		return
	}
	if scan.textBytes > 0 {
		r.lastText = time.Now()
	}
	for len(input) > 0 {
		size, characterCount := measureText(input)
		if characterCount > 1 {
			rest := bytes.TrimLeft(input[size:], "\r")
			burst := Burst{Text: strings.ToValidUTF8(string(input[:size]), ""), EnterCount: len(input) - size - len(rest)}
			r.emitEvent(burst)
			input = rest
			if burst.EnterCount > 0 {
				input = bytes.TrimPrefix(input, []byte("\n"))
			}
			continue
		}
		size, _ = readToken(input)
		if len(input) == 1 && input[0] == ansi.ESC {
			r.output.WriteString(escapeKey) // the decoder would wait for its own timeout too
		} else {
			r.output.Write(input[:size])
		}
		input = input[size:]
	}
}

func (r *Reader) emitPaste(content []byte) {
	r.emitEvent(uv.PasteEvent{Content: view.DecodePaste(strings.ToValidUTF8(string(content), ""))})
}

func (r *Reader) emitEvent(event uv.Event) {
	r.lastID++
	id := strconv.Itoa(r.lastID)
	r.events.Store(id, event)
	r.output.WriteString(ansi.BracketedPasteStart + id + ansi.BracketedPasteEnd)
}
