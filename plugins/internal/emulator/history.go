package emulator

import "bytes"

const (
	// maxLineBytes is the maximum number of bytes rendered from one line.
	maxLineBytes = 8 << 10
	// The scrollback is limited to bytesPerLine for each line, and to maxHistoryBytes in total.
	bytesPerLine    = 256
	maxHistoryBytes = 2 << 20
	// flushThresholdBytes is the amount of buffered text that triggers a call of Options.Scrolled.
	flushThresholdBytes = 32 << 10
)

// A history is the text that has scrolled off the screen. It is trimmed lazily, so readers compute the
// start of the retained range.
type history struct {
	styledText
	maxLines      int
	onScroll      func(text []byte)
	flushedBytes  int  // the number of bytes of text already passed to onScroll
	lastLineWraps bool // the last line continues in the screen's first row
}

func (h *history) pushRow(r *row) {
	r.appendTo(&h.styledText)
	h.lastLineWraps = r.wrapped
	if len(h.text)-h.flushedBytes > flushThresholdBytes {
		h.flush()
	}
}

// endLine terminates the last line after its continuation on the screen has been erased.
func (h *history) endLine() {
	if h.lastLineWraps {
		h.text, h.lastLineWraps = append(h.text, '\n'), false
	}
}

func (h *history) flush() {
	if h.onScroll != nil && h.flushedBytes < len(h.text) {
		h.onScroll(h.text[h.flushedBytes:])
	}
	if size, runs := h.computeLimits(); len(h.text) > 2*size || len(h.runs) > 2*runs {
		h.copyFrom(h.styledText, h.findRetainedStart())
	}
	h.flushedBytes = len(h.text)
}

func (h *history) clear() {
	h.flush()
	h.text, h.runs, h.flushedBytes = h.text[:0], h.runs[:0], 0
}

func (h *history) computeLimits() (size, runs int) {
	if h.maxLines <= 0 {
		return 0, 0
	}
	size = min(h.maxLines, maxHistoryBytes/bytesPerLine) * bytesPerLine
	return size + 2*maxLineBytes, size/16 + 2*maxLineBytes
}

// findRetainedStart returns the offset of the first byte within the size limits. It skips a partial
// first line, unless the remainder has at least maxLineBytes.
func (h *history) findRetainedStart() int {
	size, runs := h.computeLimits()
	if size == 0 {
		return len(h.text)
	}
	start := max(0, len(h.text)-size)
	if len(h.runs) > runs {
		start = max(start, h.runs[len(h.runs)-runs].offset)
	}
	if start == 0 {
		return 0
	}
	start = h.nextRuneStart(start)
	return start + max(0, bytes.IndexByte(h.text[start-1:start+maxLineBytes], '\n'))
}

// findStartOffset returns the offset of the last lineCount complete lines, or of their retained part.
func (h *history) findStartOffset(lineCount int) int {
	from, offset := h.findRetainedStart(), len(h.text)
	for n := 0; n <= min(lineCount, h.maxLines); n++ {
		i := bytes.LastIndexByte(h.text[from:offset], '\n')
		if i < 0 {
			return from
		}
		offset = from + i
	}
	return min(offset+1, len(h.text))
}

func (h *history) clone(options Options) history {
	c := history{maxLines: options.Scrollback, onScroll: options.Scrolled, lastLineWraps: h.lastLineWraps}
	if c.maxLines > 0 {
		c.copyFrom(h.styledText, h.findStartOffset(c.maxLines))
	}
	c.flushedBytes = len(c.text)
	return c
}
