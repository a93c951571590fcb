// Package auth signs in to and out of any plugin's provider, from the command line and in a session. It
// never reads a stored secret.
package auth

import (
	"context"

	"weft/kernel/sdk"
)

const screenID = "weft.auth"

// Plugin provides "weft auth", /login and /logout.
type Plugin struct {
	accounts sdk.Accounts
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.auth", Version: "0.1.0", SDK: "^0.1", Summary: "Sign in to providers, and out of them",
		Provides: []string{"command:login", "command:logout"}, Requires: []string{sdk.AuthService.ManifestEntry()},
		Subcommands: []sdk.SubcommandSpec{{
			Name: "auth", Args: subcommandUsage, Summary: "Sign in to a provider, or out of it",
			Flags: []sdk.SubcommandFlag{
				{Name: "method", Usage: "the sign-in `METHOD`, such as api-key"},
				{Name: "profile", Usage: "the `NAME` of the profile (default: the active profile)"},
			},
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	r.Subcommand(sdk.Subcommand{Name: "auth", Run: p.runAuthSubcommand})
	r.Command(sdk.Command{
		Run: p.runLoginCommand, Complete: p.completeLogin,
		Spec: sdk.CommandSpec{Name: "login", Args: "[PROVIDER [METHOD]]", Summary: "Sign in to a provider"},
	})
	r.Command(sdk.Command{
		Run: p.runLogoutCommand, Complete: p.completeLogout,
		Spec: sdk.CommandSpec{Name: "logout", Args: "PROVIDER", Summary: "Remove a provider's stored credential"},
	})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openPicker})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.accounts, err = sdk.AuthService.Lookup(host)
	return err
}
