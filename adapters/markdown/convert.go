package markdown

import (
	"iter"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"weft/adapters/styled"
)

// A converter builds, from a parsed tree, the tree that Glamour renders. In the
// new tree all text is literal and sanitized, and layout markers are in place.
type converter struct {
	renderer *Renderer
	input    []byte // the source of the parsed tree
	output   []byte // the source of the new tree
	embedded []embeddedBlock
}

// An embeddedBlock renders content whose layout depends on the width that the
// enclosing lists and quotes leave: code, a table or a horizontal rule.
type embeddedBlock func(width int) []styled.Line

func childNodes(parent ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for node := parent.FirstChild(); node != nil && yield(node); {
			node = node.NextSibling()
		}
	}
}

func appendChildren(parent ast.Node, nodes ...ast.Node) ast.Node {
	for _, node := range nodes {
		parent.AppendChild(parent, node)
	}
	return parent
}

// newRawText returns a text node for content, which may contain layout markers.
func (c *converter) newRawText(content string) ast.Node {
	c.output = append(c.output, content...)
	return ast.NewTextSegment(text.NewSegment(len(c.output)-len(content), len(c.output)))
}

// startLine appends content to parent at the start of a line. Unlike a paragraph,
// it gets no style and no trailing newline.
func (c *converter) startLine(parent ast.Node, content string) {
	if parent.HasChildren() {
		content = "\n" + content
	}
	appendChildren(parent, c.newRawText(content))
}

func (c *converter) embedBlock(parent ast.Node, block embeddedBlock) {
	c.embedded = append(c.embedded, block)
	c.startLine(parent, embedMarker)
}

// convertBlocks appends the converted children of source to parent, and returns parent.
func (c *converter) convertBlocks(parent, source ast.Node) ast.Node {
	for node := range childNodes(source) {
		if node.PreviousSibling() != nil && (node.HasBlankPreviousLines() || source.Kind() != ast.KindListItem) {
			c.startLine(parent, blankLineMarker)
		}
		c.convertBlock(parent, node)
	}
	return parent
}

func (c *converter) convertBlock(parent, node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		appendChildren(parent, c.convertInlines(ast.NewHeading(node.Level), node))
	case *ast.Blockquote:
		quote := c.convertBlocks(ast.NewBlockquote(), node)
		if !quote.HasChildren() {
			c.startLine(quote, blankLineMarker)
		}
		appendChildren(parent, quote)
	case *ast.List:
		for item := range childNodes(node) {
			if item.PreviousSibling() != nil && item.HasBlankPreviousLines() {
				c.startLine(parent, blankLineMarker)
			}
			c.convertListItem(parent, item)
		}
	case *ast.FencedCodeBlock:
		c.embedCode(parent, node, string(node.Language(c.input)))
	case *ast.CodeBlock:
		c.embedCode(parent, node, "")
	case *ast.ThematicBreak:
		c.embedBlock(parent, c.renderer.renderRule)
	case *extast.Table:
		c.embedBlock(parent, func(width int) []styled.Line { return c.renderer.renderTable(node, c.input, width) })
	case *ast.HTMLBlock: // Glamour would strip the tags
		html := string(node.Lines().Value(c.input))
		if node.HasClosure() {
			html += string(node.ClosureLine.Value(c.input))
		}
		html = strings.ReplaceAll(sanitizeLiteral(strings.TrimSuffix(html, "\n")), "\n\n", "\n"+blankLineMarker+"\n")
		appendChildren(parent, appendChildren(ast.NewParagraph(), c.newRawText(html)))
	default:
		appendChildren(parent, c.convertInlines(ast.NewParagraph(), node))
	}
}

func (c *converter) embedCode(parent, node ast.Node, language string) {
	block := Block{Source: unmaskText(string(node.Lines().Value(c.input))), language: language}
	c.embedBlock(parent, func(width int) []styled.Line { return c.renderer.renderCode(block, width) })
}

var listMarkerPattern = lazyRegexp(`\d+[.)]|[-+*]`)

// convertListItem makes item a list of its own, because Glamour numbers a list's
// items sequentially regardless of the source.
func (c *converter) convertListItem(parent, item ast.Node) {
	// The style makes Glamour start each line of a definition list with itemIndentMarker.
	content := c.convertBlocks(extast.NewDefinitionList(0, nil), item)
	marker := string(listMarkerPattern().Find(c.input[min(max(item.Pos(), 0), len(c.input)):]))
	number, _ := strconv.Atoi(strings.TrimSuffix(marker, "."))
	list := ast.NewList('-')
	switch marker {
	case "-", "*":
	case strconv.Itoa(number) + ".":
		list.Marker, list.Start = '.', number
	default: // Glamour cannot reproduce "1)", "007." or the "+" of a diff
		c.startLine(parent, marker+" "+bulletEndMarker)
		appendChildren(parent, content)
		return
	}
	bullet := ast.NewTextBlock()
	if checkBox := findTaskBullet(item); checkBox != nil {
		appendChildren(bullet, extast.NewTaskCheckBox(checkBox.IsChecked))
	}
	appendChildren(bullet, c.newRawText(bulletEndMarker))
	appendChildren(parent, appendChildren(list, appendChildren(ast.NewListItem(0), bullet, content)))
}

// findTaskBullet returns the check box that replaces the bullet of item, or nil.
// The check box of a numbered item does not replace its number.
func findTaskBullet(item ast.Node) *extast.TaskCheckBox {
	list, ok := item.Parent().(*ast.List)
	if !ok || list.Marker != '-' && list.Marker != '*' || !item.HasChildren() {
		return nil
	}
	checkBox, _ := item.FirstChild().FirstChild().(*extast.TaskCheckBox)
	return checkBox
}
