package checkpoints

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textdiff"
	"weft/plugins/internal/textutil"
)

const (
	maxListedFiles = 100
	// A preview is stored with its diff, so the diff's size is limited.
	maxTotalDiffBytes = 256 << 10
	maxFileDiffBytes  = 64 << 10
	maxDiffedBytes    = 2 << 20
)

// renderItem labels c with git's status letter.
func (t *tracker) renderItem(c change) view.Item {
	item := view.Item{Mark: "M", Text: t.workspace.DisplayPath(c.Path)}
	if c.Before.Kind == kindDirectory || c.After.Kind == kindDirectory {
		item.Detail = "directory"
	}
	switch {
	case c.Before.Kind == kindAbsent:
		item.Mark, item.Role = "A", view.RoleDiffAdded
	case c.After.Kind == kindAbsent:
		item.Mark, item.Role = "D", view.RoleDiffRemoved
	case c.Before.Kind == c.After.Kind && c.Before.Mode != c.After.Mode:
		item.Detail = fmt.Sprintf("mode %o → %o", c.Before.Mode.Perm(), c.After.Mode.Perm())
	}
	return item
}

func renderList(items []view.Item) view.View {
	if len(items) == 0 {
		return view.View{}
	}
	if omittedCount := len(items) - maxListedFiles; omittedCount > 0 {
		items = append(items[:maxListedFiles:maxListedFiles], view.Item{
			Text: fmt.Sprintf("and %d more", omittedCount), Role: view.RoleMuted,
		})
	}
	return view.View{List: &view.List{Items: items}}
}

func renderNotes(lines []string) view.View {
	if len(lines) == 0 {
		return view.View{}
	}
	return view.NewText(view.RoleMuted, strings.Join(lines, "\n"))
}

// renderStack omits empty views.
func renderStack(views ...view.View) view.View {
	views = slices.DeleteFunc(views, view.View.IsZero)
	if len(views) == 0 {
		return view.View{}
	}
	return view.View{Stack: &view.Stack{Children: views, Gap: true}}
}

// diffBuilder collects the diffs of several files within one size limit.
type diffBuilder struct {
	workspace    sdk.Workspace
	views        []view.View
	totalBytes   int
	omittedCount int
}

func (t *tracker) newDiffBuilder() *diffBuilder { return &diffBuilder{workspace: t.workspace} }

func (d *diffBuilder) isFull() bool {
	return d.totalBytes >= maxTotalDiffBytes || len(d.views) >= maxListedFiles
}

func (d *diffBuilder) addChange(c change, before, after []byte) {
	name := d.workspace.DisplayPath(c.Path)
	switch {
	case d.isFull():
		d.omittedCount++
	case !isDisplayable(c.Before, before) || !isDisplayable(c.After, after):
		d.views = append(d.views, view.NewText(view.RoleMuted, name+": binary, or too large to show"))
	case !bytes.Equal(before, after):
		v, err := textdiff.CompareTexts(string(before), string(after)).View(name, string(before), maxFileDiffBytes)
		if err != nil {
			v = view.NewText(view.RoleWarning, name+": "+err.Error())
		}
		d.views = append(d.views, view.NewStack(view.NewText(view.RoleAccent, name), v))
		d.totalBytes += len(v.PlainText())
	}
}

func (d *diffBuilder) renderView() view.View {
	if d.omittedCount > 0 {
		return renderStack(append(d.views,
			view.NewText(view.RoleWarning, textutil.FormatCount(d.omittedCount, "more file")+" not shown"))...)
	}
	return renderStack(d.views...)
}

// isDisplayable reports whether data is the content of v, and is text that can be diffed.
func isDisplayable(v version, data []byte) bool {
	return v.Kind == kindAbsent || v.Kind == kindDirectory ||
		len(data) <= maxDiffedBytes && computeHash(data) == v.Hash && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}
