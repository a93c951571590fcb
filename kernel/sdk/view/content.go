package view

import "encoding/json"

// Text is plain text, wrapped at words.
type Text struct {
	Text string `json:"text"`
	Role Role   `json:"role,omitempty"`
	Bold bool   `json:"bold,omitempty"`
}

// Markdown is GitHub-flavored Markdown.
type Markdown struct {
	Source string `json:"source"`
}

// Code is text whose layout matters, such as source or a program's output.
type Code struct {
	Source string `json:"source"`
	// Language is a language's name or a file's name.
	Language string `json:"language,omitempty"`
	// FirstLine, if set, enables line numbers and is the number of the first line.
	FirstLine int `json:"first_line,omitempty"`
	// Tail shows the last lines instead of the first when the view is collapsed.
	Tail bool `json:"tail,omitempty"`
}

// Diff is a change to one file.
type Diff struct {
	Path  string `json:"path"`
	Hunks []Hunk `json:"hunks"`
}

// A Hunk is a run of lines as in a unified diff: each starts with ' ', '-' or
// '+', and has no line ending.
type Hunk struct {
	OldStart int      `json:"old_start"`
	NewStart int      `json:"new_start"`
	Lines    []string `json:"lines"`
}

// A List is a vertical list of items. If it does not fit, it scrolls to keep the selected item visible.
type List struct {
	Items []Item `json:"items"`
}

// An Item is one entry of a list.
type Item struct {
	Mark     string `json:"mark,omitempty"` // a prefix such as "✓"
	Text     string `json:"text"`
	Detail   string `json:"detail,omitempty"`
	Role     Role   `json:"role,omitempty"`
	Selected bool   `json:"selected,omitempty"`
	// Action is what a click on the item does.
	Action *Action `json:"action,omitempty"`
}

// A Table has a column for each header, which may be blank.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	// Right says which columns are aligned to the right.
	Right []bool `json:"right,omitempty"`
}

// KeyValue is labeled values.
type KeyValue struct {
	Pairs []Pair `json:"pairs"`
}

// A Pair is one labeled value.
type Pair struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// A Tree is a hierarchical list.
type Tree struct {
	Nodes []Node `json:"nodes"`
}

// A Node is one entry of a tree.
type Node struct {
	Item
	Children []Node `json:"children,omitempty"`
}

// Progress is a progress bar, or a counter if Total is 0.
type Progress struct {
	Label string `json:"label,omitempty"`
	Done  int    `json:"done"`
	Total int    `json:"total,omitempty"`
}

// A Badge is a short highlighted label.
type Badge struct {
	Text string `json:"text"`
	Role Role   `json:"role,omitempty"`
}

// Terminal is a program's terminal output, with its own colors.
type Terminal struct {
	Rows   []Row  `json:"rows"`
	Cursor *Point `json:"cursor,omitempty"`
	// Reflow is set if the rows are logical lines that wrap to any width. Otherwise they are screen rows, and are
	// clipped.
	Reflow bool `json:"reflow,omitempty"`
}

// A Point is a cell, counted from 0.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// A Row is one line of spans.
type Row []Span

// A Span is text with one style. A color is "#rrggbb", or a palette index from "0" to "255". Role takes precedence
// over Fg.
type Span struct {
	Text      string `json:"text"`
	Role      Role   `json:"role,omitempty"`
	Fg        string `json:"fg,omitempty"`
	Bg        string `json:"bg,omitempty"`
	Bold      bool   `json:"bold,omitempty"`
	Faint     bool   `json:"faint,omitempty"`
	Italic    bool   `json:"italic,omitempty"`
	Underline bool   `json:"underline,omitempty"`
	Reverse   bool   `json:"reverse,omitempty"`
	Strike    bool   `json:"strike,omitempty"`
}

// Custom is data for the adapters that support its schema.
type Custom struct {
	Schema  string          `json:"schema"`
	Version int             `json:"version"` // of the payload
	Payload json.RawMessage `json:"payload,omitempty"`
	// Fallback is shown where no adapter draws it.
	Fallback View `json:"fallback,omitzero"`
}
