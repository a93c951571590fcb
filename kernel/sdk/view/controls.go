package view

// Actions is a row of actions that a key or a click triggers.
type Actions struct {
	Items []Action `json:"items"`
}

// An Action runs a command, or on a screen sends its ID as an event.
type Action struct {
	Label   string `json:"label,omitempty"`
	Key     string `json:"key,omitempty"`     // such as "a", "A" or "ctrl+r"
	Command string `json:"command,omitempty"` // such as "/board add milk"
	ID      string `json:"id,omitempty"`
}

// An Input is a single-line text field. The client edits it locally, without a call to the plugin for each key,
// and preserves the text while ID is unchanged.
type Input struct {
	ID          string `json:"id"`
	Label       string `json:"label,omitempty"`
	Value       string `json:"value,omitempty"` // the initial text
	Placeholder string `json:"placeholder,omitempty"`
}

// A Picker is a list that the client filters as a user types, with a preview
// of the selected option.
type Picker struct {
	ID          string   `json:"id"`
	Options     []Option `json:"options"`
	Selected    string   `json:"selected,omitempty"` // the ID of the initially selected option
	Placeholder string   `json:"placeholder,omitempty"`
}

// An Option is one entry of a picker. The filter reads Text and Detail.
type Option struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Detail  string `json:"detail,omitempty"`
	Note    string `json:"note,omitempty"` // at the right edge, such as a key
	Preview View   `json:"preview,omitzero"`
}
