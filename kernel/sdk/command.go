package sdk

import (
	"context"
	"strings"
	"unicode"

	"weft/kernel/sdk/view"
)

// CommandContextVersion is the version of [CommandContext].
const CommandContextVersion = 1

// A Command is a slash command, which the user runs as "/name args". The host calls Run outside the session's
// goroutine, so Run may call the session. Unless the command is instant, Run waits in the session's queue and
// an interrupt cancels ctx. An error is returned to the client.
type Command struct {
	Spec CommandSpec
	Run  func(ctx context.Context, call CommandContext) (CommandOutcome, error)
	// Complete, if set, returns completions for call.Args. Each one replaces the whole argument text.
	Complete func(ctx context.Context, call CommandContext) ([]Completion, error)
}

// A CommandSpec is a command's entry in the palette.
type CommandSpec struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Args hints at the arguments: "[optional]" or "REQUIRED".
	Args string `json:"args,omitempty"`
	// Instant commands run during a turn. Others wait in the queue for its end.
	Instant bool `json:"instant,omitempty"`
	// RunOnModelError makes an interactive client run the command at startup if no model is usable.
	RunOnModelError bool `json:"when_unready,omitempty"`
	// RunAtStart makes an interactive client run the command first, at startup.
	RunAtStart bool `json:"at_start,omitempty"`
}

// NeedsArgs reports whether the command cannot run without arguments.
func (s CommandSpec) NeedsArgs() bool { return s.Args != "" && s.Args[0] != '[' }

// CommandContext holds the session and the arguments of one run of a command.
type CommandContext struct {
	Version      int
	Session      Session
	Generation   int64
	Dir          string
	Args         string
	Capabilities Capabilities // of the client that runs it
	// Progress shows the record that the command is making, until it returns.
	Progress func(r Record)
}

// A Completion is one suggestion for a command's arguments.
type Completion struct {
	Args    string `json:"args"`
	Summary string `json:"summary,omitempty"`
}

// A CommandOutcome is the result of a command that the user ran, and is returned to the client. (A [ToolResult] is
// the result of a call by the model.) At most one of Message, View, Prompt and Record is set.
type CommandOutcome struct {
	Message string    `json:"message,omitempty"` // a confirmation for the user
	View    view.View `json:"view,omitzero"`     // shown to the client, and not stored
	Prompt  string    `json:"prompt,omitempty"`  // starts a turn, recorded as the command's
	Record  *Record   `json:"record,omitempty"`  // one stored transcript item
	Effects []Effect  `json:"effects,omitempty"`
}

// An Effect requests one action from the client. A client ignores effects that it does not support.
type Effect struct {
	OpenSession string       `json:"open_session,omitempty"`
	NewSession  bool         `json:"new_session,omitempty"`
	Relaunch    *Relaunch    `json:"relaunch,omitempty"`
	SetDraft    *string      `json:"set_draft,omitempty"`
	OpenScreen  *ScreenRef   `json:"open_screen,omitempty"`
	Close       bool         `json:"close,omitempty"` // closes the screen that returned the effect
	Copy        string       `json:"copy,omitempty"`  // to the clipboard
	Run         *CommandLine `json:"run,omitempty"`
}

// A Relaunch ends weft and starts it again in the same session, so that it reads
// its settings again.
type Relaunch struct {
	Flag string `json:"flag,omitempty"` // to add to the command line
}

// A CommandLine names a command and its arguments.
type CommandLine struct {
	Name string `json:"name"`
	Args string `json:"args,omitempty"`
}

// ParseCommandLine reads "/name args". Text that starts with a path, such as
// "/etc/hosts is wrong", is not a command.
func ParseCommandLine(text string) (CommandLine, bool) {
	name, ok := strings.CutPrefix(strings.TrimSpace(text), "/")
	args := ""
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, args = name[:i], strings.TrimSpace(name[i:])
	}
	return CommandLine{Name: name, Args: args}, ok && name != "" && !strings.ContainsAny(name, "/*")
}

func (c CommandLine) String() string { return strings.TrimSpace("/" + c.Name + " " + c.Args) }

// A Binding runs a command from a key, such as "shift+tab", or from a draft
// that starts with a prefix, whose rest becomes the arguments.
type Binding struct {
	Key    string `json:"key,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// Mention, such as "@", starts a word anywhere in the draft. The command's
	// completions for the rest of that word replace it; the command is not run.
	Mention string      `json:"mention,omitempty"`
	Summary string      `json:"summary"`
	Run     CommandLine `json:"run"`
}

// A Menu lists the commands, key bindings and adapters that are available to a client.
type Menu struct {
	Commands []CommandSpec `json:"commands"`
	Bindings []Binding     `json:"bindings"`
	Adapters []AdapterSpec `json:"adapters"`
}

// Resolve returns the command line that draft represents, and whether draft is a command.
func (m Menu) Resolve(draft string) (CommandLine, bool) {
	for _, b := range m.Bindings {
		if rest, ok := strings.CutPrefix(draft, b.Prefix); ok && b.Prefix != "" {
			return CommandLine{Name: b.Run.Name, Args: strings.TrimSpace(b.Run.Args + " " + rest)}, true
		}
	}
	line, ok := ParseCommandLine(draft)
	names := make([]string, len(m.Commands))
	for i, c := range m.Commands {
		names[i] = c.Name
	}
	// "/tmp is full" is a sentence, and "/mdoe plan" a typo.
	return line, ok && (line.Args == "" || ClosestMatch(line.Name, names) != "")
}
