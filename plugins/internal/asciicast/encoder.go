package asciicast

import (
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	// A write interrupted by a kill or a full disk ends on a page boundary. No line crosses one, so a
	// truncated file contains only complete lines.
	pageSize = 4096
	// A line starts on the next page if the current page has fewer bytes remaining.
	minLineBytes = 96
	// The lengths of the longest escaped character and of the line suffix.
	maxEscapeBytes, lineSuffixBytes = len(`\u001b`), len("\"]\n")
)

// An encoder formats event lines. It does not use encoding/json, which cannot stop at a page boundary
// and replaces invalid UTF-8 differently from a terminal.
type encoder struct {
	lines   []byte
	written int64 // the file's length before lines
}

func (e *encoder) byteCount() int64 { return e.written + int64(len(e.lines)) }

func (e *encoder) remainingBytes() int { return pageSize - int(e.byteCount()%pageSize) }

// encodeEvent appends an event. Output data is split into as many lines as needed; other data is
// truncated to fit the page.
func (e *encoder) encodeEvent(timestamp time.Duration, kind Kind, data []byte) {
	for {
		pageEnd := len(e.lines) + e.remainingBytes()
		e.lines = strconv.AppendFloat(append(e.lines, '['), timestamp.Seconds(), 'f', 6, 64)
		e.lines = append(append(append(e.lines, `, "`...), kind...), `", "`...)
		e.lines, data = escapeJSON(e.lines, data, pageEnd-lineSuffixBytes-maxEscapeBytes)
		e.lines = append(e.lines, `"]`...)
		e.endLine()
		if len(data) == 0 || kind != Output {
			return
		}
	}
}

func (e *encoder) endLine() {
	if remaining := e.remainingBytes(); remaining <= minLineBytes {
		for range remaining - 1 {
			e.lines = append(e.lines, ' ')
		}
	}
	e.lines = append(e.lines, '\n')
}

// escapeJSON appends data, escaped as JSON string content, until len(out) exceeds limit. It writes by
// index, because per-byte appends would dominate the CPU time for large output.
func escapeJSON(out, data []byte, limit int) (_, rest []byte) {
	const hex = "0123456789abcdef"
	i, end := 0, len(out)
	out = slices.Grow(out, limit+maxEscapeBytes-end)[:limit+maxEscapeBytes]
	for ; i < len(data) && end <= limit; i++ {
		switch b := data[i]; {
		case b-' ' < utf8.RuneSelf-' ' && b != '"' && b != '\\':
			out[end] = b
			end++
		case b == '\n':
			end += copy(out[end:end+2], `\n`)
		case b == '\r':
			end += copy(out[end:end+2], `\r`)
		case b < ' ':
			end += copy(out[end:end+maxEscapeBytes], []byte{'\\', 'u', '0', '0', hex[b>>4], hex[b&15]})
		case b < utf8.RuneSelf:
			end += copy(out[end:end+2], []byte{'\\', b})
		default:
			char, n := decodeRune(data[i:])
			end += utf8.EncodeRune(out[end:], char)
			i += n - 1
		}
	}
	return out[:end], data[i:]
}

// decodeRune decodes the first rune of data. Like a terminal, it consumes a whole invalid sequence as
// one U+FFFD.
func decodeRune(data []byte) (char rune, n int) {
	char, n = utf8.DecodeRune(data)
	if n == 1 {
		for n < len(data) && !utf8.FullRune(data[:n+1]) {
			n++
		}
	}
	return char, n
}

// completeRunesLength returns the length of data without a trailing incomplete UTF-8 sequence.
func completeRunesLength(data []byte) int {
	for i := max(0, len(data)-utf8.UTFMax+1); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
