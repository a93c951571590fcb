package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/tui/commands"
	"weft/tui/inputqueue"
	"weft/tui/internal/task"
	"weft/tui/preferences"
)

// typeAheadTimeout limits how long a running command blocks input.
const typeAheadTimeout = 200 * time.Millisecond

// A dispatcher runs commands, and translates their outcomes and effects into actions.
type dispatcher struct {
	connection  *connection
	state       *sdk.State        // read only
	catalog     *commands.Catalog // read only
	inputs      *inputqueue.Queue // blocked while a command may open a screen
	preferences *preferences.Store

	launchPrompt        string // cleared once it has been used
	pendingCommandCount int    // non-instant commands that are queued or running
}

// runStartupCommands runs the RunAtStart commands in specs in order, and then sends the launch prompt.
func (d *dispatcher) runStartupCommands(specs []sdk.CommandSpec, isScreenOpen bool) action {
	i := slices.IndexFunc(specs, func(spec sdk.CommandSpec) bool { return spec.RunAtStart })
	if i < 0 {
		return d.sendLaunchPrompt(isScreenOpen)
	}
	sessionID, line := d.state.Header.ID, sdk.CommandLine{Name: specs[i].Name}
	return action{task.Run(func() tea.Msg {
		outcome, err := d.connection.client.Run(d.connection.ctx, sessionID, line)
		return startupCommandDoneMsg{line: line, remainingCommands: specs[i+1:], outcome: outcome, err: err}
	})}
}

// sendLaunchPrompt sends the command line's prompt. In a new session without a usable
// model, it moves the prompt to the composer and runs the setup command instead.
func (d *dispatcher) sendLaunchPrompt(isScreenOpen bool) action {
	prompt, specs := d.launchPrompt, d.catalog.PluginCommands()
	d.launchPrompt = ""
	setupIndex := slices.IndexFunc(specs, func(spec sdk.CommandSpec) bool { return spec.RunOnModelError })
	needsSetup := d.state.Config.ModelError != nil && setupIndex >= 0 && d.state.Generation == 0
	switch {
	case needsSetup && !isScreenOpen && !strings.HasPrefix(prompt, "/"):
		return action{restoreDraftMsg{text: prompt}, runCommandMsg{line: sdk.CommandLine{Name: specs[setupIndex].Name}}}
	case prompt == "":
		return nil
	}
	return d.sendText(prompt)
}

// chooseCommand runs a command that the user chose from a list. If the command
// requires arguments, it is inserted before the draft instead.
func (d *dispatcher) chooseCommand(name string) action {
	if spec, _ := d.catalog.FindSpec(name); spec.NeedsArgs() {
		return action{prefixDraftMsg{"/" + name + " "}}
	}
	return action{d.recordRecentCommand(name), runCommandMsg{line: sdk.CommandLine{Name: name}}}
}

func (d *dispatcher) recordRecentCommand(name string) tea.Cmd {
	if spec, isKnown := d.catalog.FindSpec(name); isKnown {
		return d.preferences.AddRecentCommand(spec.Name)
	}
	return nil
}

// runCommandLine runs the command of a view's action. It does nothing unless text is a slash command.
func (d *dispatcher) runCommandLine(text string) action {
	if line, ok := sdk.ParseCommandLine(text); ok {
		return d.runCommand(line, "")
	}
	return nil
}

// runCommand runs line. typedText is its source in the composer, or "" if a key or an action invoked it.
func (d *dispatcher) runCommand(line sdk.CommandLine, typedText string) action {
	if builtin := d.catalog.FindBuiltin(line.Name); builtin != nil {
		if line.Args != "" && builtin.Args == "" {
			return action{restoreDraftMsg{typedText, fmt.Errorf("/%s takes no arguments", line.Name)}}
		}
		return action{runBuiltinMsg{builtin.ID, line.Args}}
	}
	spec, isKnown := d.catalog.FindSpec(line.Name)
	waitsForTurn := isKnown && !spec.Instant
	sessionID, result := d.state.Header.ID, commandDoneMsg{line: line, typedText: typedText, isCounted: waitsForTurn}
	// The command may open a screen, which must receive the type-ahead, for example a password.
	var timeoutCmd tea.Cmd
	if !waitsForTurn || d.state.Turn == nil && (line.Args == "" || typedText == "") {
		result.blockID, timeoutCmd = d.inputs.BlockWithTimeout(typeAheadTimeout)
	}
	request := func() tea.Msg {
		result.outcome, result.err = d.connection.client.Run(d.connection.ctx, sessionID, line)
		return result
	}
	if waitsForTurn {
		d.pendingCommandCount++
		return action{task.Run(request), timeoutCmd}
	}
	return action{d.connection.requestQueue.Add(request), timeoutCmd}
}

func (d *dispatcher) handleCommandDone(msg commandDoneMsg) action {
	d.inputs.Unblock(msg.blockID)
	if msg.isCounted {
		d.pendingCommandCount--
	}
	if msg.err == nil {
		d.inputs.EndHandoff()
		return d.applyOutcome(msg.line, msg.outcome)
	}
	d.inputs.AbortHandoff()
	if !errors.Is(msg.err, sdk.ErrInterrupted) {
		return action{restoreDraftMsg{msg.typedText, msg.err}}
	}
	return nil
}

// isCommandRunning reports whether one of this client's pending commands has left the session's queue.
func (d *dispatcher) isCommandRunning() bool {
	queuedCount := 0
	for _, entry := range d.state.Queue {
		if entry.Command != nil {
			queuedCount++
		}
	}
	return d.pendingCommandCount > queuedCount
}

// sendText runs text if it is a command, and otherwise submits it as a prompt.
func (d *dispatcher) sendText(text string) action {
	if line, ok := d.catalog.Resolve(text); ok {
		return action{scrollToEndMsg{}, runCommandMsg{line, text}, d.recordRecentCommand(line.Name)}
	}
	if strings.TrimSpace(text) == "" && len(d.state.Queue) == 0 {
		return action{scrollToEndMsg{}}
	}
	return action{scrollToEndMsg{}, d.connection.submitPrompt(text)}
}

func (d *dispatcher) sendAnswer(answer sdk.Answer) action {
	sessionID := d.state.Header.ID
	sendCmd := task.Run(func() tea.Msg { return task.ToMessage(d.connection.client.Answer(d.connection.ctx, sessionID, answer)) })
	if answer.Choice != "" && d.isCommandRunning() { // the command may ask for a secret next
		return action{sendCmd, d.inputs.BeginHandoff(findOpenQuestionID(d.state))}
	}
	return action{sendCmd}
}
