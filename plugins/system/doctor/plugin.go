// Package doctor checks the settings, credentials, terminal and plugins, and suggests fixes.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// Plugin provides "weft doctor".
type Plugin struct {
	workspace        sdk.Workspace
	providerSettings sdk.Settings
	health           sdk.Health
	models           sdk.Models
	accounts         sdk.Accounts
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:      "weft.doctor",
		Version: "0.1.0",
		SDK:     "^0.1",
		Summary: "Checks settings, credentials, the terminal and plugins",
		Requires: []string{
			sdk.HealthService.ManifestEntry(),
			sdk.ModelsService.ManifestEntry(),
			sdk.AuthService.ManifestEntry(),
		},
		Settings: []sdk.SettingSpec{
			{Key: "providers.*.base_url", Type: sdk.String},
			{Key: "providers.*.api_key_command", Type: sdk.String},
		},
		Subcommands: []sdk.SubcommandSpec{{Name: "doctor", Summary: "Check settings, keys, the terminal and plugins"}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.providerSettings = r.Workspace, r.Settings
	r.Subcommand(sdk.Subcommand{Name: "doctor", Run: p.runDoctor})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	var errs [3]error
	p.health, errs[0] = sdk.HealthService.Lookup(host)
	p.models, errs[1] = sdk.ModelsService.Lookup(host)
	p.accounts, errs[2] = sdk.AuthService.Lookup(host)
	return errors.Join(errs[:]...)
}

func newInfo(format string, args ...any) sdk.Notification {
	return sdk.Notification{Level: sdk.LevelInfo, Text: fmt.Sprintf(format, args...)}
}

func newWarning(text, hint string) sdk.Notification {
	return sdk.Notification{Level: sdk.LevelWarning, Text: text, Hint: hint}
}

func (p *Plugin) runDoctor(ctx context.Context, call sdk.SubcommandContext) error {
	errorCount := 0
	for _, check := range []func(context.Context) []sdk.Notification{p.checkSettings, p.checkCredentials, p.checkSystem, p.checkTerminal} {
		for _, result := range check(ctx) {
			mark := "✓"
			switch result.Level {
			case sdk.LevelWarning:
				mark = "!"
			case sdk.LevelError:
				mark, errorCount = "✗", errorCount+1
			}
			fmt.Fprintln(call.Out, mark, view.StripControls(result.Text))
			if result.Hint != "" {
				fmt.Fprintln(call.Out, "  →", view.StripControls(result.Hint))
			}
		}
	}
	if errorCount > 0 {
		return fmt.Errorf("%d of the checks failed", errorCount)
	}
	return nil
}

func (p *Plugin) checkSettings(context.Context) []sdk.Notification {
	results := append(
		[]sdk.Notification{newInfo("The settings can be read, and %d plugins are loaded.", len(p.health.Plugins()))},
		p.health.Notifications()...)
	loaded := p.models.Providers()
	for _, setting := range p.providerSettings {
		if id := setting.Path[1]; !slices.ContainsFunc(loaded, func(s sdk.ProviderStatus) bool { return s.ID == id }) {
			results = append(
				results,
				newWarning("No plugin serves [providers."+id+"] in "+setting.Origin+".", `set its api, such as api = "chat"`),
			)
		}
	}
	return slices.Compact(results)
}

// checkCredentials contacts only the providers that have credentials, and the provider of the selected
// model.
func (p *Plugin) checkCredentials(ctx context.Context) (results []sdk.Notification) {
	model, err := p.models.Resolve("")
	if err != nil {
		results = append(results, sdk.NewErrorNotification(sdk.LevelError, err))
	} else {
		results = append(results, newInfo("The model is %s.", model.ID))
	}
	for _, account := range p.accounts.List() {
		source := account.EnvVar
		if slices.ContainsFunc(account.Stored, func(s sdk.StoredCredential) bool { return s.Profile == account.Profile }) {
			source = "the stored credentials"
		} else if len(account.Stored) > 0 {
			results = append(
				results,
				newWarning(
					fmt.Sprintf("%s has stored credentials, but none in the profile %q.", account.Title, account.Profile),
					"check auth.profile and WEFT_PROFILE",
				),
			)
		}
		if len(p.providerSettings.Entries("providers."+account.Provider+".api_key_command")) > 0 {
			source = "its api_key_command"
		}
		if source == "" && (err != nil || !strings.HasPrefix(model.ID, account.Provider+"/")) {
			continue
		}
		if listed, err := p.models.List(ctx, account.Provider, true); err != nil {
			results = append(results, sdk.NewErrorNotification(sdk.LevelError, fmt.Errorf("list the models of %s: %w", account.Title, err)))
		} else {
			results = append(
				results,
				newInfo("%s accepts %s, and lists %d models.", account.Title, cmp.Or(source, "its settings"), len(listed)),
			)
		}
	}
	return results
}

func (p *Plugin) checkSystem(context.Context) (results []sdk.Notification) {
	err := os.MkdirAll(p.workspace.DataDir, 0o700)
	if err == nil {
		var probeDir string
		if probeDir, err = os.MkdirTemp(p.workspace.DataDir, "doctor"); err == nil {
			err = os.Remove(probeDir)
		}
	}
	if err != nil {
		results = append(
			results,
			sdk.NewErrorNotification(
				sdk.LevelError,
				sdk.WithHint(fmt.Errorf("sessions cannot be stored: %w", err), "make the data directory writable, or set XDG_DATA_HOME"),
			),
		)
	} else {
		results = append(results, newInfo("Sessions are stored in %s.", p.workspace.DataDir))
	}
	for _, program := range [][2]string{{"bash", "commands run in sh"}, {"git", "/undo cannot revert changes made by commands"}} {
		if !slices.ContainsFunc(filepath.SplitList(p.workspace.Env.Get("PATH")), func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, program[0]))
			return err == nil
		}) {
			results = append(results, newWarning(program[0]+" was not found on the PATH, so "+program[1]+".", "install "+program[0]))
		}
	}
	return results
}

func (p *Plugin) checkTerminal(context.Context) (results []sdk.Notification) {
	env := p.workspace.Env
	switch term := env.Get("TERM"); {
	case term == "" || term == "dumb":
		return []sdk.Notification{
			newWarning(fmt.Sprintf("TERM is %q, so only weft --plain and weft -p will work.", term), "set TERM, for example to xterm-256color"),
		}
	case env.Get("COLORTERM") == "" && env.Get("NO_COLOR") == "":
		results = append(
			results,
			newWarning("The terminal "+term+" does not report true color support.", "if it supports true color, set COLORTERM=truecolor"),
		)
	default:
		results = append(results, newInfo("The terminal is %s.", term))
	}
	if locale := strings.ToLower(cmp.Or(env.Get("LC_ALL"), env.Get("LC_CTYPE"), env.Get("LANG"))); !strings.Contains(locale, "utf") {
		results = append(
			results,
			newWarning("The locale is not UTF-8, so borders and symbols may be garbled.", "set LANG, for example to C.UTF-8"),
		)
	}
	if env.Get("TMUX") != "" {
		results = append(
			results,
			sdk.Notification{
				Level: sdk.LevelInfo,
				Text:  "weft is running in tmux.",
				Hint:  "Shift+Enter needs extended-keys on, and copying needs set-clipboard on",
			},
		)
	}
	return results
}
