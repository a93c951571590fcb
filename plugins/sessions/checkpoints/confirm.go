package checkpoints

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

const (
	choiceYes      = "yes"
	choiceAll      = "all"
	choiceNo       = "no"
	choiceSelect   = "select"
	choiceNextPage = "next"
	choiceBack     = "back"
)

// confirmRestore previews plan, and performs it if the user confirms.
func (t *tracker) confirmRestore(ctx context.Context, plan restorePlan) (sdk.CommandOutcome, error) {
	if len(plan.steps) == 0 && plan.record.RewindSeq == nil {
		return t.skipRestore(plan)
	}
	selected := newSelection(plan.steps)
	choice, err := t.askUntilDecided(ctx, plan, selected)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if choice != choiceYes && choice != choiceAll {
		return sdk.CommandOutcome{Message: "Nothing was changed."}, nil
	}
	for _, step := range selected.listed {
		if choice == choiceAll && step.Ambiguity != "" {
			selected.excluded[step.Path] = false
		}
	}
	chosen, remaining := selected.partitionChanges()
	// Files that are skipped twice are not offered again, unless this undo has restored others.
	if !plan.wasOffered || len(chosen) > 0 {
		plan.record.SkippedPaths = append(plan.record.SkippedPaths, remaining...)
	}
	applied, err := t.performRestore(plan.record, chosen)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{Record: t.buildRecord(plan, selected, applied)}, nil
}

// askUntilDecided shows the preview again after each edit of selected, and returns the final choice.
func (t *tracker) askUntilDecided(ctx context.Context, plan restorePlan, selected selection) (string, error) {
	for {
		answer, err := t.session.Ask(ctx, t.buildForm(plan, selected))
		if err != nil || answer.Choice != choiceSelect || len(selected.listed) == 0 {
			return answer.Choice, err
		}
		if err := t.editSelection(ctx, selected); err != nil {
			return "", err
		}
	}
}

// skipRestore marks plan, which would change no file, as done, so that the next undo reaches an earlier
// turn.
func (t *tracker) skipRestore(plan restorePlan) (sdk.CommandOutcome, error) {
	outcome := sdk.CommandOutcome{
		View: renderStack(view.NewText(view.RoleText, "There is no file to restore."), renderList(plan.unrestorable),
			renderNotes(plan.gaps)),
	}
	if len(plan.record.Undoes) == 0 && plan.record.Redoes == 0 {
		return outcome, nil
	}
	_, err := t.performRestore(plan.record, nil)
	return outcome, err
}

func (t *tracker) buildForm(plan restorePlan, selected selection) sdk.Form {
	var ambiguous, excluded, included []view.Item
	for _, step := range selected.listed {
		item := t.renderItem(step)
		switch {
		case !selected.excluded[step.Path]:
			item.Detail = cmp.Or(step.Ambiguity, item.Detail)
			included = append(included, item)
		case step.Ambiguity == "":
			item.Mark, item.Detail, item.Role = "-", "excluded", view.RoleMuted
			excluded = append(excluded, item)
		default:
			item.Mark, item.Detail, item.Role = "!", step.Ambiguity, view.RoleWarning
			ambiguous = append(ambiguous, item)
		}
	}
	form := sdk.Form{
		Title: plan.question, Reason: plan.explanation,
		Body: renderStack(renderList(slices.Concat(ambiguous, plan.unrestorable, excluded, included)),
			renderNotes(plan.gaps), plan.diffView),
		Choices: []sdk.Choice{{ID: choiceYes, Key: "y", Label: "yes", Kind: sdk.ChoiceAllow},
			{ID: choiceNo, Key: "n", Label: "no", Kind: sdk.ChoiceDeny}},
	}
	if len(ambiguous) > 0 {
		form.Choices[0].Label = "yes, but skip those marked !"
		form.Choices = slices.Insert(form.Choices, 1, sdk.Choice{
			ID: choiceAll, Key: "o", Label: "overwrite them too",
			Confirm: fmt.Sprintf("Overwrite %s marked !?", textutil.FormatCount(len(ambiguous), "file")),
		})
	}
	if len(selected.listed) > 1 {
		form.Choices = append(form.Choices, sdk.Choice{ID: choiceSelect, Key: "f", Label: "choose files"})
	}
	return form
}

// buildRecord describes the completed restore for the user and for the model.
func (t *tracker) buildRecord(plan restorePlan, selected selection, applied []change) *sdk.Record {
	applied, _ = splitImplied(applied)
	var restored, skipped []view.Item
	wasRestored := map[string]bool{}
	for _, c := range applied {
		wasRestored[c.Path], restored = true, append(restored, t.renderItem(c))
	}
	for _, step := range selected.listed {
		if !wasRestored[step.Path] {
			skipped = append(skipped, view.Item{
				Mark: "!", Text: t.workspace.DisplayPath(step.Path), Detail: "skipped", Role: view.RoleWarning,
			})
		}
	}
	record := &sdk.Record{Title: plan.title, Display: renderList(slices.Concat(skipped, plan.unrestorable, restored))}
	if len(plan.steps) > 0 {
		record.Summary = textutil.FormatCount(len(applied), "file") + " restored"
	}
	// Files that were rewound with the conversation match the model's history.
	if plan.record.RewindSeq == nil && len(applied) > 0 {
		record.Text = t.describeForModel(applied)
	}
	return record
}

func (t *tracker) describeForModel(applied []change) string {
	return "The user put these files back to another version: " + t.formatPaths(applied) + ". Read them again before you rely on them."
}

func (t *tracker) formatPaths(changes []change) string {
	var names []string
	for _, c := range changes[:min(len(changes), maxListedFiles)] {
		name := t.workspace.DisplayPath(c.Path)
		if c.After.Kind == kindAbsent {
			name += " (deleted)"
		}
		names = append(names, name)
	}
	if omittedCount := len(changes) - len(names); omittedCount > 0 {
		names = append(names, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(names, ", ")
}
