// Package trust shows the project configuration that runs code or grants permissions, and asks the
// user whether to trust it.
package trust

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// Plugin provides /trust and "weft trust".
type Plugin struct {
	workspace sdk.Workspace
	trust     sdk.Trust
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.trust", Version: "0.1.0", SDK: "^0.1",
		Summary:  "Asks for trust before loading a project's hooks, MCP servers and plugins",
		Provides: []string{"command:trust"}, Requires: []string{sdk.TrustService.ManifestEntry()},
		Subcommands: []sdk.SubcommandSpec{{
			Name: "trust", Args: "[show|revoke]",
			Summary: "Trust this project's current settings, hooks, MCP servers and plugins",
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	r.Subcommand(sdk.Subcommand{Name: "trust", Run: p.runSubcommand})
	r.Source(func() sdk.DynamicContributions {
		spec := sdk.CommandSpec{
			Name: "trust", Summary: "Review and trust this project's configuration", Instant: true, RunAtStart: p.needsPrompt(),
		}
		return sdk.DynamicContributions{Commands: []sdk.Command{{Spec: spec, Run: p.promptForTrust}}}
	})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.trust, err = sdk.TrustService.Lookup(host)
	return err
}

func (p *Plugin) runSubcommand(_ context.Context, call sdk.SubcommandContext) error {
	action, pending := strings.Join(call.Args, " "), p.trust.Pending()
	switch {
	case action == "revoke":
		if err := p.trust.Revoke(); err != nil {
			return err
		}
		_, err := fmt.Fprintln(call.Out, "This project is no longer trusted.")
		return err
	case action != "" && action != "show":
		return sdk.WithHint(fmt.Errorf("weft trust: unknown argument %q", action), "use show, revoke or no argument")
	case len(pending) == 0:
		_, err := fmt.Fprintln(call.Out, p.describeStatus())
		return err
	}
	_, err := fmt.Fprintln(call.Out, view.EscapeControls(p.formatPendingItems(pending)))
	if err != nil || action == "show" {
		return err
	}
	if inputFile, ok := call.In.(*os.File); ok && term.IsTerminal(inputFile.Fd()) {
		fmt.Fprint(call.Out, "\nTrust all of this? [y/N] ")
		line, _ := bufio.NewReader(inputFile).ReadString('\n') // a read error declines
		if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
			return errors.New("nothing was trusted")
		}
	}
	if err := p.trust.Grant(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(call.Out, "\nTrusted until this configuration changes.")
	return err
}

func (p *Plugin) describeStatus() string {
	if p.workspace.Trusted {
		return "This project is trusted."
	}
	return "This project has nothing that needs trust."
}

func (p *Plugin) formatPendingItems(pending []sdk.TrustItem) string {
	hasUnchangedItem := false
	for _, item := range pending {
		hasUnchangedItem = hasUnchangedItem || !item.Changed
	}
	var parts []string
	for _, item := range pending {
		lines := []string{p.workspace.DisplayPath(item.Path)}
		if hasUnchangedItem && item.Changed {
			lines[0] += " (new or changed)"
		}
		for line := range strings.Lines(item.Text) {
			lines = append(lines, "  "+strings.TrimRight(line, "\r\n"))
		}
		for _, script := range item.Scripts {
			lines = append(lines, "  with the script "+p.workspace.DisplayPath(script))
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	return strings.Join(parts, "\n\n")
}
