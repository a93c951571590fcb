// Package tui is weft's full-screen interface. Like every surface, it accesses a
// session only through an [sdk.Client].
//
// This package contains the root model, which determines the focus, lays out the window
// and routes messages. Each subpackage is a component: it takes a message and a read-only
// Env, and returns an Action for the root model to apply. Background work reports its
// result as a typed message.
package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"

	"weft/adapters"
	"weft/adapters/markdown"
	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/commands"
	"weft/tui/notifier"
	"weft/tui/terminal"
	"weft/tui/theming"
)

// Plugin provides the surface "tui".
type Plugin struct{ settings settings }

// settings contains the values that Register reads for the surface.
type settings struct {
	mouseEnabled, viEnabled bool
	notifyMode              string
	keyBindings             sdk.Settings
	themeName               string
	themeLoader             themes.Loader
	dataDir                 string
	logger                  *slog.Logger
	// loadMarkdownStyle defers the file read, because Register must do no I/O.
	loadMarkdownStyle func() (*markdown.Style, error)
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	provides := []string{"surface:tui"}
	for _, builtin := range commands.Builtins() {
		for name := range strings.FieldsSeq(builtin.Command + " " + builtin.Alias) {
			provides = append(provides, "command:"+name)
		}
	}
	notifyModes := []string{notifier.ModeAuto, notifier.ModeBell, notifier.ModeAlways, notifier.ModeOff}
	return sdk.Manifest{
		ID: "weft.tui", Version: "0.1.0", SDK: "^0.1", Summary: "The full-screen interface",
		Provides: provides,
		Uses:     []string{sdk.PastesService.ManifestEntry()},
		Settings: []sdk.SettingSpec{
			{Key: "mouse", Type: sdk.Bool, AllowUntrusted: true, Summary: "false disables mouse capture, so that the terminal handles selection"},
			{Key: "theme", Type: sdk.String, AllowUntrusted: true, Summary: `a theme's name, or "auto" to follow the terminal`},
			{
				Key: "markdown.style", Type: sdk.String, Env: "GLAMOUR_STYLE",
				Summary: "a Glamour style that overrides the theme's: a built-in name or the path of a JSON file",
			},
			{Key: "vi", Type: sdk.Bool, Summary: "vi keys in the composer"},
			{
				Key: "notify", Type: sdk.String, OneOf: notifyModes, AllowUntrusted: true,
				Summary: "how to alert you when a turn ends or needs an answer",
			},
			{Key: "keys.*", Type: sdk.Strings, Summary: `the keys of an action, or of a command such as "/board"`},
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	styleName, workspace := r.Settings.Get("markdown.style", ""), r.Workspace
	p.settings = settings{
		mouseEnabled:      r.Settings.Get("mouse", true),
		viEnabled:         r.Settings.Get("vi", false),
		notifyMode:        r.Settings.Get("notify", notifier.ModeAuto),
		keyBindings:       r.Settings,
		themeName:         r.Settings.Get("theme", theming.Auto),
		themeLoader:       themes.Loader{Dir: filepath.Join(workspace.ConfigDir, "themes")},
		dataDir:           workspace.DataDir,
		logger:            r.Logger,
		loadMarkdownStyle: func() (*markdown.Style, error) { return markdown.LoadStyle(styleName, workspace.Abs) },
	}
	r.Surface(sdk.Surface{ID: "tui", Kind: sdk.Interactive, Run: p.runSurface})
	return nil
}

func (p *Plugin) runSurface(ctx context.Context, client sdk.Client, launch sdk.Launch) error {
	term, err := terminal.New(launch.Stdio, launch.Env, p.settings.mouseEnabled)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m, err := newModel(ctx, client, term, launch, p.settings)
	if err != nil {
		return err
	}
	// The terminal package handles input and painting, and the model reports its own panics.
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithEnvironment(launch.Env), tea.WithColorProfile(term.Profile()),
		tea.WithInput(nil), tea.WithOutput(io.Discard), tea.WithWindowSize(term.Size()), tea.WithFPS(1),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	if err := term.Start(func(event uv.Event) { program.Send(event) }); err != nil {
		return err
	}
	defer term.Restore() //nolint:errcheck // runs after a panic; a closed terminal cannot be restored
	m.paintFrame()
	if _, err := program.Run(); err != nil && !errors.Is(err, context.Canceled) {
		m.exitErr = cmp.Or(m.exitErr, err)
	}
	m.draft.store.Save(&m.draft.editor)
	m.writeQueue.Wait()
	_, isRelaunch := errors.AsType[*sdk.RelaunchError](m.exitErr)
	if err := term.Restore(); err == nil && m.state.Generation > 0 && !isRelaunch {
		printExitSummary(launch, &m.state, m.theme, term.Profile(), m.width)
	}
	return m.exitErr
}

// printExitSummary prints the end of the last reply and the command to resume.
func printExitSummary(launch sdk.Launch, state *sdk.State, theme *theming.Model, profile colorprofile.Profile, width int) {
	const maxLines, maxBytes = 100, 32 << 10
	out := &colorprofile.Writer{Forward: launch.Out, Profile: profile}
	answer := state.FinalReplyText()
	if len(answer) > maxBytes {
		_, answer, _ = strings.Cut(answer[len(answer)-maxBytes:], "\n\n")
	}
	// A new renderer has no frame budget, so it highlights all code at once.
	lines := adapters.NewRenderer(theme.Renderer().Theme, theme.MarkdownStyle()).Markdown.Render(answer, width)
	if len(lines) > 0 {
		for _, line := range lines[max(0, len(lines)-maxLines):] {
			fmt.Fprintln(out, line.ANSI())
		}
		fmt.Fprintln(out)
	}
	command := "weft"
	if launch.Attached {
		command = "weft attach --start"
	}
	fmt.Fprintf(out, "To resume this session: %s --resume %s\n", command, state.Header.ID)
}
