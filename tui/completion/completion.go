// Package completion provides the menus that complete the draft: slash commands with
// their arguments, and mentions such as "@README.md".
package completion

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/commands"
	"weft/tui/internal/task"
)

// Client is the part of [sdk.Client] that completes arguments.
type Client interface {
	Complete(ctx context.Context, sessionID string, line sdk.CommandLine) ([]sdk.Completion, error)
}

// Draft is a read-only view of the composer.
type Draft interface {
	Line() (text string, isSingleLine bool)
	Before(maxBytes int) string
}

// Env is the state outside the menus that determines their content.
type Env struct {
	Client         Client
	SessionID      string
	Catalog        commands.Catalog
	RecentCommands []string
	Draft          Draft
	IsRecalling    bool // the draft is a history entry, so Up and Down must not be captured
}

// An Action is what the root model must do for a menu, in field order.
type Action struct {
	Handled         bool // the input must not be passed to another component
	Cmd             tea.Cmd
	SetDraft        *string
	Replace         *Replacement
	RunCommand      string      // the name of a command that the user chose
	Submit          bool        // submit the draft
	RefreshMenu     bool        // request the plugins' commands again
	CompleteBuiltin commands.ID // pass this action's arguments to [CommandMenu.SetArguments]
}

// A Replacement replaces ByteCount bytes before the cursor with Text.
type Replacement struct {
	ByteCount int
	Text      string
}

// A ClickMsg reports a click on a span with the given action.
type ClickMsg struct{ Action *view.Action }

// A ResultMsg delivers the host's completions. Pass it to both menus.
type ResultMsg struct {
	// Err is only logged: the text can be typed without completion, and running it reports any problem.
	Err       error
	isMention bool
	input     string // the draft or the word that was completed
	options   []view.Option
}

// requestCompletions returns a command that delivers result with its options and Err set.
func requestCompletions(ctx context.Context, env Env, line sdk.CommandLine, result ResultMsg) tea.Cmd {
	client, sessionID := env.Client, env.SessionID
	return task.Run(func() tea.Msg {
		completions, err := client.Complete(ctx, sessionID, line)
		for _, c := range completions {
			result.options = append(result.options, view.Option{ID: c.Args, Text: c.Args, Detail: c.Summary})
		}
		result.Err = err
		return result
	})
}
