// Package markdown renders Markdown as styled lines, with Glamour.
//
// A [Splitter] divides the source into blocks, so that a streaming reply renders
// each finished block once. A [Renderer] takes each block through four stages:
//
//  1. goldmark parses it, keeping code-like punctuation literal (parser.go).
//  2. A converter sanitizes the tree and protects its text (convert.go).
//  3. Glamour renders that tree in a style derived from the theme (style.go).
//  4. Its output is decoded into spans (decode.go) and wrapped (layout.go).
package markdown

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// maxTreeDepth limits nesting, because Glamour copies a block's output once for
// each enclosing block. A list level counts twice.
const maxTreeDepth = 32

// maxTableCells limits layout time. The parser pads short rows, so the cell count
// can be quadratic in the size of the source.
const maxTableCells = 4000

var errTooComplex = errors.New("markdown block exceeds the nesting or table size limit")

// A Renderer renders Markdown in one theme. It is not safe for concurrent use.
type Renderer struct {
	theme       *themes.Theme
	highlighter *highlight.Highlighter
	// These are computed on first use, to keep them out of the first frame.
	config      func() glamour.StyleConfig
	syntaxTheme func() *themes.Theme
	glamour     renderer.Renderer
}

// NewRenderer returns a renderer for theme. style, if not nil, overrides the
// Glamour style that is derived from theme.
func NewRenderer(theme *themes.Theme, style *Style, highlighter *highlight.Highlighter) *Renderer {
	r := &Renderer{theme: theme, highlighter: highlighter}
	r.config = sync.OnceValue(func() glamour.StyleConfig { return buildStyleConfig(theme, style) })
	r.syntaxTheme = sync.OnceValue(func() *themes.Theme { return buildSyntaxTheme(theme, r.config().CodeBlock) })
	return r
}

// Render renders a complete document.
func (r *Renderer) Render(source string, width int) (lines []styled.Line) {
	for _, block := range SplitBlocks(source) {
		if block.BlankLineBefore {
			lines = append(lines, nil)
		}
		lines = append(lines, r.RenderBlock(block, width)...)
	}
	return lines
}

// RenderBlock renders block without the blank line before it. A block that cannot
// be rendered as Markdown is displayed as its source text.
func (r *Renderer) RenderBlock(block Block, width int) []styled.Line {
	width = max(width, 1)
	switch {
	case block.isCode:
		margin := styled.Space(indentWidth(r.config().Document))
		return styled.RenderIndented(margin, margin, width, func(width int) []styled.Line { return r.renderCode(block, width) })
	case block.Source == "":
		return nil
	case !block.isPlainText:
		if lines, err := r.renderProse(block.Source, width); err == nil {
			return lines
		}
	}
	return styled.Wrap(styled.Lines(r.theme.Text, strings.TrimSuffix(block.Source, "\n")), width)
}

func (r *Renderer) renderProse(source string, width int) (lines []styled.Line, err error) {
	input := []byte(maskLiterals(replaceSentinels(view.StripControls(source), isSentinel)))
	if !bytes.Equal(maskDeepNesting(input), input) {
		return nil, errTooComplex
	}
	parsed := blockParser().Parse(text.NewReader(input))
	if exceedsLimits(parsed, 0) {
		return nil, errTooComplex
	}
	defer func() {
		if failure := recover(); failure != nil {
			r.glamour, err = nil, fmt.Errorf("%v", failure) // Glamour's block stack is now invalid
		}
	}()
	if r.glamour == nil {
		r.glamour = newGlamour(r.config(), 0)
	}
	c := &converter{renderer: r, input: input}
	document := c.convertBlocks(ast.NewDocument(), parsed)
	return r.layOut(runGlamour(r.glamour, document, c.output), c.embedded, width), nil
}

// exceedsLimits reports whether the tree at node, whose depth is depth, exceeds
// maxTreeDepth or contains a table that exceeds maxTableCells.
func exceedsLimits(node ast.Node, depth int) bool {
	if table, ok := node.(*extast.Table); ok && table.ChildCount()*len(table.Alignments) > maxTableCells {
		return true
	}
	for child := range childNodes(node) {
		if depth == maxTreeDepth || exceedsLimits(child, depth+1) {
			return true
		}
	}
	return false
}

// newGlamour returns a Glamour renderer that wraps at width, or not at all if width is 0.
func newGlamour(config glamour.StyleConfig, width int) renderer.Renderer {
	options := glamour.Options{Styles: config, WordWrap: width, PreserveNewLines: true, InlineTableLinks: true}
	return renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(glamour.NewRenderer(options), 0)))
}

// runGlamour renders document. Glamour reports some invalid styles by panicking,
// so its errors are raised the same way; [Renderer.renderProse] recovers both.
func runGlamour(engine renderer.Renderer, document ast.Node, source []byte) []styled.Line {
	var output strings.Builder
	if err := engine.Render(&output, source, document); err != nil {
		panic(err)
	}
	return decodeANSI(output.String())
}

// renderStandalone renders an embedded table or rule, without blank lines.
func (r *Renderer) renderStandalone(node ast.Node, source []byte, width int) []styled.Line {
	lines := runGlamour(newGlamour(withoutDocumentMargin(r.config()), width), appendChildren(ast.NewDocument(), node), source)
	for i, line := range lines {
		lines[i] = line.WithBaseStyle(r.theme.Text)
	}
	return slices.DeleteFunc(lines, isBlank)
}

func (r *Renderer) renderRule(width int) []styled.Line {
	lines := r.renderStandalone(ast.NewThematicBreak(), nil, 0)
	for i, line := range lines {
		lines[i] = line.Clip(width)
	}
	return lines
}

// renderCode uses the highlighter instead of Glamour's code block element, which
// has no cache and would lex the whole block again on every frame.
func (r *Renderer) renderCode(block Block, width int) []styled.Line {
	if block.Source == "" {
		return nil
	}
	rows, theme := highlight.SplitLines(block.Source), r.syntaxTheme()
	var lines []styled.Line
	switch last := len(rows) - 1; {
	case !block.isStreaming:
		lines = r.highlighter.Highlight(theme, block.language, rows)
	case strings.HasSuffix(block.Source, "\n"):
		lines = r.highlighter.HighlightEach(theme, block.language, rows)
	default:
		lines = append(r.highlighter.HighlightEach(theme, block.language, rows[:last]), styled.Text(theme.Text, rows[last]))
	}
	indent := styled.Space(indentWidth(r.config().CodeBlock.StyleBlock))
	return styled.RenderIndented(indent, indent, width, func(width int) []styled.Line { return styled.HardWrap(lines, width) })
}
