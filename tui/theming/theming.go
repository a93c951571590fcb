// Package theming selects the theme, and provides the renderer that draws with it.
package theming

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"weft/adapters"
	"weft/adapters/markdown"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/internal/task"
	"weft/tui/screen"
)

// Auto is the theme name that selects the dark or the light theme by the terminal's background.
const Auto = "auto"

// A Msg is a message for [Model.Update].
type Msg interface{ isThemingMsg() }

type (
	// A SelectMsg selects the named theme.
	SelectMsg struct{ Name string }
	// A BackgroundMsg reports the terminal's background color.
	BackgroundMsg struct{ IsDark bool }
	// A ChooserMsg replaces the chooser of the plugins' adapters.
	ChooserMsg struct{ Chooser *adapters.Chooser }
	// A previewMsg shows the named theme without selecting it. An empty name ends the preview.
	previewMsg struct{ name string }
	// A highlightedMsg reports that a highlight job has run. finishJob stores its result in the highlighter.
	highlightedMsg struct{ finishJob func() }
)

func (SelectMsg) isThemingMsg()      {}
func (BackgroundMsg) isThemingMsg()  {}
func (ChooserMsg) isThemingMsg()     {}
func (previewMsg) isThemingMsg()     {}
func (highlightedMsg) isThemingMsg() {}

// An Action is what the root model must do after [Model.Update].
type Action struct {
	RendererChanged bool
	SaveName        string // the theme to store in the preferences
	Err             error  // to show to the user
}

// Config contains the parameters of [New].
type Config struct {
	Name          string // the selected theme
	Loader        themes.Loader
	Profile       colorprofile.Profile
	MarkdownStyle *markdown.Style // nil unless markdown.style is set
	Chooser       *adapters.Chooser
}

// A Model is the state that determines the theme and the Markdown style.
type Model struct {
	config         Config
	isDark         bool // true until the terminal reports its background
	isHighlighting bool // a highlight job is running
	renderer       *adapters.Renderer
}

// New loads the theme config.Name. On an error, the model is valid and uses a built-in theme.
func New(config Config) (*Model, error) {
	m := &Model{config: config, isDark: true}
	theme, err := m.loadTheme(config.Name)
	m.setTheme(theme)
	return m, err
}

// Renderer returns the current renderer. Render caches use its address as part of their keys.
func (m *Model) Renderer() *adapters.Renderer { return m.renderer }

// MarkdownStyle returns the style that overrides the theme's, or nil.
func (m *Model) MarkdownStyle() *markdown.Style { return m.config.MarkdownStyle }

// Update handles msg.
func (m *Model) Update(msg Msg) Action {
	switch msg := msg.(type) {
	case SelectMsg:
		theme, err := m.loadTheme(msg.Name)
		if err != nil {
			return Action{Err: err}
		}
		m.config.Name = msg.Name
		m.setTheme(theme)
		return Action{RendererChanged: true, SaveName: msg.Name}
	case BackgroundMsg:
		if msg.IsDark == m.isDark {
			return Action{}
		}
		m.isDark = msg.IsDark
		m.previewTheme("")
	case previewMsg:
		m.previewTheme(msg.name)
	case ChooserMsg:
		m.config.Chooser = msg.Chooser
		m.setTheme(m.renderer.Theme)
	case highlightedMsg:
		msg.finishJob()
		m.renderer, m.isHighlighting = m.renderer.Clone(), false
	}
	return Action{RendererChanged: true}
}

// previewTheme shows the named theme, or the selected one if name is empty.
func (m *Model) previewTheme(name string) {
	if name == "" {
		name = m.config.Name
	}
	theme, _ := m.loadTheme(name) // the error was reported on selection, or is shown in the picker
	m.setTheme(theme)
}

func (m *Model) setTheme(theme *themes.Theme) {
	m.renderer = adapters.NewRenderer(theme, m.config.MarkdownStyle)
	m.renderer.Chooser = m.config.Chooser
}

func (m *Model) defaultThemeName() string {
	switch {
	case m.config.Profile == colorprofile.ANSI:
		return themes.Terminal
	case m.isDark:
		return themes.Dark
	}
	return themes.Light
}

// loadTheme loads the named theme for the color profile. On an error it also
// returns a built-in theme to use instead.
func (m *Model) loadTheme(name string) (*themes.Theme, error) {
	if strings.EqualFold(name, Auto) {
		name = m.defaultThemeName()
	}
	theme, err := m.config.Loader.Load(name)
	if err != nil {
		theme = themes.LoadBuiltin(m.defaultThemeName())
	}
	switch {
	case m.config.Profile <= colorprofile.ASCII:
		theme = themes.LoadBuiltin(themes.Mono)
	case m.config.Profile == colorprofile.ANSI256:
		theme = theme.To256Colors()
	}
	return theme, err
}

// StartHighlightJob highlights the code that exceeded the last frame's budget.
func (m *Model) StartHighlightJob() tea.Cmd {
	if m.isHighlighting {
		return nil
	}
	highlighter := m.renderer.Highlighter
	job := highlighter.TakeJob()
	if job == nil {
		return nil
	}
	m.isHighlighting = true
	return task.Run(func() tea.Msg {
		job.Run()
		return highlightedMsg{finishJob: func() { highlighter.FinishJob(job) }}
	})
}

// ListOptions returns a menu option for each theme.
func (m *Model) ListOptions() []view.Option {
	options := []view.Option{{ID: Auto, Text: Auto, Detail: "Dark or light, to match the terminal"}}
	for _, name := range m.config.Loader.ListNames() {
		option := view.Option{ID: name, Text: name}
		if theme, err := m.config.Loader.Load(name); err == nil {
			option.Detail = theme.Summary
		} else {
			option.Detail, option.Note = err.Error(), "broken"
		}
		options = append(options, option)
	}
	return options
}

// NewPicker returns a picker that previews the highlighted theme in the whole window.
func (m *Model) NewPicker() screen.Local {
	options := m.ListOptions()
	for i := range options {
		options[i].Preview = view.NewStack(view.NewText(view.RoleMuted, options[i].Detail), newSampleView())
		options[i].Detail = ""
	}
	picker := view.Picker{ID: "themes", Options: options, Selected: strings.ToLower(m.config.Name)}
	local := screen.NewPicker("Theme", "keep", picker, func(name string) tea.Msg { return SelectMsg{name} })
	local.OnSelect = func(name string) tea.Msg { return previewMsg{name} }
	local.OnClose = previewMsg{}
	return local
}

func newSampleView() view.View {
	return view.NewStack(
		view.View{Markdown: &view.Markdown{Source: "## Fix the flush\n\nThe loop stops on `io.EOF`."}},
		view.View{Diff: &view.Diff{Path: "read.go", Hunks: []view.Hunk{{OldStart: 7, NewStart: 7, Lines: []string{
			" // One is still open.", ` log("done", 1)`, "-return out, nil", "+return flush(out), nil",
		}}}}},
		view.NewText(view.RoleSuccess, "● passed"),
		view.NewText(view.RoleWarning, "! slow"),
		view.NewText(view.RoleError, "✗ failed"),
	)
}
