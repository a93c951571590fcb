// Package adapters renders views as styled lines. A [Chooser] delegates a view to
// the plugin adapters that claim its schema, and a [Renderer] renders the rest.
package adapters

import (
	"fmt"

	"weft/adapters/highlight"
	"weft/adapters/markdown"
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// A Renderer renders views in one theme. It is not safe for concurrent use.
type Renderer struct {
	Theme       *themes.Theme
	Markdown    *markdown.Renderer
	Highlighter *highlight.Highlighter
	// Chooser, if set, enables plugin adapters.
	Chooser *Chooser
}

// Options are the parameters for rendering one view.
type Options struct {
	Width int
	// FoldLimit, if nonzero, is the approximate number of lines to display.
	FoldLimit int
	// Height, if nonzero, is the number of available rows. Lists then scroll to
	// their selected item.
	Height int
	// EscapeControls is for text that the user must approve: it makes invisible
	// characters visible, and disables plugin adapters.
	EscapeControls bool
	// Slot identifies the view's position on screen, so that an adapter's previous
	// rendering remains there until the next one is ready.
	Slot string
	// Control is the state of the view's input or picker, if that has the focus.
	Control *Control
}

// NewRenderer returns a renderer for theme. markdownStyle may be nil.
func NewRenderer(theme *themes.Theme, markdownStyle *markdown.Style) *Renderer {
	highlighter := highlight.New()
	return &Renderer{Theme: theme, Markdown: markdown.NewRenderer(theme, markdownStyle, highlighter), Highlighter: highlighter}
}

// Clone returns a renderer that shares r's state. Callers that cache lines by
// renderer treat it as a new one, and render again.
func (r *Renderer) Clone() *Renderer { return new(*r) }

// Render renders v. No line exceeds opts.Width, unless a single character does.
func (r *Renderer) Render(v view.View, opts Options) []styled.Line {
	opts.Width = max(opts.Width, 1)
	if rows, ok := r.Chooser.lookUpRows(v, opts, r.Theme); ok {
		return r.foldLines(RenderRows(r.Theme, rows, opts.Width), opts)
	}
	return r.renderNative(v, opts)
}

// renderNative renders v without consulting adapters for its root node.
func (r *Renderer) renderNative(v view.View, opts Options) []styled.Line {
	switch {
	case v.Code != nil:
		return r.renderCode(v.Code, opts)
	case v.Diff != nil:
		return r.renderDiff(v.Diff, opts)
	case v.Terminal != nil:
		return r.renderTerminal(v.Terminal, opts)
	case v.List != nil:
		return r.renderList(listEntries(v.List), opts)
	case v.Tree != nil:
		return r.renderList(appendTreeEntries(nil, v.Tree.Nodes, "", true), opts)
	case v.Table != nil:
		return r.renderTable(v.Table, opts)
	case v.KeyValue != nil:
		return r.renderKeyValue(v.KeyValue, opts)
	case v.Stack != nil:
		return r.renderStack(v.Stack, opts)
	case v.Columns != nil:
		return r.renderColumns(v.Columns, opts)
	case v.Panel != nil:
		return r.renderPanel(v.Panel, opts)
	case v.Custom != nil:
		return r.renderCustom(v.Custom, opts)
	case v.Markdown != nil:
		return r.foldLines(r.Markdown.Render(v.Markdown.Source, opts.Width), opts)
	case v.Text != nil:
		return r.foldLines(r.renderText(v.Text, opts), opts)
	case v.Progress != nil:
		return []styled.Line{r.renderProgress(v.Progress, opts.Width)}
	case v.Badge != nil:
		return []styled.Line{styled.Text(r.Theme.RoleStyle(v.Badge.Role).With(themes.Reverse), " "+v.Badge.Text+" ").Truncate(opts.Width)}
	case v.Actions != nil:
		return r.RenderActions(v.Actions.Items, opts.Width)
	case v.Input != nil, v.Picker != nil:
		return r.renderControl(v, opts)
	}
	return nil
}

// displayText applies o.EscapeControls to text.
func (o Options) displayText(text string) string {
	if o.EscapeControls {
		return view.EscapeControls(text)
	}
	return text
}

func (r *Renderer) renderText(text *view.Text, opts Options) []styled.Line {
	style := r.Theme.RoleStyle(text.Role)
	if text.Bold {
		style = style.With(themes.Bold)
	}
	return styled.Wrap(styled.Lines(style, opts.displayText(text.Text)), opts.Width)
}

// countHidden returns how many of lineCount lines o.FoldLimit hides. It is never
// 1, because the fold indicator takes a line itself.
func (o Options) countHidden(lineCount int) int {
	if o.FoldLimit == 0 || lineCount <= o.FoldLimit+1 {
		return 0
	}
	return lineCount - o.FoldLimit
}

func (r *Renderer) foldLines(lines []styled.Line, opts Options) []styled.Line {
	if hiddenCount := opts.countHidden(len(lines)); hiddenCount > 0 {
		return append(lines[:opts.FoldLimit:opts.FoldLimit], r.renderFoldIndicator(hiddenCount, opts))
	}
	return lines
}

func (r *Renderer) renderFoldIndicator(hiddenCount int, opts Options) styled.Line {
	return styled.Text(r.Theme.Muted, fmt.Sprintf("… %d more lines", hiddenCount)).Truncate(opts.Width)
}
