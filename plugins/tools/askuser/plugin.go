// Package askuser provides the tool with which the model asks the user multiple-choice questions.
package askuser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const description = `Asks the user to choose, when the answer changes what you do and you cannot find it out yourself. ` +
	`Put the option that you recommend first. The user can always write another answer, so offer no "other".`

const schema = `{
	"type": "object",
	"properties": {
		"questions": {"type": "array", "minItems": 1, "maxItems": 4, "items": {
			"type": "object",
			"properties": {
				"question": {"type": "string"},
				"header": {"type": "string", "description": "Its topic, in a word or two"},
				"multiSelect": {"type": "boolean"},
				"options": {"type": "array", "minItems": 2, "maxItems": 9, "items": {
					"type": "object",
					"properties": {"label": {"type": "string"}, "description": {"type": "string"}},
					"required": ["label"]
				}}
			},
			"required": ["question", "options"]
		}}
	},
	"required": ["questions"]
}`

const (
	choiceOther = "other"
	choiceSkip  = "skip"
)

type input struct {
	Questions []question `json:"questions"`
}

type question struct {
	Question    string `json:"question"`
	Header      string `json:"header"`
	MultiSelect bool   `json:"multiSelect"`
	Options     []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
		Preview     string `json:"preview"`
	} `json:"options"`
}

// Plugin provides the tool AskUserQuestion.
type Plugin struct{}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       "weft.ask",
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "Let the model ask multiple-choice questions",
		Provides: []string{"tool:AskUserQuestion"},
	}
}

// Register implements [sdk.Plugin].
func (*Plugin) Register(r *sdk.Registrar) error {
	r.Tool(sdk.TypedTool[input]{
		Spec: sdk.ToolSpec{Name: "AskUserQuestion", Description: description, Schema: []byte(schema)},
		Inspect: func(sdk.Call, input) (sdk.Inspection, error) {
			return sdk.Inspection{Traits: sdk.Traits{Trusted: true, SessionOnly: true, Interruptible: true}}, nil
		},
		Call: askQuestions,
	}.Tool())
	return nil
}

func askQuestions(ctx context.Context, call sdk.Call, in input) (sdk.ToolResult, error) {
	var answerTexts []string
	var answerViews []view.View
	for i, q := range in.Questions {
		form := q.buildForm()
		form.CallID = call.ID
		if len(in.Questions) > 1 {
			form.Title += fmt.Sprintf(" %d/%d", i+1, len(in.Questions))
		}
		answer, err := call.Session.Ask(ctx, form)
		if errors.Is(err, sdk.ErrNonInteractive) {
			return sdk.ToolResult{}, sdk.WithHint(err, "Choose what seems best, and say what you assumed.")
		}
		if err != nil {
			return sdk.ToolResult{}, err
		}
		text := q.formatAnswer(answer)
		answerTexts = append(answerTexts, q.Question+"\nThe user's answer: "+text)
		answerViews = append(answerViews, view.NewText(view.RoleMuted, q.Question), view.NewText(view.RoleText, "→ "+text))
	}
	return sdk.ToolResult{Text: strings.Join(answerTexts, "\n\n"), Display: view.NewStack(answerViews...)}, nil
}

func (q question) buildForm() sdk.Form {
	form := sdk.Form{Title: "Question", MultiSelect: q.MultiSelect}
	if q.Header != "" {
		form.Title = q.Header
	}
	body := []view.View{{Markdown: &view.Markdown{Source: q.Question}}}
	for i, option := range q.Options {
		key := strconv.Itoa(i + 1)
		form.Choices = append(
			form.Choices,
			sdk.Choice{ID: key, Key: key, Label: option.Label, Detail: option.Description, Listed: true},
		)
		if option.Preview != "" {
			body = append(
				body,
				view.View{Panel: &view.Panel{Title: option.Label, Body: view.View{Code: &view.Code{Source: option.Preview}}}},
			)
		}
	}
	form.Body = view.View{Stack: &view.Stack{Gap: true, Children: body}}
	form.Choices = append(
		form.Choices,
		sdk.Choice{
			ID:     choiceOther,
			Key:    "o",
			Label:  "another answer",
			Prompt: "Your answer",
		},
		sdk.Choice{ID: choiceSkip, Key: "s", Label: "skip", Kind: sdk.ChoiceDeny},
	)
	return form
}

func (q question) formatAnswer(answer sdk.Answer) string {
	var parts []string
	for i, option := range q.Options {
		if key := strconv.Itoa(i + 1); answer.Choice == key || slices.Contains(answer.Selected, key) {
			parts = append(parts, option.Label)
		}
	}
	if answer.Text != "" {
		parts = append(parts, answer.Text)
	}
	if len(parts) == 0 {
		return "(none)"
	}
	return strings.Join(parts, "; ")
}
