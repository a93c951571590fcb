// Package dialog shows a session's first open question, such as a permission prompt,
// and converts input into its answer.
package dialog

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/tui/composer"
	"weft/tui/paste"
)

// Env is the state outside the dialog that determines its behavior.
type Env struct {
	SessionID         string
	Questions         []sdk.Question
	HasDraft          bool // the composer is not empty
	IsTurnRunning     bool
	IsTranscriptAtEnd bool
	Now               time.Time
}

// An Action is what the root model must do after [Model.Update].
type Action struct {
	Handled    bool        // the input must not be passed to another component
	Answer     *sdk.Answer // to send to the host
	CopyText   string      // to copy to the clipboard
	InsertText string      // to insert into the draft, before the unhandled key
}

// A Model is the state of the dialog. Its zero value is ready to use.
type Model struct {
	questionKey string // the session ID and the question ID
	delayStart  time.Time
	isFocused   bool        // Tab moved the focus here from a non-empty draft
	confirming  *sdk.Choice // the choice that awaits confirmation
	prompting   *sdk.Choice // the choice whose Prompt the user is answering in field
	field       composer.Editor
	isAnswered  bool

	listIndex  int      // the highlighted entry among the listed choices
	checkedIDs []string // the checked choices of a multi-select question

	body            []styled.Line
	bodyKey         bodyCacheKey
	scrollOffset    int
	visibleRowCount int
	showsDelay      bool
}

// syncQuestion returns the first open question, and resets the model if that has changed.
func (m *Model) syncQuestion(env Env) (question sdk.Question, isOpen bool) {
	if len(env.Questions) == 0 {
		*m = Model{}
		return question, false
	}
	question = env.Questions[0]
	if key := env.SessionID + question.ID; key != m.questionKey {
		*m = Model{questionKey: key, delayStart: env.Now}
	}
	return question, true
}

func (m *Model) hasFocus(env Env) bool { return m.isFocused || !env.HasDraft }

// RemainingDelay returns the rest of [sdk.DialogInputDelay]. It is not positive once that has elapsed.
func (m *Model) RemainingDelay(env Env) time.Duration {
	if len(env.Questions) == 0 || !m.hasFocus(env) {
		return 0
	}
	return sdk.DialogInputDelay - env.Now.Sub(m.delayStart)
}

// ShowsDelay reports whether the last [Model.Draw] showed the wait indicator, so that a repaint is due.
func (m *Model) ShowsDelay() bool { return m.showsDelay }

// ResetInputDelay restarts [sdk.DialogInputDelay] at now, and cancels an unconfirmed choice and the focus.
func (m *Model) ResetInputDelay(now time.Time) {
	m.delayStart, m.confirming, m.isFocused = now, nil, false
}

// tryAcceptKey reports whether a key may answer now. If not, the key restarts the delay.
func (m *Model) tryAcceptKey(env Env) bool {
	if m.hasFocus(env) && m.RemainingDelay(env) <= 0 {
		return true
	}
	m.ResetInputDelay(env.Now)
	return false
}

// Update handles a [tea.KeyPressMsg], a [tea.PasteMsg] or a [paste.Burst].
func (m *Model) Update(env Env, msg tea.Msg) Action {
	question, isOpen := m.syncQuestion(env)
	if !isOpen {
		return Action{}
	}
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.handleKey(env, question, msg)
	case tea.PasteMsg:
		if m.prompting != nil || question.Field != nil && (question.Field.Secret || m.hasFocus(env)) {
			m.field.Insert(strings.TrimSpace(msg.Content))
			return Action{Handled: true}
		}
		m.ResetInputDelay(env.Now)
	case paste.Burst:
		// A burst may be a paste, so its keys must not select a choice.
		if m.prompting == nil && question.Field == nil {
			m.ResetInputDelay(env.Now)
		}
	}
	return Action{}
}

func (m *Model) handleKey(env Env, question sdk.Question, key tea.KeyPressMsg) Action {
	keystroke := key.Keystroke()
	if m.isAnswered {
		return Action{}
	}
	if m.prompting != nil {
		return m.handlePromptKey(question, key)
	}
	if action := m.handleListKey(env, question, keystroke); action.Handled {
		return action
	}
	switch {
	case keystroke == "esc" && question.Dismiss != "" && m.confirming == nil && !env.IsTurnRunning:
		return m.submitAnswer(question, question.Dismiss, "")
	case keystroke == "tab" && env.HasDraft:
		m.isFocused = !m.isFocused
		return Action{Handled: true}
	case keystroke == "ctrl+o" && question.Link != "":
		return Action{Handled: true, CopyText: question.Link}
	case m.handleScrollKey(env, keystroke):
		return Action{Handled: true}
	case m.confirming != nil:
		return m.handleConfirmationKey(env, question, key)
	case key.Text == "" && question.Field == nil:
		if !m.hasFocus(env) {
			m.ResetInputDelay(env.Now) // the key edits the draft, for example Backspace
		}
		return Action{}
	case question.Field != nil && question.Field.Secret:
		// The delay does not apply, because a secret must never reach the draft.
	case !m.tryAcceptKey(env):
		return Action{}
	}
	if question.Field != nil && keystroke == "enter" {
		return m.submitAnswer(question, "", m.field.Text())
	}
	if action := m.handleChoiceKey(question, key); action.Handled || question.Field == nil {
		return action
	}
	return Action{Handled: m.field.Press(key)}
}

func (m *Model) handleConfirmationKey(env Env, question sdk.Question, key tea.KeyPressMsg) Action {
	choice := m.confirming
	m.confirming = nil
	switch {
	case key.Keystroke() == "enter":
		return m.submitAnswer(question, choice.ID, "")
	case key.Text != "": // choice.Key was the first letter of a message
		m.ResetInputDelay(env.Now)
		return Action{InsertText: choice.Key}
	}
	return Action{Handled: key.Keystroke() != "ctrl+c"}
}

func (m *Model) handleChoiceKey(question sdk.Question, key tea.KeyPressMsg) Action {
	for _, choice := range question.Choices {
		switch {
		case !m.field.Empty() || !strings.EqualFold(choice.Key, key.Text) && choice.Key != key.Keystroke():
			continue
		case choice.Listed && question.MultiSelect:
			m.toggleChoice(choice.ID)
		case choice.Prompt != "":
			m.prompting = &choice
		case choice.Confirm != "":
			m.confirming = &choice
		default:
			return m.submitAnswer(question, choice.ID, "")
		}
		return Action{Handled: true}
	}
	return Action{Handled: m.isFocused && question.Field == nil}
}

func (m *Model) handlePromptKey(question sdk.Question, key tea.KeyPressMsg) Action {
	switch key.Keystroke() {
	case "enter":
		return m.submitAnswer(question, m.prompting.ID, strings.TrimSpace(m.field.Text()))
	case "esc", "ctrl+c":
		m.prompting, m.field = nil, composer.Editor{}
		return Action{Handled: true}
	}
	return Action{Handled: m.field.Press(key)}
}

// listedChoices returns the choices that have a row each, instead of a key hint.
func listedChoices(question sdk.Question) []sdk.Choice {
	return slices.DeleteFunc(slices.Clone(question.Choices), func(choice sdk.Choice) bool { return !choice.Listed })
}

func (m *Model) handleListKey(env Env, question sdk.Question, keystroke string) Action {
	choices := listedChoices(question)
	isListKey := slices.Contains([]string{"up", "down", "space", "enter"}, keystroke)
	if len(choices) == 0 || !isListKey || !m.tryAcceptKey(env) {
		return Action{}
	}
	switch {
	case keystroke == "up":
		m.listIndex = (m.listIndex + len(choices) - 1) % len(choices)
	case keystroke == "down":
		m.listIndex = (m.listIndex + 1) % len(choices)
	case keystroke == "enter" && len(m.checkedIDs) > 0:
		return m.submitAnswer(question, "", "")
	case keystroke == "enter":
		return m.submitAnswer(question, choices[m.listIndex].ID, "")
	case question.MultiSelect:
		m.toggleChoice(choices[m.listIndex].ID)
	}
	return Action{Handled: true}
}

func (m *Model) toggleChoice(id string) {
	if i := slices.Index(m.checkedIDs, id); i >= 0 {
		m.checkedIDs = slices.Delete(m.checkedIDs, i, i+1)
	} else {
		m.checkedIDs = append(m.checkedIDs, id)
	}
}

func (m *Model) submitAnswer(question sdk.Question, choiceID, text string) Action {
	m.isAnswered = true
	answer := sdk.Answer{Question: question.ID, Choice: choiceID, Selected: m.checkedIDs, Text: text}
	return Action{Handled: true, Answer: &answer}
}

func (m *Model) handleScrollKey(env Env, keystroke string) (handled bool) {
	switch keystroke {
	case "up":
		return m.hasFocus(env) && m.Scroll(-1)
	case "down":
		return m.hasFocus(env) && m.Scroll(1)
	case "pgup":
		return m.scrollOffset > 0 && m.Scroll(1-m.visibleRowCount)
	case "pgdown":
		return env.IsTranscriptAtEnd && m.Scroll(m.visibleRowCount-1)
	}
	return false
}

// Scroll scrolls the body down by rows, and reports whether the body is taller than its viewport.
func (m *Model) Scroll(rows int) (isScrollable bool) {
	m.scrollOffset = max(0, min(m.scrollOffset+rows, len(m.body)-m.visibleRowCount))
	return len(m.body) > m.visibleRowCount
}
