package completion

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/commands"
	"weft/tui/internal/widget"
)

// maxCommandBytes prevents a long draft that starts with a slash from being parsed on each key.
const maxCommandBytes = 1000

// A CommandMenu completes the command name, and then the arguments, of a draft that
// starts with a slash. Its zero value is closed.
type CommandMenu struct {
	draft        string        // the text that menu was built for
	command      string        // empty until the draft has arguments
	arguments    []view.Option // the latest completions for command
	menu         adapters.Menu
	hasNavigated bool // the user moved the selection
}

// Menu returns the entries to draw.
func (c *CommandMenu) Menu() adapters.Menu { return c.menu }

// Invalidate makes the next [CommandMenu.Sync] rebuild the menu.
func (c *CommandMenu) Invalidate() { c.draft = "" }

// Sync updates the menu if the draft has changed.
func (c *CommandMenu) Sync(ctx context.Context, env Env) Action {
	draft, isSingleLine := env.Draft.Line()
	if !isSingleLine || !strings.HasPrefix(draft, "/") || len(draft) > maxCommandBytes || env.IsRecalling {
		*c = CommandMenu{}
		return Action{}
	}
	if draft == c.draft {
		return Action{}
	}
	name, args, hasArgs := strings.Cut(draft[1:], " ")
	if !hasArgs {
		*c = CommandMenu{draft: draft, menu: widget.FilterOptions(env.Catalog.ListOptions(env.RecentCommands), name)}
		return Action{RefreshMenu: name == ""}
	}
	if c.command != name {
		c.arguments = nil
	}
	c.draft, c.command, c.hasNavigated = draft, name, false
	// Filter the previous completions until the new ones arrive, so that Tab cannot insert a stale one.
	c.SetArguments(c.arguments)
	if builtin := env.Catalog.FindBuiltin(name); builtin != nil {
		return Action{CompleteBuiltin: builtin.ID}
	}
	return Action{Cmd: requestCompletions(ctx, env, sdk.CommandLine{Name: name, Args: args}, ResultMsg{input: draft})}
}

// SetArguments shows the options that match the arguments in the draft.
func (c *CommandMenu) SetArguments(options []view.Option) {
	_, args, _ := strings.Cut(c.draft, " ")
	c.arguments, c.menu = options, widget.FilterOptions(options, args)
}

// Update handles a [tea.KeyPressMsg], a [ClickMsg] or a [ResultMsg].
func (c *CommandMenu) Update(catalog commands.Catalog, msg tea.Msg) Action {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if len(c.menu.Matches) > 0 {
			return c.handleKey(catalog, msg.Keystroke())
		}
	case ClickMsg:
		if i := widget.IndexOfAction(c.menu, msg.Action); i >= 0 {
			return c.runOption(c.menu.Matches[i].ID)
		}
	case ResultMsg:
		if !msg.isMention && msg.input == c.draft {
			c.SetArguments(msg.options)
		}
	}
	return Action{}
}

func (c *CommandMenu) handleKey(catalog commands.Catalog, keystroke string) Action {
	selectedID := c.menu.Matches[c.menu.Selected].ID
	switch keystroke {
	case "esc":
		c.menu = adapters.Menu{}
	case "up", "down":
		c.hasNavigated = widget.MoveSelection(&c.menu, keystroke)
	case "tab":
		return c.insertOption(selectedID)
	case "enter":
		return c.handleEnter(catalog, selectedID)
	default:
		return Action{}
	}
	return Action{Handled: true}
}

// handleEnter runs the selected option only if the user navigated to it or typed a prefix of it.
func (c *CommandMenu) handleEnter(catalog commands.Catalog, selectedID string) Action {
	typed := strings.ToLower(strings.TrimPrefix(c.draft[1:], c.command+" "))
	_, isFullName := catalog.FindSpec(typed)
	isPrefix := typed != "" && strings.HasPrefix(strings.ToLower(selectedID), typed)
	switch {
	case c.hasNavigated:
	case c.command != "":
		// A plugin's arguments are free text. A built-in command's argument is one of the options.
		if !isPrefix || catalog.FindBuiltin(c.command) == nil {
			return Action{}
		}
	case isFullName || catalog.FindBuiltin(typed) != nil:
		return Action{}
	case !isPrefix:
		return c.insertOption(selectedID)
	}
	return c.runOption(selectedID)
}

func (c *CommandMenu) insertOption(id string) Action {
	if c.command != "" {
		return Action{Handled: true, SetDraft: new("/" + c.command + " " + id)}
	}
	return Action{Handled: true, SetDraft: new("/" + id + " ")}
}

func (c *CommandMenu) runOption(id string) Action {
	if c.command == "" {
		return Action{Handled: true, SetDraft: new(""), RunCommand: id}
	}
	action := c.insertOption(id)
	action.Submit = !strings.HasSuffix(id, " ") // a trailing space means that more arguments are expected
	return action
}
