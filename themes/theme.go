// Package themes maps roles to styles. No other package hard-codes a color.
package themes

import (
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk/view"
)

// A Theme has a style for every role. It is immutable once loaded.
type Theme struct {
	Name    string
	Summary string
	Dark    bool
	// Canvas is the base style of the whole window. If it has no colors, the
	// terminal's background is used.
	Canvas Style

	Text, Muted, Accent, Info, Success, Warning, Error Style
	DiffAdded, DiffRemoved, DiffHunk                   Style

	Border, Selection, Prompt, Heading, Link, Code Style
	AddedLine, RemovedLine, AddedWord, RemovedWord Style

	Keyword, String, Number, Comment, Function, Type, Operator Style

	fingerprint string
}

// A NamedStyle points to one style of a theme. Name is its key in a theme file.
type NamedStyle struct {
	Name  string
	Style *Style
}

// NamedStyles returns every style of t.
func (t *Theme) NamedStyles() []NamedStyle {
	return []NamedStyle{
		{"canvas", &t.Canvas},
		{"text", &t.Text}, {"muted", &t.Muted}, {"accent", &t.Accent}, {"info", &t.Info},
		{"success", &t.Success}, {"warning", &t.Warning}, {"error", &t.Error},
		{"diff_added", &t.DiffAdded}, {"diff_removed", &t.DiffRemoved}, {"diff_hunk", &t.DiffHunk},
		{"border", &t.Border}, {"selection", &t.Selection}, {"prompt", &t.Prompt},
		{"heading", &t.Heading}, {"link", &t.Link}, {"code", &t.Code},
		{"added_line", &t.AddedLine}, {"removed_line", &t.RemovedLine},
		{"added_word", &t.AddedWord}, {"removed_word", &t.RemovedWord},
		{"keyword", &t.Keyword}, {"string", &t.String}, {"number", &t.Number}, {"comment", &t.Comment},
		{"function", &t.Function}, {"type", &t.Type}, {"operator", &t.Operator},
	}
}

// RoleStyle returns the style for role, or t.Text if role is unknown.
func (t *Theme) RoleStyle(role view.Role) Style {
	switch role {
	case view.RoleMuted:
		return t.Muted
	case view.RoleAccent:
		return t.Accent
	case view.RoleInfo:
		return t.Info
	case view.RoleSuccess:
		return t.Success
	case view.RoleWarning:
		return t.Warning
	case view.RoleError:
		return t.Error
	case view.RoleDiffAdded:
		return t.DiffAdded
	case view.RoleDiffRemoved:
		return t.DiffRemoved
	case view.RoleDiffHunk:
		return t.DiffHunk
	}
	return t.Text
}

// To256Colors returns a copy of t for a 256-color terminal. That palette has no
// suitable background tints, so changed diff lines use a foreground color.
func (t *Theme) To256Colors() *Theme {
	reduced := *t
	reduced.AddedLine, reduced.RemovedLine = t.DiffAdded, t.DiffRemoved
	reduced.AddedWord, reduced.RemovedWord = t.DiffAdded.With(Reverse), t.DiffRemoved.With(Reverse)
	for _, named := range reduced.NamedStyles() {
		for _, c := range []*Color{&named.Style.Fg, &named.Style.Bg} {
			if *c&rgbFlag != 0 {
				*c = ColorOf(ansi.Convert256(c.Value()))
			}
		}
	}
	reduced.updateFingerprint()
	return &reduced
}

// Fingerprint returns a hash of t's styles.
func (t *Theme) Fingerprint() string { return t.fingerprint }

func (t *Theme) updateFingerprint() {
	hash := fnv.New64a()
	for _, named := range t.NamedStyles() {
		_, _ = fmt.Fprint(hash, *named.Style) // writing to a hash never fails
	}
	t.fingerprint = strconv.FormatUint(hash.Sum64(), 36)
}
