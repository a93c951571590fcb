// Package hookspec defines the events and the settings schema of command hooks,
// for the plugin that runs them and for plugins that write them.
package hookspec

import (
	"slices"
	"strings"
)

// SettingsKey is the table that holds one array of [Entry] for each [Event].
const SettingsKey = "hooks"

// CommandType is the only supported value of [Entry.Type].
const CommandType = "command"

// An Event is a point at which hooks run, under Claude Code's name for it.
type Event string

// The supported events.
const (
	SessionStart       Event = "SessionStart"
	UserPromptSubmit   Event = "UserPromptSubmit"
	PreToolUse         Event = "PreToolUse"
	PostToolUse        Event = "PostToolUse"
	PostToolUseFailure Event = "PostToolUseFailure"
	Notification       Event = "Notification"
	PreCompact         Event = "PreCompact"
	PostCompact        Event = "PostCompact"
	SubagentStop       Event = "SubagentStop"
	Stop               Event = "Stop"
	SessionEnd         Event = "SessionEnd"
)

// Events returns every supported event, in the order of a session's lifecycle.
func Events() []Event {
	return []Event{
		SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure, Notification,
		PreCompact, PostCompact, SubagentStop, Stop, SessionEnd,
	}
}

// ParseEvent returns the event whose normalized name equals that of name.
func ParseEvent(name string) (Event, bool) {
	for _, event := range Events() {
		if NormalizeName(string(event)) == NormalizeName(name) {
			return event, true
		}
	}
	return "", false
}

// NormalizeName maps spellings such as "pre_tool_use" and "PreToolUse" to one string.
func NormalizeName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
}

// An Entry is one [[hooks.EVENT]] table.
type Entry struct {
	Matcher string `json:"matcher,omitempty"`
	Command string `json:"command"`
	// Args, if not nil, makes Command a program that runs without a shell.
	Args []string `json:"args,omitzero"`
	// Timeout is in seconds.
	Timeout *float64 `json:"timeout,omitempty"`
	// If is a permission rule that filters tool calls.
	If            string `json:"if,omitempty"`
	Async         bool   `json:"async,omitempty"`
	Type          string `json:"type,omitempty"`
	StatusMessage string `json:"statusMessage,omitempty"`
	Description   string `json:"description,omitempty"`
}

// A Field is one key of an [Entry].
type Field struct {
	Name string
	// Type describes the expected value, for error messages.
	Type string
	// Target points to the field of the entry.
	Target any
}

// Fields returns the keys of e, for a decoder that reports errors key by key.
func (e *Entry) Fields() []Field {
	const text = "text in quotes"
	return []Field{
		{"command", text, &e.Command},
		{"args", "a list of quoted texts", &e.Args},
		{"matcher", text, &e.Matcher},
		{"if", text, &e.If},
		{"timeout", "a number of seconds", &e.Timeout},
		{"async", "true or false", &e.Async},
		{"type", text, &e.Type},
		{"statusMessage", text, &e.StatusMessage},
		{"description", text, &e.Description},
	}
}

// CommandLine returns the command and its arguments, for display.
func (e *Entry) CommandLine() string {
	return strings.Join(slices.Concat([]string{e.Command}, e.Args), " ")
}
