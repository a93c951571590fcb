package view

// Stack puts views one below the other.
type Stack struct {
	Children []View `json:"children"`
	Gap      bool   `json:"gap,omitempty"` // a blank row between them
}

// Columns puts views side by side in equal shares, or one below the other where
// the window is too narrow for that.
type Columns struct {
	Children []View `json:"children"`
}

// A Panel is a view under a title.
type Panel struct {
	Title string `json:"title"`
	Note  string `json:"note,omitempty"` // follows the title, as in "1/3"
	Body  View   `json:"body,omitzero"`
	// Summary replaces the body where only one line is available.
	Summary string `json:"summary,omitempty"`
}
