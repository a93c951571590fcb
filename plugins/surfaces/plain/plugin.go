// Package plain implements "weft --plain", a line-oriented surface for screen readers and dumb terminals. Its
// output is append-only.
package plain

import (
	"context"
	"errors"

	"weft/kernel/sdk"
	"weft/plugins/internal/lineprompt"
)

// Plugin provides the surface "plain".
type Plugin struct{}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.plain", Version: "0.1.0", SDK: "^0.1",
		Summary:  "A line-by-line interface, for screen readers and dumb terminals",
		Provides: []string{"surface:plain"},
		Flags: []sdk.Flag{{
			Name: "plain", Key: "surface", Value: "plain",
			Usage: "use the line-by-line interface, for screen readers and dumb terminals",
		}},
	}
}

// Register implements [sdk.Plugin].
func (*Plugin) Register(r *sdk.Registrar) error {
	r.Surface(sdk.Surface{ID: "plain", Kind: sdk.Interactive, SupportsLaunch: supportsLaunch, Run: runSurface})
	return nil
}

func supportsLaunch(launch sdk.Launch) bool {
	if launch.Env.Get("TERM") != "dumb" || launch.Screen != nil {
		return false
	}
	return lineprompt.IsTerminal(launch.In)
}

func runSurface(ctx context.Context, client sdk.Client, launch sdk.Launch) error {
	if launch.Screen != nil {
		return sdk.WithHint(errors.New("the command needs the full-screen interface"), "pipe it into cat for its text")
	}
	// A pipe is rejected, because its lines would run as the user's own commands.
	terminal, ok := lineprompt.OpenTerminal(launch.In)
	if !ok {
		return &sdk.Error{
			Message: "the plain interface needs a terminal for input",
			Hint:    `use weft -p "PROMPT" in scripts and pipes`,
		}
	}
	_ = terminal.DisableLineEditing() // if the terminal is closed, the first read ends the surface
	defer terminal.RestoreMode()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &app{ctx: ctx, client: client, terminal: terminal, out: &printer{writer: launch.Out}, events: make(chan func())}
	return a.runEventLoop(launch)
}
