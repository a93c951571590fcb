package shell

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

const (
	// maxExcerptBytes is the limit on output returned to the model: half from the start and half from the
	// end.
	maxExcerptBytes = 30_000
	// lineBoundaryWindow is the number of bytes that the head or tail may omit to end at a line boundary.
	lineBoundaryWindow = 1000
)

// An excerpt retains the head and the tail of a text of any length.
type excerpt struct {
	head      []byte // nil until size exceeds maxExcerptBytes
	tail      []byte
	byteCount int64
	lineCount int64
	spill     spillFile
}

func (e *excerpt) appendText(text []byte) {
	e.byteCount += int64(len(text))
	e.lineCount += int64(countLines(text))
	e.tail = append(e.tail, text...)
	switch {
	case e.head != nil:
		e.spill.writeText(text)
	case e.byteCount > maxExcerptBytes:
		e.head = bytes.Clone(sliceHead(e.tail, maxExcerptBytes/2))
		e.spill.writeText(e.tail)
	}
	if len(e.tail) > 4*maxExcerptBytes {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-maxExcerptBytes:]...)
	}
}

func (e *excerpt) finishText() string {
	if e.head == nil {
		return string(bytes.TrimRight(e.tail, "\n"))
	}
	tail := sliceTail(e.tail, maxExcerptBytes/2)
	lastOmitted := len(e.tail) - len(tail) - 1
	first, last := countLines(e.head)+1, e.lineCount-int64(countLines(e.tail[lastOmitted:]))+1
	return fmt.Sprintf("%s\n\n[%d bytes omitted, from line %d to line %d. %s]\n\n%s",
		bytes.TrimSuffix(e.head, []byte("\n")), e.byteCount-int64(len(e.head)+len(tail)), first, last,
		e.spill.finishFile(), bytes.TrimRight(tail, "\n"))
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// sliceHead returns at most the first n bytes of text, ending at a line boundary if one is within
// lineBoundaryWindow. text must be longer than n.
func sliceHead(text []byte, n int) []byte {
	if i := bytes.LastIndexByte(text[n-lineBoundaryWindow:n], '\n'); i >= 0 {
		return text[:n-lineBoundaryWindow+i+1]
	}
	return text[:findRuneStart(text, n)]
}

// sliceTail is the counterpart of sliceHead for the last n bytes of text.
func sliceTail(text []byte, n int) []byte {
	from := len(text) - n
	if i := bytes.IndexByte(text[from:from+lineBoundaryWindow], '\n'); i >= 0 {
		return text[from+i+1:]
	}
	return text[findRuneStart(text, from+utf8.UTFMax):]
}

// findRuneStart returns the offset of the rune that contains text[i].
func findRuneStart(text []byte, i int) int {
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
