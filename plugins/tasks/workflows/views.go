package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

const (
	maxLiveSteps    = 8
	maxStatusSteps  = 200
	maxSummaryRunes = 100
)

func formatSlashCommand(words ...string) string {
	return "/" + commandName + " " + strings.Join(words, " ")
}

func formatSignature(t sdk.TemplateInfo) string {
	parts := []string{t.Name}
	for _, in := range t.Inputs {
		part := in.Name + "=" + strings.ToUpper(string(in.Type))
		if in.Optional {
			part = "[" + part + "]"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func templatesView(all []sdk.TemplateInfo) view.View {
	var parts []view.View
	for _, t := range all {
		if t.Error != nil {
			parts = append(
				parts, view.NewText(view.RoleAccent, t.Name),
				view.NewText(view.RoleWarning, "  "+strings.TrimSuffix(t.Error.Message+"; "+t.Error.Hint, "; ")),
			)
			continue
		}
		parts = append(
			parts, view.NewText(view.RoleAccent, formatSignature(t)),
			view.NewText(view.RoleMuted, "  "+strings.TrimSpace(t.Summary+" ("+t.Origin+")")),
		)
	}
	return view.NewStack(parts...)
}

// appendCost appends the cost of run to text, unless it rounds to $0.00.
func appendCost(text string, run sdk.Run) string {
	if run.Cost < 0.005 {
		return text
	}
	return fmt.Sprintf("%s · $%.2f", text, run.Cost)
}

func formatHeadline(run sdk.Run) string {
	return appendCost(fmt.Sprintf("%s  %s  %s", run.ID, run.Template, run.State), run)
}

func runsView(runs []sdk.Run) view.View {
	if len(runs) == 0 {
		return view.NewText(view.RoleMuted, "This project has no runs yet.")
	}
	list := &view.List{}
	for _, run := range runs {
		list.Items = append(
			list.Items,
			view.Item{
				Text: formatHeadline(run), Detail: run.Created.Local().Format("2006-01-02 15:04"),
				Action: &view.Action{Command: formatSlashCommand("status", run.ID)},
			},
		)
	}
	return view.View{List: list}
}

// stepsView shows at most limit steps. It omits the earliest finished steps first.
func stepsView(run sdk.Run, limit int) view.View {
	extra := len(run.Steps) - limit
	run.Steps = slices.DeleteFunc(slices.Clone(run.Steps), func(s sdk.Step) bool {
		if extra > 0 && (s.State == sdk.RunDone || s.State == sdk.RunSkipped) {
			extra--
			return true
		}
		return false
	})
	run.Steps = run.Steps[:min(len(run.Steps), limit)]
	steps := newStepList(run.Steps)
	for i, s := range run.Steps {
		item := &steps.List.Items[i]
		item.Text, item.Detail = textutil.OneLine(s.Title, maxSummaryRunes), textutil.OneLine(s.Summary, maxSummaryRunes)
		if s.Session != "" {
			item.Action = &view.Action{Command: formatSlashCommand("open", run.ID, s.Path)}
		}
	}
	return steps
}

// newStepList returns a list with one item for each step, marked by its state.
func newStepList(steps []sdk.Step) view.View {
	list := &view.List{}
	for _, step := range steps {
		mark, role := "○", view.RoleMuted
		switch step.State {
		case sdk.RunRunning:
			mark, role = "◐", view.RoleAccent
		case sdk.RunDone:
			mark = "✓"
		case sdk.RunSkipped:
			mark = "–"
		case sdk.RunFailed, sdk.RunInterrupted, sdk.RunCanceled:
			mark, role = "✗", view.RoleError
		}
		list.Items = append(list.Items, view.Item{Mark: strings.Repeat("  ", step.Depth) + mark, Role: role})
	}
	return view.View{List: list}
}

func liveView(run sdk.Run) view.View {
	return view.View{Panel: &view.Panel{Title: appendCost("workflow "+run.Template, run), Body: stepsView(run, maxLiveSteps)}}
}

// describeOutcome returns the result of run, or its error, as text and as a view.
func describeOutcome(run sdk.Run, command string) (text string, display view.View) {
	if err := getRunError(run, command); err != nil {
		text = sdk.ErrorResult(err).Text
		return text, view.NewText(view.RoleError, text)
	}
	text = cmp.Or(strings.TrimSpace(run.Result), "It is "+string(run.State)+".")
	return text, view.View{Markdown: &view.Markdown{Source: text}}
}

func runView(run sdk.Run, command string) view.View {
	_, outcome := describeOutcome(run, command)
	return view.NewStack(view.NewText(view.RoleAccent, formatHeadline(run)), stepsView(run, maxStatusSteps), outcome)
}

func newRecord(run sdk.Run) *sdk.Record {
	text, outcome := describeOutcome(run, "/"+commandName)
	if len(text) > sdk.MaxResultBytes {
		text = strings.ToValidUTF8(text[:sdk.MaxResultBytes], "") + "\n\n… weft workflow status " + run.ID + " has the rest."
		outcome = view.NewText(view.RoleText, text)
	}
	return &sdk.Record{
		Title: "workflow " + run.Template, Summary: appendCost(string(run.State), run), IsError: run.State != sdk.RunDone,
		Display: view.NewStack(
			outcome,
			view.View{
				Actions: &view.Actions{
					Items: []view.Action{{Label: "show its steps", Command: formatSlashCommand("status", run.ID)}},
				},
			},
		),
		Text: fmt.Sprintf(
			"The user ran the workflow %s (%s). Its steps may have changed files.\n\n%s", run.Template, run.State, text,
		),
	}
}
