package completion

import (
	"context"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/internal/widget"
)

// A MentionMenu completes the word before the cursor, such as "@rea", through the plugin
// that binds the word's prefix. Its zero value is closed.
type MentionMenu struct {
	word          string // includes prefix
	prefix        string
	menu          adapters.Menu
	menuWord      string // the word that menu was built for
	hasNavigated  bool   // the user moved the selection
	isTabPending  bool   // Tab was pressed before the completions for word arrived
	cancelRequest context.CancelFunc
}

// FormatMention returns the mention of name, quoted if name contains white space.
func FormatMention(prefix, name string) string {
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return prefix + `"` + name + `"`
	}
	return prefix + name
}

// Menu returns the entries to draw.
func (m *MentionMenu) Menu() adapters.Menu { return m.menu }

// BlocksInput reports whether later input must wait, because a Tab awaits its completion.
func (m *MentionMenu) BlocksInput() bool { return m.isTabPending }

// Sync requests completions if the word before the cursor has changed.
func (m *MentionMenu) Sync(ctx context.Context, env Env) Action {
	const maxWordBytes = 300
	before, bindings := env.Draft.Before(maxWordBytes), env.Catalog.Bindings()
	word := before[strings.LastIndexAny(before, " \t(")+1:]
	i := slices.IndexFunc(bindings, func(b sdk.Binding) bool { return b.Mention != "" && strings.HasPrefix(word, b.Mention) })
	if i < 0 || env.IsRecalling {
		word = ""
	}
	if word == m.word {
		return Action{}
	}
	if m.cancelRequest != nil {
		m.cancelRequest()
	}
	if word == "" {
		*m = MentionMenu{}
		return Action{}
	}
	ctx, m.cancelRequest = context.WithCancel(ctx)
	m.word, m.prefix, m.hasNavigated, m.isTabPending = word, bindings[i].Mention, false, false
	line := sdk.CommandLine{Name: bindings[i].Run.Name, Args: word[len(m.prefix):]}
	return Action{Cmd: requestCompletions(ctx, env, line, ResultMsg{isMention: true, input: word})}
}

// Update handles a [tea.KeyPressMsg], a [ClickMsg] or a [ResultMsg].
func (m *MentionMenu) Update(msg tea.Msg) Action {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.handleKey(msg.Keystroke())
	case ClickMsg:
		if i := widget.IndexOfAction(m.menu, msg.Action); i >= 0 {
			return m.insertMention(m.menu.Matches[i].ID)
		}
	case ResultMsg:
		if msg.isMention && msg.input == m.word {
			return m.setOptions(msg.options)
		}
	}
	return Action{}
}

// setOptions keeps the plugin's order, and uses the filter only to highlight the matching characters.
func (m *MentionMenu) setOptions(options []view.Option) Action {
	filtered := widget.FilterOptions(options, m.word[len(m.prefix):]).Matches
	m.menu, m.menuWord = adapters.Menu{}, m.word
	for i := range options {
		match := adapters.Match{Option: &options[i], Action: &view.Action{}}
		if j := slices.IndexFunc(filtered, func(other adapters.Match) bool { return other.Option == match.Option }); j >= 0 {
			match.Offsets = filtered[j].Offsets
		}
		m.menu.Matches = append(m.menu.Matches, match)
	}
	wasTabPending := m.isTabPending
	m.isTabPending = false
	if wasTabPending && len(options) > 0 {
		return m.insertMention(options[0].ID)
	}
	return Action{}
}

func (m *MentionMenu) handleKey(keystroke string) Action {
	if keystroke == "tab" && m.word != m.menuWord {
		m.isTabPending = true
		return Action{Handled: true}
	}
	if len(m.menu.Matches) == 0 {
		return Action{}
	}
	isComplete := slices.ContainsFunc(m.menu.Matches, func(match adapters.Match) bool { return m.prefix+match.ID == m.word })
	switch {
	case keystroke == "esc":
		m.menu = adapters.Menu{}
	case keystroke == "up", keystroke == "down":
		m.hasNavigated = widget.MoveSelection(&m.menu, keystroke)
	case keystroke == "tab", keystroke == "enter" && (m.hasNavigated || m.word == m.menuWord && !isComplete):
		return m.insertMention(m.menu.Matches[m.menu.Selected].ID)
	default:
		return Action{}
	}
	return Action{Handled: true}
}

// insertMention adds no space after a directory, so that completion continues inside it.
func (m *MentionMenu) insertMention(name string) Action {
	text := FormatMention(m.prefix, name)
	if !strings.HasSuffix(text, "/") || text == m.word {
		text += " "
	}
	m.menu = adapters.Menu{}
	return Action{Handled: true, Replace: &Replacement{ByteCount: len(m.word), Text: text}}
}
