// Package emulator is a terminal emulator for programs that expect
// xterm-256color. It turns their output into the text that a user would have
// seen and into views, answers their queries, and encodes input for them. Its
// memory is bounded whatever it reads, and its result does not depend on how the
// bytes were split.
package emulator

// Options describe a terminal.
type Options struct {
	Columns, Rows int // from 1 to MaxColumns and MaxRows
	// Piped makes a line feed also perform a carriage return, like the terminal driver's ONLCR.
	Piped bool
	// Scrolled, if set, gets text that can no longer change, as whole characters
	// of valid UTF-8, during Feed and Resize. It must not keep the slice.
	Scrolled func(text []byte)
	// Scrollback is how many scrolled lines to keep for Lines. Fewer are kept if
	// they average over 256 bytes or 16 changes of style, or pass 2 MiB in all.
	Scrollback int
}

// A Terminal interprets one program's output. Feed and Resize require exclusive access; the other
// methods only read.
type Terminal struct {
	screen
	parser
	piped     bool
	responses []byte
}

// New returns an empty terminal.
func New(options Options) *Terminal {
	columns, rows := clampSize(options.Columns, options.Rows)
	return &Terminal{piped: options.Piped,
		page: newPage(rows), columns: columns, bottom: rows - 1, modes: initialModes,
		history: history{maxLines: options.Scrollback, onScroll: options.Scrolled}}
}

// Feed interprets data and returns the responses to any queries in it. The returned slice is valid
// until the next call.
func (t *Terminal) Feed(data []byte) (responses []byte) {
	t.responses = t.responses[:0]
	for len(data) > 0 {
		var n int
		switch t.state {
		case inText:
			n = t.readText(data)
		case inRune:
			n = t.readRune(data[0])
		case inEscape:
			n = t.readEscape(data[0])
		case inCSI:
			n = t.readCSI(data)
		case inString:
			n = t.readString(data)
		}
		data = data[n:]
	}
	t.history.flush()
	return t.responses
}

// ClearCount returns how often the program has cleared text from the whole main screen
// or left the alternate screen. Neither Text nor Options.Scrolled has that text.
func (t *Terminal) ClearCount() int { return t.clearCount }

// FullScreen reports whether the alternate screen is active.
func (t *Terminal) FullScreen() bool { return t.alternate }

// Text returns the screen's text, which continues the text passed to Options.Scrolled. If the
// alternate screen is active, its text follows the main screen's.
func (t *Terminal) Text() []byte {
	var out styledText
	if t.alternate {
		t.inactivePage.appendTo(&out)
	}
	t.appendTo(&out)
	return out.text
}
