// Package pluginmanager lists, checks, enables and reloads plugins, and writes new ones.
package pluginmanager

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
)

// pluginID identifies both the plugin and its screen.
const pluginID = "weft.plugins"

// Plugin provides "weft plugin" and /plugins.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
	plugins   sdk.Plugins
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: pluginID, Version: "0.1.0", SDK: "^0.1", Summary: "Lists, checks, enables and writes plugins",
		Provides: []string{"command:plugins", "screen:" + pluginID}, Requires: []string{sdk.PluginsService.ManifestEntry()},
		Subcommands: []sdk.SubcommandSpec{{
			Name: "plugin", Args: subcommandUsage, Summary: "List, check, enable and write plugins",
			Flags: []sdk.SubcommandFlag{
				{Name: "json", Switch: true, Usage: "print JSON"},
				{Name: "lang", Usage: "the `LANGUAGE` of a new plugin: python (the default), node or go"},
			},
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	r.Subcommand(sdk.Subcommand{Name: "plugin", Run: p.runSubcommand})
	r.Command(sdk.Command{Run: p.runSlashCommand, Complete: p.completeArgs, Spec: sdk.CommandSpec{
		Name: "plugins", Args: "[[enable|disable|reload|check|log] ID]", Summary: "Inspect, enable and reload plugins", Instant: true,
	}})
	r.Screen(sdk.Screen{ID: pluginID, Open: p.openScreen})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.plugins, err = sdk.PluginsService.Lookup(host)
	return err
}

// Actions on a plugin. Each is both a command argument and a screen action ID.
const (
	actionEnable  = "enable"
	actionDisable = "disable"
	actionReload  = "reload"
	actionCheck   = "check"
	actionLog     = "log"
)

// changeState enables, disables or reloads the plugin id. It returns an error if an enabled or
// reloaded plugin is not loaded afterward.
func (p *Plugin) changeState(ctx context.Context, action, id string) (status sdk.PluginStatus, err error) {
	switch {
	case action == actionDisable && strings.EqualFold(id, pluginID):
		return status, sdk.WithHint(
			errors.New(pluginID+" does not disable itself, since no command could then enable it"),
			"add it to plugins.disabled in the settings",
		)
	case action == actionReload && strings.EqualFold(id, pluginID):
		return status, sdk.WithHint(errors.New(pluginID+" does not reload itself"), "start weft again")
	case action == actionReload:
		status, err = p.plugins.Reload(ctx, id)
	default:
		status, err = p.plugins.SetEnabled(ctx, id, action == actionEnable)
	}
	if err == nil && action != actionDisable && status.State != sdk.PluginLoaded {
		err = fmt.Errorf("%s is not loaded: %s", status.ID, status.Reason)
	}
	return status, err
}

// describeChange returns the message for a successful action.
func describeChange(action string, s sdk.PluginStatus) string {
	switch {
	case action == actionReload:
		return "Reloaded " + s.ID + "."
	case action == actionEnable:
		return "Enabled " + s.ID + "."
	case s.State == sdk.PluginLoaded:
		return "Disabled " + s.ID + " from the next start."
	}
	return "Disabled " + s.ID + "."
}
