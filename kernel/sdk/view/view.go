// Package view describes a plugin's output as a tree of data without colors or widths. Each client decides how to
// render it.
package view

// A View is one node of the tree. Exactly one field is set, except in the zero View, which renders nothing. A view
// is immutable once it is passed to the host, so that views that compare equal render identically.
type View struct {
	Text     *Text     `json:"text,omitempty"`
	Markdown *Markdown `json:"markdown,omitempty"`
	Code     *Code     `json:"code,omitempty"`
	Diff     *Diff     `json:"diff,omitempty"`
	List     *List     `json:"list,omitempty"`
	Table    *Table    `json:"table,omitempty"`
	KeyValue *KeyValue `json:"key_value,omitempty"`
	Tree     *Tree     `json:"tree,omitempty"`
	Progress *Progress `json:"progress,omitempty"`
	Badge    *Badge    `json:"badge,omitempty"`
	Stack    *Stack    `json:"stack,omitempty"`
	Columns  *Columns  `json:"columns,omitempty"`
	Panel    *Panel    `json:"panel,omitempty"`
	Actions  *Actions  `json:"actions,omitempty"`
	Input    *Input    `json:"input,omitempty"`
	Picker   *Picker   `json:"picker,omitempty"`
	Terminal *Terminal `json:"terminal,omitempty"`
	Custom   *Custom   `json:"custom,omitempty"`
}

// IsZero reports whether there is nothing to show.
func (v View) IsZero() bool { return v == View{} }

// Children returns the views directly inside this one.
func (v View) Children() []View {
	switch {
	case v.Stack != nil:
		return v.Stack.Children
	case v.Columns != nil:
		return v.Columns.Children
	case v.Panel != nil:
		return []View{v.Panel.Body}
	case v.Custom != nil:
		return []View{v.Custom.Fallback}
	}
	return nil
}

// Find returns the first view in the tree that matches, or the zero View.
func (v View) Find(match func(View) bool) View {
	if match(v) {
		return v
	}
	for _, child := range v.Children() {
		if found := child.Find(match); !found.IsZero() {
			return found
		}
	}
	return View{}
}

// Role says what a piece of text means. The theme gives it a color.
type Role string

// The roles. An empty role is RoleText.
const (
	RoleText        Role = "text"
	RoleMuted       Role = "muted"
	RoleAccent      Role = "accent"
	RoleInfo        Role = "info"
	RoleSuccess     Role = "success"
	RoleWarning     Role = "warning"
	RoleError       Role = "error"
	RoleDiffAdded   Role = "diff_added"
	RoleDiffRemoved Role = "diff_removed"
	RoleDiffHunk    Role = "diff_hunk"
)

// NewText returns a text view.
func NewText(role Role, text string) View { return View{Text: &Text{Text: text, Role: role}} }

// NewStack returns the views one below the other.
func NewStack(children ...View) View { return View{Stack: &Stack{Children: children}} }
