// Package asciicast writes terminal recordings as asciicast v2, reads v2 and v3, and
// bounds the disk that recordings take.
package asciicast

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"weft/plugins/internal/emulator"
)

// Ext ends the name of every recording.
const Ext = ".cast"

// A Header describes a recording. Width and Height are the size it starts at.
type Header struct {
	Width, Height int
	Command       string
	// IdleLimit is the maximum pause during playback. A Reader sets it and a Writer ignores it.
	IdleLimit time.Duration
}

// A Kind is an event's code in the file.
type Kind string

// The kinds of event that are read. Others, such as keystrokes, are skipped.
const (
	Output Kind = "o"
	Resize Kind = "r"
	Marker Kind = "m"
	Exit   Kind = "x" // v3 only
)

// Labels of the marker events that a Writer adds, because version 2 has no gap or exit event.
const (
	gapLabel    = "gap"
	statusLabel = "status: "
)

// An Event is one line of a recording.
type Event struct {
	Time          time.Duration // since the start; never less than the event before
	Kind          Kind
	Data          string
	Columns, Rows int // of a Resize
}

// Status returns the command's exit status, or "" if the event has none.
func (e Event) Status() string {
	if e.Kind == Exit {
		return "exit " + e.Data
	}
	if status, ok := strings.CutPrefix(e.Data, statusLabel); ok && e.Kind == Marker {
		return status
	}
	return ""
}

type terminalSize struct{ columns, rows int }

func (s terminalSize) String() string { return strconv.Itoa(s.columns) + "x" + strconv.Itoa(s.rows) }

const maxColumns, maxRows = emulator.MaxColumns, emulator.MaxRows

func (s terminalSize) validateRange() error {
	if s.columns < 1 || s.rows < 1 || s.columns > maxColumns || s.rows > maxRows {
		return fmt.Errorf("a terminal of %d×%d cannot be played: sizes go from 1×1 to %d×%d",
			s.columns, s.rows, maxColumns, maxRows)
	}
	return nil
}
