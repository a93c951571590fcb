package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// PlainText returns the view as unstyled text, for clients that cannot render views.
func (v View) PlainText() string {
	switch {
	case v.Text != nil:
		return v.Text.Text
	case v.Markdown != nil:
		return v.Markdown.Source
	case v.Code != nil:
		return strings.TrimSuffix(v.Code.Source, "\n")
	case v.Diff != nil:
		return v.Diff.formatPlain()
	case v.List != nil:
		return formatLines(v.List.Items, Item.formatPlain)
	case v.Table != nil:
		return formatLines(append([][]string{v.Table.Header}, v.Table.Rows...), func(row []string) string {
			return strings.Join(row, "\t")
		})
	case v.KeyValue != nil:
		return formatLines(v.KeyValue.Pairs, func(p Pair) string { return p.Key + ": " + p.Value })
	case v.Tree != nil:
		return formatLines(v.Tree.Nodes, Node.formatPlain)
	case v.Progress != nil:
		return joinNonEmpty(" ", v.Progress.Label, v.Progress.Count())
	case v.Badge != nil:
		return "[" + v.Badge.Text + "]"
	case v.Panel != nil:
		return joinNonEmpty("\n", joinNonEmpty(" ", v.Panel.Title, v.Panel.Note), v.Panel.Body.PlainText())
	case v.Actions != nil:
		return formatLines(v.Actions.Items, func(a Action) string {
			return joinNonEmpty(": ", a.Label, cmp.Or(a.Command, a.Key))
		})
	case v.Input != nil:
		return joinNonEmpty(": ", v.Input.Label, cmp.Or(v.Input.Value, v.Input.Placeholder))
	case v.Picker != nil:
		return formatLines(v.Picker.Options, func(o Option) string {
			return Item{Text: o.Text, Detail: joinNonEmpty("  ", o.Detail, o.Note)}.formatPlain()
		})
	case v.Terminal != nil:
		return strings.TrimRight(formatLines(v.Terminal.Rows, Row.String), "\n")
	case v.Custom != nil:
		return cmp.Or(v.Custom.Fallback.PlainText(), "("+v.Custom.Schema+")")
	}
	separator := "\n"
	if v.Columns != nil || v.Stack != nil && v.Stack.Gap {
		separator = "\n\n"
	}
	var parts []string
	for _, child := range v.Children() {
		parts = append(parts, child.PlainText())
	}
	return joinNonEmpty(separator, parts...)
}

// Count returns "3/15", or "3" if there is no total.
func (p *Progress) Count() string {
	if p.Total > 0 {
		return fmt.Sprintf("%d/%d", p.Done, p.Total)
	}
	return fmt.Sprint(p.Done)
}

func (r Row) String() string {
	var text strings.Builder
	for _, span := range r {
		text.WriteString(span.Text)
	}
	return strings.TrimRight(text.String(), " ")
}

func (d *Diff) formatPlain() string {
	return d.Path + "\n" + formatLines(d.Hunks, func(h Hunk) string {
		return fmt.Sprintf("@@ -%d +%d @@\n", h.OldStart, h.NewStart) + strings.Join(h.Lines, "\n")
	})
}

func (i Item) formatPlain() string {
	return cmp.Or(i.Mark, "-") + " " + joinNonEmpty("  ", i.Text, i.Detail)
}

func (n Node) formatPlain() string {
	return joinNonEmpty("\n  ", n.Item.formatPlain(),
		strings.ReplaceAll(formatLines(n.Children, Node.formatPlain), "\n", "\n  "))
}

func formatLines[T any](entries []T, line func(T) string) string {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = line(entry)
	}
	return strings.Join(texts, "\n")
}

// joinNonEmpty joins the non-empty parts with separator.
func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
