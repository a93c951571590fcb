package widget

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"weft/adapters"
	"weft/kernel/sdk/view"
)

// MoveSelection applies keystroke to the selection of menu, and reports whether it is a navigation key.
func MoveSelection(menu *adapters.Menu, keystroke string) bool {
	const pageSize = 10
	lastIndex := len(menu.Matches) - 1
	switch keystroke {
	case "up", "ctrl+p":
		menu.Selected--
		if menu.Selected < 0 {
			menu.Selected = lastIndex
		}
	case "down", "ctrl+n":
		menu.Selected++
		if menu.Selected > lastIndex {
			menu.Selected = 0
		}
	case "pgup":
		menu.Selected -= pageSize
	case "pgdown":
		menu.Selected += pageSize
	default:
		return false
	}
	menu.Selected = max(0, min(menu.Selected, lastIndex))
	return true
}

// IndexOfAction returns the index of the match in menu whose row triggers action, or -1.
func IndexOfAction(menu adapters.Menu, action *view.Action) int {
	return slices.IndexFunc(menu.Matches, func(match adapters.Match) bool { return match.Action == action })
}

// optionTexts implements [fuzzy.Source].
type optionTexts []view.Option

func (o optionTexts) Len() int { return len(o) }

func (o optionTexts) String(i int) string { return o[i].Text }

// FilterOptions returns the options that match query, in this order: exact matches, prefix
// matches in their original order, fuzzy matches, and options whose Detail contains query.
func FilterOptions(options []view.Option, query string) adapters.Menu {
	const exactScore, prefixScore = 1 << 30, 1 << 29
	query = strings.ToLower(strings.TrimSpace(query))
	matches := fuzzy.FindFromNoSort(query, optionTexts(options))
	for i, match := range matches {
		text, prefix := strings.TrimPrefix(strings.ToLower(match.Str), "/"), strings.TrimPrefix(query, "/")
		switch {
		case text == prefix:
			matches[i].Score = exactScore
		case strings.HasPrefix(text, prefix):
			matches[i].Score = prefixScore
		}
	}
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int { return cmp.Compare(b.Score, a.Score) })

	var menu adapters.Menu
	actions, isAdded := make([]view.Action, len(options)), make([]bool, len(options))
	addMatch := func(i int, offsets []int) {
		isAdded[i] = true
		menu.Matches = append(menu.Matches, adapters.Match{Option: &options[i], Offsets: offsets, Action: &actions[i]})
	}
	for _, match := range matches {
		addMatch(match.Index, match.MatchedIndexes)
	}
	for i, option := range options {
		if !isAdded[i] && strings.Contains(strings.ToLower(option.Detail), query) {
			addMatch(i, nil)
		}
	}
	return menu
}
