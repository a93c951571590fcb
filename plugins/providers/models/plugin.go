// Package models provides the commands that list and select models and show their cost.
package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
)

const (
	screenID = "weft.models"
	// discoverArg is the argument of /model that makes the picker query the servers immediately.
	discoverArg = "discover"
	// autoEffort is the argument of /effort that selects the model's default effort.
	autoEffort = "auto"
)

// Plugin provides /model, /effort, /cost and "weft models".
type Plugin struct {
	lastChoicePath string // the file that stores the last selection
	host           sdk.Host
	models         sdk.Models
	logger         *slog.Logger
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.models", Version: "0.1.0", SDK: "^0.1", Summary: "List and select models, and show their cost",
		Provides: []string{"command:model", "command:effort", "command:cost"},
		Requires: []string{sdk.ModelsService.ManifestEntry()},
		Subcommands: []sdk.SubcommandSpec{{
			Name: "models", Args: "[PROVIDER]", Summary: "List models, with their context windows and prices",
			Flags: []sdk.SubcommandFlag{
				{Name: "from", Usage: "the `source`: catalogue (the default), or server to query the provider"},
			},
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.logger = r.Logger
	p.lastChoicePath = filepath.Join(r.Workspace.DataDir, "model.json")
	r.Command(sdk.Command{
		Run: p.runModelCommand, Complete: p.completeModel,
		Spec: sdk.CommandSpec{Name: "model", Args: "[PROVIDER/ID]", Summary: "Choose the model", Instant: true},
	})
	r.Command(sdk.Command{
		Run: p.runEffortCommand, Complete: p.completeEffort,
		Spec: sdk.CommandSpec{Name: "effort", Args: "[LEVEL]", Summary: "Set the model's reasoning effort", Instant: true},
	})
	r.Command(sdk.Command{
		Run:  runCostCommand,
		Spec: sdk.CommandSpec{Name: "cost", Summary: "Show tokens, cost and the cache hit rate", Instant: true},
	})
	r.Binding(sdk.Binding{Key: "alt+p", Summary: "Choose the model", Run: sdk.CommandLine{Name: "model"}})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openPicker})
	r.Subcommand(sdk.Subcommand{Name: "models", Run: p.runModelsSubcommand})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	if p.models, err = sdk.ModelsService.Lookup(host); err != nil {
		return err
	}
	if err := p.restoreLastChoice(); err != nil && !errors.Is(err, os.ErrNotExist) {
		p.logger.Warn("restore the model selection", "path", p.lastChoicePath, "error", err)
	}
	return nil
}

func (p *Plugin) restoreLastChoice() error {
	data, err := os.ReadFile(p.lastChoicePath)
	if err != nil {
		return err
	}
	var choice sdk.ModelChoice
	if err := json.Unmarshal(data, &choice); err != nil {
		return err
	}
	p.models.SetDefault(choice)
	return nil
}

func (p *Plugin) selectModel(s sdk.Session, choice sdk.ModelChoice) error {
	if err := p.models.Select(s.ID(), choice); err != nil {
		return err
	}
	data, _ := json.Marshal(choice) // a struct of strings always encodes
	err := os.MkdirAll(filepath.Dir(p.lastChoicePath), 0o700)
	if err == nil {
		err = renameio.WriteFile(p.lastChoicePath, data, 0o600)
	}
	if err != nil {
		s.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("save the model selection: %w", err)))
	}
	return nil
}

func (p *Plugin) runModelCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	switch {
	case call.Capabilities.CanOpenScreens && (call.Args == "" || call.Args == discoverArg):
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID, Args: call.Args}}}}, nil
	case call.Args == "":
		state, err := call.Session.State()
		return sdk.CommandOutcome{Message: "The model is " + state.Config.Model + ". weft models lists the others."}, err
	}
	return p.switchModel(call.Session, call.Args)
}

// switchModel selects the model name, and preserves the effort if that model supports it.
func (p *Plugin) switchModel(s sdk.Session, name string) (sdk.CommandOutcome, error) {
	model, err := p.models.Resolve(name)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	state, err := s.State()
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	choice := sdk.ModelChoice{Model: model.ID}
	if slices.Contains(model.Efforts, state.Config.Effort) {
		choice.Effort = state.Config.Effort
	}
	return sdk.CommandOutcome{Message: "From the next turn, the model is " + model.ID + "."}, p.selectModel(s, choice)
}

func (p *Plugin) resolveCurrentModel(s sdk.Session) (sdk.ListedModel, string, error) {
	state, err := s.State()
	if err != nil {
		return sdk.ListedModel{}, "", err
	}
	model, err := p.models.Resolve(state.Config.Model)
	return model, state.Config.Effort, err
}

func (p *Plugin) runEffortCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	model, effort, err := p.resolveCurrentModel(call.Session)
	switch {
	case err != nil:
		return sdk.CommandOutcome{}, err
	case len(model.Efforts) == 0:
		return sdk.CommandOutcome{}, sdk.WithHint(errors.New(model.ID+" has no known effort levels"),
			"if the model supports them, list its efforts in the settings")
	case call.Args == "" && effort == "":
		effort = autoEffort
		fallthrough
	case call.Args == "":
		return sdk.CommandOutcome{
			Message: fmt.Sprintf("The effort is %s. %s supports %s.", effort, model.ID, strings.Join(model.Efforts, ", ")),
		}, nil
	}
	choice := sdk.ModelChoice{Model: model.ID, Effort: strings.ToLower(call.Args)}
	if choice.Effort == autoEffort {
		choice.Effort = ""
	}
	return sdk.CommandOutcome{
		Message: "From the next turn, the effort is " + strings.ToLower(call.Args) + ".",
	}, p.selectModel(call.Session, choice)
}

func (p *Plugin) completeEffort(_ context.Context, call sdk.CommandContext) (completions []sdk.Completion, _ error) {
	model, _, err := p.resolveCurrentModel(call.Session)
	for _, effort := range model.Efforts {
		completions = append(completions, sdk.Completion{Args: effort})
	}
	return append(completions, sdk.Completion{Args: autoEffort, Summary: "Use the model's default"}), err
}

func (p *Plugin) completeModel(ctx context.Context, _ sdk.CommandContext) (completions []sdk.Completion, _ error) {
	listed, _ := p.listCatalogModels(ctx)
	for _, m := range listed {
		completions = append(completions, sdk.Completion{Args: m.ID, Summary: m.Name})
	}
	return completions, nil
}
