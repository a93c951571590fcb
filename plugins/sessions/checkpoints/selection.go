package checkpoints

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"weft/kernel/sdk"
)

// selectionPageSize is the number of digit keys.
const selectionPageSize = 9

// findParents returns the set of all ancestors of the paths in changes.
func findParents(changes []change) map[string]bool {
	parents := map[string]bool{}
	for _, c := range changes {
		for dir := filepath.Dir(c.Path); !parents[dir]; dir = filepath.Dir(dir) {
			parents[dir] = true
		}
	}
	return parents
}

// splitImplied separates the directories that are only created or removed along
// with their contents. Lists and counts omit those directories.
func splitImplied(changes []change) (listed, implied []change) {
	parents := findParents(changes)
	for _, c := range changes {
		kinds := [2]fileKind{c.Before.Kind, c.After.Kind}
		if parents[c.Path] && (kinds == [2]fileKind{kindAbsent, kindDirectory} ||
			kinds == [2]fileKind{kindDirectory, kindAbsent}) {
			implied = append(implied, c)
		} else {
			listed = append(listed, c)
		}
	}
	return listed, implied
}

// listChanges returns the net changes of entries, without the implied directories.
func listChanges(entries []*entry) []change {
	listed, _ := splitImplied(mergeChanges(entries))
	return listed
}

// A selection is the steps of a plan, and which of them the user has excluded.
type selection struct {
	listed, implied []change
	excluded        map[string]bool
}

// newSelection excludes the steps that have an Ambiguity.
func newSelection(steps []change) selection {
	s := selection{excluded: map[string]bool{}}
	s.listed, s.implied = splitImplied(steps)
	for _, step := range s.listed {
		s.excluded[step.Path] = step.Ambiguity != ""
	}
	return s
}

// partitionChanges returns the steps to perform, and the paths that remain to be undone.
func (s selection) partitionChanges() (included []change, remaining []string) {
	var excluded []change
	for _, step := range s.listed {
		if s.excluded[step.Path] {
			excluded, remaining = append(excluded, step), append(remaining, step.Path)
		} else {
			included = append(included, step)
		}
	}
	includedParents, excludedParents := findParents(included), findParents(excluded)
	for _, step := range s.implied {
		switch {
		case includedParents[step.Path] && (step.After.Kind == kindDirectory || !excludedParents[step.Path]):
			included = append(included, step)
		default:
			remaining = append(remaining, step.Path)
		}
	}
	for i := range included {
		included[i].Ambiguity = ""
	}
	return included, remaining
}

// editSelection asks which files to toggle, one page at a time.
func (t *tracker) editSelection(ctx context.Context, s selection) error {
	pages := slices.Collect(slices.Chunk(s.listed, selectionPageSize))
	for pageIndex := 0; ; pageIndex = (pageIndex + 1) % len(pages) {
		form := sdk.Form{Title: "Select the files to include or exclude", MultiSelect: true, Dismiss: choiceBack}
		for i, step := range pages[pageIndex] {
			detail := "included; select to exclude"
			if s.excluded[step.Path] {
				detail = "excluded; select to include"
			}
			key := strconv.Itoa(i + 1)
			form.Choices = append(form.Choices, sdk.Choice{
				ID: key, Key: key, Label: t.workspace.DisplayPath(step.Path), Detail: detail, Listed: true,
			})
		}
		if len(pages) > 1 {
			form.Choices = append(form.Choices, sdk.Choice{
				ID: choiceNextPage, Key: "m", Label: fmt.Sprintf("more (page %d of %d)", pageIndex+1, len(pages)),
			})
		}
		form.Choices = append(form.Choices, sdk.Choice{ID: choiceBack, Key: "b", Label: "back to the preview"})
		answer, err := t.session.Ask(ctx, form)
		if err != nil {
			return err
		}
		for i, step := range pages[pageIndex] {
			if id := strconv.Itoa(i + 1); answer.Choice == id || slices.Contains(answer.Selected, id) {
				s.excluded[step.Path] = !s.excluded[step.Path]
			}
		}
		if answer.Choice != choiceNextPage {
			return nil
		}
	}
}
