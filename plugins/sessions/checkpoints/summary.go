package checkpoints

import (
	"context"
	"fmt"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/textdiff"
	"weft/plugins/internal/textutil"
)

const (
	panelKey  = "changes"
	panelRows = 8
)

// publishChanges updates the sidebar. The view is persisted, so it is set only if it differs.
func (t *tracker) publishChanges(state sdk.State) error {
	if t.ledger == nil {
		return nil
	}
	var currentView view.View
	for _, published := range state.Panels {
		if published.Plugin == pluginID && published.Key == panelKey {
			currentView = published.View
		}
	}
	if panel := t.renderSidebar(listChanges(t.ledger.entries)); panel.PlainText() != currentView.PlainText() {
		return t.session.SetPanel(panelKey, panel)
	}
	return nil
}

// renderSidebar lists the files that changed last.
func (t *tracker) renderSidebar(changed []change) view.View {
	if len(changed) == 0 {
		return view.View{}
	}
	var items []view.Item
	counts := map[[2]version]string{}
	for _, c := range slices.Backward(changed[max(0, len(changed)-panelRows):]) {
		item, key := t.renderItem(c), [2]version{c.Before, c.After}
		count, ok := t.lineCountCache[key]
		if !ok {
			count = t.formatLineCounts(c)
		}
		counts[key], item.Detail, item.Action = count, count, &view.Action{Command: "/diff " + item.Text}
		items = append(items, item)
	}
	t.lineCountCache = counts
	if omittedCount := len(changed) - len(items); omittedCount > 0 {
		items = append(items, view.Item{
			Text: fmt.Sprintf("and %d more", omittedCount), Role: view.RoleMuted, Action: &view.Action{Command: "/diff"},
		})
	}
	return view.View{Panel: &view.Panel{
		Title: "Changes", Note: textutil.FormatCount(len(changed), "file"), Body: renderList(items), Summary: "/diff shows them",
	}}
}

// readContents returns nil for a version whose content was not stored, which [isDisplayable] rejects.
func (t *tracker) readContents(c change) (before, after []byte) {
	before, _ = t.ledger.readContent(c.Before)
	after, _ = t.ledger.readContent(c.After)
	return before, after
}

func (t *tracker) formatLineCounts(c change) string {
	before, after := t.readContents(c)
	if !isDisplayable(c.Before, before) || !isDisplayable(c.After, after) {
		return ""
	}
	return textdiff.CompareTexts(string(before), string(after)).Summary()
}

func (p *Plugin) runDiff(_ context.Context, call sdk.CommandContext) (out sdk.CommandOutcome, err error) {
	t := p.getTracker(call.Session)
	err = t.withLedger(func(l *ledger, _ sdk.State) error {
		var items []view.Item
		diffs := t.newDiffBuilder()
		for _, c := range listChanges(l.entries) {
			if call.Args != "" && !paths.IsWithin(p.workspace.Abs(call.Args), c.Path) {
				continue
			}
			var before, after []byte
			if !diffs.isFull() {
				before, after = t.readContents(c)
			}
			diffs.addChange(c, before, after)
			items = append(items, t.renderItem(c))
		}
		heading := renderList(items)
		if len(items) == 0 && call.Args != "" {
			heading = view.NewText(view.RoleText, "This session has not changed "+call.Args+".")
		} else if len(items) == 0 {
			heading = view.NewText(view.RoleText, "This session has changed no file.")
		}
		out.View = renderStack(heading, diffs.renderView(), renderNotes(listGaps(l.entries)))
		return nil
	})
	return out, err
}
