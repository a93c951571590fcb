package host

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

const (
	// commandGracePeriod is how long a command has to return after an interrupt.
	commandGracePeriod = 2 * time.Second
	completeTimeout    = 2 * time.Second
)

// A commandTable looks up and completes the commands of a host's plugins.
type commandTable struct {
	plugins *registry.Registry
	dir     string // the workspace's working directory
}

func (t commandTable) buildMenu() sdk.Menu {
	var menu sdk.Menu
	seen := map[string]bool{}
	for _, command := range t.plugins.Commands() {
		if spec := command.Value.Spec; !seen[spec.Name] {
			menu.Commands = append(menu.Commands, spec)
			seen[spec.Name] = true
		}
	}
	for _, binding := range t.plugins.Bindings() {
		menu.Bindings = append(menu.Bindings, binding.Value)
	}
	for _, adapter := range t.plugins.Adapters() {
		menu.Adapters = append(menu.Adapters, adapter.Value.Spec)
	}
	return menu
}

func (t commandTable) findCommand(name string) (registry.Owned[sdk.Command], error) {
	command, ok := t.plugins.Command(func(command sdk.Command) bool { return strings.EqualFold(command.Spec.Name, name) })
	if ok {
		return command, nil
	}
	var names []string
	for _, spec := range t.buildMenu().Commands {
		names = append(names, spec.Name)
	}
	err := &sdk.Error{Code: sdk.ErrNotFound.Code, Message: "command /" + name + " not found"}
	if closest := sdk.ClosestMatch(name, names); closest != "" {
		err.Hint = "the nearest is /" + closest
	}
	return command, err
}

func (t commandTable) newCommandContext(
	s *session.Session, owner *registry.Instance, args string, capabilities sdk.Capabilities,
) (sdk.CommandContext, error) {
	call := sdk.CommandContext{
		Version: sdk.CommandContextVersion, Session: s.PluginHandle(owner.ID), Dir: t.dir,
		Args: args, Capabilities: capabilities, Progress: func(sdk.Record) {},
	}
	err := s.Read(func(state *sdk.State) { call.Generation = state.Generation })
	return call, err
}

// RunCommand runs a command immediately, and stores the record or submits the prompt that it returns.
func (e *sessionExecutor) RunCommand(
	ctx context.Context, s *session.Session, line sdk.CommandLine, capabilities sdk.Capabilities,
) (sdk.CommandOutcome, error) {
	command, err := e.commands.findCommand(line.Name)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	call, err := e.commands.newCommandContext(s, command.Owner, line.Args, capabilities)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	var progressShown atomic.Bool
	call.Progress = func(r sdk.Record) {
		progressShown.Store(true)
		r.Display = s.ValidateView(command.Owner.ID, r.Display)
		s.Broadcast(sdk.Frame{Pending: &r})
	}
	outcome, err := registry.CallWithGrace(ctx, command.Owner, commandGracePeriod, func() (sdk.CommandOutcome, error) {
		return command.Value.Run(ctx, call)
	})
	if progressShown.Load() {
		s.Broadcast(sdk.Frame{Pending: &sdk.Record{}})
	}
	outcome.View = s.ValidateView(command.Owner.ID, outcome.View)
	switch {
	case err != nil && ctx.Err() != nil:
		return sdk.CommandOutcome{}, sdk.ErrInterrupted
	case err != nil:
		return sdk.CommandOutcome{}, err
	case outcome.Record != nil:
		record := *outcome.Record
		record.Display = s.ValidateView(command.Owner.ID, record.Display)
		outcome.Record = &record
		err = s.AddRecord(record)
	case outcome.Prompt != "":
		err = e.submitInput(ctx, s, sdk.Input{Text: outcome.Prompt, Command: line.String()})
	}
	return outcome, err
}

func (t commandTable) completeCommand(
	ctx context.Context, s *session.Session, line sdk.CommandLine, capabilities sdk.Capabilities,
) ([]sdk.Completion, error) {
	command, err := t.findCommand(line.Name)
	if err != nil || command.Value.Complete == nil {
		return nil, err
	}
	call, err := t.newCommandContext(s, command.Owner, line.Args, capabilities)
	if err != nil {
		return nil, err
	}
	return registry.CallWithTimeout(ctx, command.Owner, completeTimeout, func(ctx context.Context) ([]sdk.Completion, error) {
		return command.Value.Complete(ctx, call)
	})
}
