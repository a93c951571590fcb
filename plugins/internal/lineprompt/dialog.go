// Package lineprompt prints questions as lines of text and reads the answers from a terminal or a pipe.
package lineprompt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A Dialog is a question and the state of its incomplete answer.
type Dialog struct {
	sdk.Question
	Selected    *sdk.Choice // the choice that still needs a confirmation or text
	selectedIDs []string
}

// NewDialog returns a dialog for q, and assigns a number to each choice that has no printable key.
func NewDialog(q sdk.Question) *Dialog {
	q.Choices = slices.Clone(q.Choices)
	d := &Dialog{Question: q}
	for i := range d.Choices {
		for n := i + 1; strings.TrimSpace(d.Choices[i].Key) == ""; n++ {
			if key := strconv.Itoa(n); d.findChoice(key) == nil {
				d.Choices[i].Key = key
			}
		}
	}
	return d
}

// IsSecret reports whether the answer must not be shown.
func (d *Dialog) IsSecret() bool { return d.Field != nil && d.Field.Secret }

// Print passes weft's own text to printLine, and the question's multi-line content to printBlock.
func (d *Dialog) Print(printLine, printBlock func(string)) {
	heading := "Question"
	if d.From != "" {
		heading += " from " + d.From
	}
	title, _, _ := strings.Cut(d.Title, "\n")
	printLine(view.EscapeControls(heading + ": " + title))
	if title != d.Title && d.Body.IsZero() {
		printBlock(view.EscapeControls(d.Title))
	}
	printBlock(view.EscapeControls(d.Body.PlainText()))
	if d.Reason != "" {
		printLine("Why: " + view.EscapeControls(d.Reason))
	}
	for _, choice := range d.Choices {
		printLine(view.EscapeControls(choice.Key + ": " + strings.TrimSuffix(choice.Label+". "+choice.Detail, ". ")))
	}
}

// Prompt returns the prompt for the next line of input.
func (d *Dialog) Prompt() string {
	var keys []string
	for _, choice := range d.Choices {
		keys = append(keys, choice.Key)
	}
	var prompt string
	switch keyList := strings.Join(keys, ", "); {
	case d.Selected != nil && d.Selected.Prompt != "":
		prompt = d.Selected.Prompt
	case d.Selected != nil:
		prompt = d.Selected.Confirm + " (y or n)"
	case d.IsSecret():
		prompt = cmp.Or(d.Field.Label, "Answer") + " (hidden)"
	case d.Field != nil:
		prompt = strings.TrimSuffix(cmp.Or(d.Field.Label, "Answer")+", or "+keyList, ", or ")
	case d.MultiSelect:
		prompt = "Answer with one or more of " + keyList
	default:
		prompt = "Answer with one of " + keyList
	}
	return view.EscapeControls(prompt) + ": "
}

func (d *Dialog) findChoice(word string) *sdk.Choice {
	for i, choice := range d.Choices {
		if word != "" && strings.EqualFold(choice.Key, word) {
			return &d.Choices[i]
		}
	}
	return nil
}

// normalizeYesNo lowercases word, and abbreviates "yes" and "no" to their first letter.
func normalizeYesNo(word string) string {
	word = strings.ToLower(word)
	if word == "yes" || word == "no" {
		return word[:1]
	}
	return word
}

// HandleLine processes one line of input. It returns the answer if that is now complete, and whether line was valid.
func (d *Dialog) HandleLine(line string) (answer *sdk.Answer, isValid bool) {
	line, chosen := strings.TrimSpace(line), d.Selected
	d.Selected = nil
	switch {
	case chosen != nil && chosen.Prompt != "":
		return d.newAnswer(chosen.ID, line), true
	case chosen != nil && normalizeYesNo(line) == "y":
		return d.newAnswer(chosen.ID, ""), true
	case chosen != nil:
		return nil, true
	case d.Field != nil && d.findChoice(line) == nil:
		return d.newAnswer("", line), true
	}
	chosen, isValid = d.parseChoices(line)
	if !isValid {
		return nil, false
	}
	switch {
	case chosen == nil:
		return d.newAnswer("", ""), true
	case chosen.Prompt != "" || chosen.Confirm != "":
		d.Selected = chosen
		return nil, true
	}
	return d.newAnswer(chosen.ID, ""), true
}

// parseChoices accepts any number of multi-select choices, which it stores in selectedIDs, and at most one other
// choice, which it returns.
func (d *Dialog) parseChoices(line string) (chosen *sdk.Choice, ok bool) {
	d.selectedIDs = nil
	words := strings.Fields(strings.ReplaceAll(line, ",", " "))
	for _, word := range words {
		switch choice := d.findChoice(normalizeYesNo(word)); {
		case choice != nil && choice.Listed && d.MultiSelect:
			if !slices.Contains(d.selectedIDs, choice.ID) {
				d.selectedIDs = append(d.selectedIDs, choice.ID)
			}
		case choice == nil || chosen != nil:
			d.selectedIDs = nil
			return nil, false
		default:
			chosen = choice
		}
	}
	return chosen, len(words) > 0
}

func (d *Dialog) newAnswer(choice, text string) *sdk.Answer {
	return &sdk.Answer{Question: d.ID, Choice: choice, Selected: d.selectedIDs, Text: text}
}
