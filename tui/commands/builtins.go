// Package commands contains the table of the TUI's built-in actions, the user's key
// bindings, and the catalog that merges them with the plugins' commands.
package commands

import "strings"

// An ID identifies a built-in action. It is also the action's key in the [keys] settings table.
type ID string

// The built-in actions.
const (
	Send           ID = "send"
	Newline        ID = "newline"
	Interrupt      ID = "interrupt"
	Palette        ID = "palette"
	Help           ID = "help"
	Theme          ID = "theme"
	Sessions       ID = "sessions"
	Search         ID = "search"
	CopyAnswer     ID = "copy_answer"
	CopyCode       ID = "copy_code"
	History        ID = "history"
	Editor         ID = "editor"
	Paste          ID = "paste"
	Stash          ID = "stash"
	Vi             ID = "vi"
	Focus          ID = "focus"
	Sidebar        ID = "sidebar"
	Cancel         ID = "cancel"
	Up             ID = "up"
	Down           ID = "down"
	PageUp         ID = "page_up"
	PageDown       ID = "page_down"
	PreviousPrompt ID = "previous_prompt"
	NextPrompt     ID = "next_prompt"
	Top            ID = "top"
	Bottom         ID = "bottom"
	Expand         ID = "expand"
	Redraw         ID = "redraw"
	Suspend        ID = "suspend"
	Quit           ID = "quit"
)

// sidebarAlias is a second name of [Sidebar], both as a command and as a settings key.
const sidebarAlias = "rail"

// A Builtin is an action of the TUI itself, with its keys and its slash command.
type Builtin struct {
	ID         ID
	Keystrokes []string
	Summary    string
	Command    string // without the slash; empty if the action has no command
	Alias      string // a second name for Command
	Args       string // the usage of the command's arguments; empty if it takes none
}

// Builtins returns the built-in actions with their default keys. Key dispatch, the
// settings, the palette and the help screen all use this table.
func Builtins() []Builtin {
	keys := strings.Fields
	return []Builtin{
		{ID: Send, Keystrokes: keys("enter"), Summary: "Send"},
		{ID: Newline, Keystrokes: keys("shift+enter ctrl+j alt+enter"), Summary: "New line"},
		{ID: Interrupt, Keystrokes: keys("esc alt+esc"), Summary: "Close the menu or screen, or interrupt"},
		{ID: Palette, Keystrokes: keys("ctrl+p"), Summary: "Open the command palette"},
		{ID: Help, Keystrokes: keys("f1"), Command: "help", Summary: "List the commands and keys"},
		{ID: Theme, Command: "theme", Args: "[NAME]", Summary: "Choose the color theme"},
		{ID: Sessions, Keystrokes: keys("ctrl+n"), Command: "switch", Summary: "Switch among the open sessions"},
		{ID: Search, Keystrokes: keys("ctrl+f"), Command: "find", Args: "[TEXT]", Summary: "Search the transcript"},
		{ID: CopyAnswer, Keystrokes: keys("alt+c"), Command: "copy", Summary: "Copy the last answer"},
		{ID: CopyCode, Keystrokes: keys("alt+k"), Command: "copy-code", Summary: "Copy a code block"},
		{ID: History, Keystrokes: keys("ctrl+r"), Command: "history", Summary: "Search earlier prompts"},
		{ID: Editor, Keystrokes: keys("ctrl+g"), Command: "editor", Summary: "Edit the draft in $EDITOR"},
		{ID: Paste, Keystrokes: keys("ctrl+v"), Summary: "Paste an image, or text, from the clipboard"},
		{ID: Stash, Keystrokes: keys("alt+s"), Summary: "Stash the draft, or restore the stash"},
		{ID: Vi, Command: "vi", Alias: "vim", Summary: "Turn vi keys on or off for this run"},
		{ID: Focus, Keystrokes: keys("ctrl+s"), Command: "focus", Summary: "Focus the sidebar and the visible actions"},
		{ID: Sidebar, Command: "sidebar", Alias: sidebarAlias, Summary: "Hide or show the sidebar"},
		{
			ID: Cancel, Keystrokes: keys("ctrl+c"),
			Summary: "Copy the selection, else clear the draft, else interrupt; twice to quit",
		},
		{ID: Up, Keystrokes: keys("up"), Summary: "Edit a queued message, or recall the previous prompt"},
		{ID: Down, Keystrokes: keys("down"), Summary: "Recall the next prompt"},
		{ID: PageUp, Keystrokes: keys("pgup"), Summary: "Scroll up one page"},
		{ID: PageDown, Keystrokes: keys("pgdown"), Summary: "Scroll down one page"},
		{ID: PreviousPrompt, Keystrokes: keys("ctrl+up alt+up"), Summary: "Scroll to the previous prompt"},
		{ID: NextPrompt, Keystrokes: keys("ctrl+down alt+down"), Summary: "Scroll to the next prompt"},
		{ID: Top, Keystrokes: keys("ctrl+home"), Command: "top", Summary: "Go to the start"},
		{ID: Bottom, Keystrokes: keys("ctrl+end"), Command: "bottom", Summary: "Go to the end"},
		{ID: Expand, Keystrokes: keys("ctrl+o"), Command: "expand", Summary: "Expand or collapse blocks"},
		{ID: Redraw, Keystrokes: keys("ctrl+l"), Command: "redraw", Summary: "Redraw the window"},
		{ID: Suspend, Keystrokes: keys("ctrl+z"), Summary: "Suspend"},
		{ID: Quit, Keystrokes: keys("ctrl+d"), Command: "quit", Alias: "exit", Summary: "Quit"},
	}
}
