package markdown

import (
	"net/url"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"weft/adapters/styled"
)

const maxURLBytes = 2000

// sanitizeLiteral returns text in a form that Glamour displays verbatim.
func sanitizeLiteral(text string) string {
	return maskEscapes(replaceSentinels(styled.Sanitize(text), isLayoutMarker))
}

func (c *converter) newText(text string) ast.Node { return c.newRawText(sanitizeLiteral(text)) }

// convertInlines appends the converted children of source to parent, and returns parent.
func (c *converter) convertInlines(parent, source ast.Node) ast.Node {
	for node := range childNodes(source) {
		switch node := node.(type) {
		case *ast.Text:
			appendChildren(parent, c.newText(c.decodeText(node)))
		case *ast.RawHTML: // Glamour would strip <String>
			appendChildren(parent, c.newText(string(node.Segments.Value(c.input))))
		case *ast.CodeSpan:
			appendChildren(parent, appendChildren(ast.NewCodeSpan(), c.newText(c.codeSpanText(node))))
		case *ast.Emphasis:
			appendChildren(parent, c.convertInlines(ast.NewEmphasis(node.Level), node))
		case *extast.Strikethrough:
			c.convertStrikethrough(parent, node)
		case *extast.TaskCheckBox:
			c.convertCheckBox(parent, node)
		case *ast.AutoLink:
			c.convertAutoLink(parent, node)
		case *ast.Link:
			c.convertLink(parent, node, string(node.Destination))
		case *ast.Image: // images are never loaded
			c.convertLink(parent, node, string(node.Destination))
		}
	}
	return parent
}

// decodeText resolves escapes and entities. It preserves soft line breaks,
// because models and users intend a line break where they write one.
func (c *converter) decodeText(node *ast.Text) string {
	text := string(util.UnescapePunctuations(util.ResolveNumericReferences(util.ResolveEntityNames(node.Value(c.input)))))
	if node.SoftLineBreak() || node.HardLineBreak() {
		text += "\n"
	}
	return text
}

func (c *converter) codeSpanText(span *ast.CodeSpan) string {
	var code []byte
	for node := range childNodes(span) {
		if text, ok := node.(*ast.Text); ok {
			code = append(code, text.Value(c.input)...)
		}
	}
	return strings.ReplaceAll(string(code), "\n", " ")
}

// convertStrikethrough strikes each child separately. Glamour reduces the content
// of a strikethrough to its text, which would drop a link's URL.
func (c *converter) convertStrikethrough(parent, source ast.Node) {
	converted := c.convertInlines(ast.NewTextBlock(), source)
	for converted.HasChildren() {
		node := converted.FirstChild() // appending it to another parent removes it
		if node.Kind() == ast.KindLink {
			appendChildren(node, strikeChildren(node))
		} else {
			node = appendChildren(extast.NewStrikethrough(), node)
		}
		appendChildren(parent, node)
	}
}

// strikeChildren moves the children of link into a new strikethrough.
func strikeChildren(link ast.Node) ast.Node {
	label := extast.NewStrikethrough()
	for link.HasChildren() {
		appendChildren(label, link.FirstChild())
	}
	return label
}

func (c *converter) convertCheckBox(parent ast.Node, checkBox *extast.TaskCheckBox) {
	switch task := c.renderer.config().Task; {
	case findTaskBullet(checkBox.Parent().Parent()) == checkBox:
	case checkBox.IsChecked:
		appendChildren(parent, c.newText(task.Ticked))
	default:
		appendChildren(parent, c.newText(task.Unticked))
	}
}

// convertLink always displays destination, but makes only a web URL a hyperlink.
func (c *converter) convertLink(parent, label ast.Node, destination string) {
	if webURL := normalizeWebURL(destination); webURL != "" {
		link := ast.NewLink()
		link.Destination = []byte(webURL)
		appendChildren(parent, c.convertInlines(link, label))
		return
	}
	c.convertInlines(parent, label)
	if destination != "" {
		appendChildren(parent, c.newText(" ("+destination+")"))
	}
}

// convertAutoLink displays the link as written; Glamour would add a scheme to it.
func (c *converter) convertAutoLink(parent ast.Node, node *ast.AutoLink) {
	label, webURL := sanitizeLiteral(string(node.Label(c.input))), normalizeWebURL(string(node.URL(c.input)))
	switch webURL {
	case "":
		appendChildren(parent, c.newRawText(label))
	case label:
		appendChildren(parent, ast.NewAutoLink(ast.AutoLinkURL, c.newRawText(label).(*ast.Text)))
	default:
		appendChildren(parent, c.newRawText(ansi.SetHyperlink(webURL)+label+ansi.ResetHyperlink()))
	}
}

func hasWebScheme(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// normalizeWebURL returns destination as a literal for Glamour, or "" if it is not
// an HTTP or HTTPS URL.
func normalizeWebURL(destination string) string {
	parsed, err := url.Parse(unmaskText(destination))
	if err != nil || len(destination) >= maxURLBytes || !hasWebScheme(parsed.String()) {
		return ""
	}
	return sanitizeLiteral(parsed.String())
}
