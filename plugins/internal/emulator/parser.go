package emulator

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// A parser is the escape sequence state machine. It is a fixed-size value, so it can be copied in any
// state, and no input makes it grow.
type parser struct {
	state      parserState
	command    command
	params     params
	introducer byte // the byte that started the control string: ']' for OSC, 'P' for DCS
	size       int  // the number of bytes used in data
	// data buffers an incomplete UTF-8 sequence, or the start of a control string; only short queries are
	// interpreted.
	data [32]byte
}

type parserState uint8

const (
	inText parserState = iota
	inRune
	inEscape
	inCSI
	inString
)

// A command identifies an escape sequence: its final byte, plus its prefix and intermediate bytes
// multiplied by the constants below.
type command uint32

const (
	prefix       command = 1 << 8
	intermediate command = 1 << 16
	malformed    command = 1 << 24

	private = '?' * prefix
)

func (c *command) addIntermediate(b byte) {
	if *c >= intermediate {
		*c |= malformed
	}
	*c |= command(b) * intermediate
}

const (
	maxParams = 32
	maxParam  = 1<<16 - 1
)

type params struct {
	values [maxParams]uint16
	count  int
	colons uint32 // a bit for each value that follows a colon
}

// valueAt returns a parameter, or fallback if it is missing or zero.
func (p *params) valueAt(i, fallback int) int {
	if i < p.count && p.values[i] > 0 {
		return int(p.values[i])
	}
	return fallback
}

// findGroupEnd returns the index after parameter i and its colon-separated subparameters.
func (p *params) findGroupEnd(i int) int {
	i++
	for p.colons>>i&1 == 1 {
		i++
	}
	return i
}

// parseByte consumes a digit or a separator. It returns false if there are more than maxParams
// parameters.
func (p *params) parseByte(b byte) bool {
	if p.count == 0 {
		p.values[0], p.count = 0, 1
	}
	switch {
	case b <= '9':
		value := &p.values[p.count-1]
		*value = uint16(min(int(*value)*10+int(b-'0'), maxParam))
		return true
	case p.count == maxParams:
		return false
	case b == ':':
		p.colons |= 1 << p.count
	}
	p.values[p.count] = 0
	p.count++
	return true
}

func isPrintable(b byte) bool { return b-' ' <= '~'-' ' }

// Each read method returns the number of bytes that it consumed.

func (t *Terminal) readText(data []byte) int {
	for i := 0; i < len(data); {
		switch b := data[i]; {
		case isPrintable(b):
			end := i + 1
			for end < len(data) && isPrintable(data[end]) {
				end++
			}
			t.printASCII(data[i:end])
			i = end
		case b == ansi.ESC:
			t.state, t.command = inEscape, 0
			return i + 1
		case b < utf8.RuneSelf:
			t.handleControl(b)
			i++
		case utf8.FullRune(data[i:]):
			char, size := utf8.DecodeRune(data[i:])
			t.printRune(char)
			// An invalid UTF-8 sequence of any length is rendered as one U+FFFD.
			for size < len(data)-i && !utf8.FullRune(data[i:i+size+1]) {
				size++
			}
			i += size
		default:
			t.state, t.size = inRune, copy(t.data[:], data[i:])
			return len(data)
		}
	}
	return len(data)
}

// readRune continues a UTF-8 sequence that was incomplete at the end of the previous Feed.
func (t *Terminal) readRune(b byte) int {
	t.data[t.size] = b
	t.size++
	if !utf8.FullRune(t.data[:t.size]) {
		return 1
	}
	char, size := utf8.DecodeRune(t.data[:t.size])
	t.state = inText
	t.printRune(char)
	if size < t.size {
		return 0 // b is not a continuation byte, so it starts the next character
	}
	return 1
}

func (t *Terminal) readEscape(b byte) int {
	switch {
	case !isPrintable(b):
		return t.interruptSequence(b)
	case b < '0':
		t.command.addIntermediate(b)
	case t.command == 0 && b == '[':
		t.state, t.params.count, t.params.colons = inCSI, 0, 0
	case t.command == 0 && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		t.state, t.introducer, t.size = inString, b, 0
	default:
		t.state = inText
		t.handleEscape(t.command | command(b))
	}
	return 1
}

func (t *Terminal) readCSI(data []byte) int {
	for i, b := range data {
		switch {
		case b >= '0' && b <= ';':
			if !t.params.parseByte(b) {
				t.command |= malformed
			}
		case !isPrintable(b):
			return i + t.interruptSequence(b)
		case b >= '@':
			t.state = inText
			t.handleCSI(t.command|command(b), &t.params)
			return i + 1
		case b < '0':
			t.command.addIntermediate(b)
		case t.command == 0 && t.params.count == 0:
			t.command = command(b) * prefix
		default:
			t.command |= malformed
		}
	}
	return len(data)
}

// interruptSequence handles a byte that is not valid inside an escape sequence.
func (t *Terminal) interruptSequence(b byte) int {
	if b == ansi.ESC || b == ansi.CAN || b == ansi.SUB || b >= utf8.RuneSelf {
		t.state = inText
		return 0
	}
	t.handleControl(b)
	return 1
}

// readString consumes a control string, such as a window title. A line break also ends it, so that an
// unterminated string cannot hide the remaining output.
func (t *Terminal) readString(data []byte) int {
	for i, b := range data {
		switch {
		case b == ansi.ESC, b == ansi.BEL && t.introducer == ']':
			t.respondToControlString(t.data[:t.size], b)
			fallthrough
		case b == '\n', b == '\r', b == ansi.CAN, b == ansi.SUB:
			t.state = inText
			return i
		case t.size < len(t.data):
			t.data[t.size] = b
			t.size++
		}
	}
	return len(data)
}
