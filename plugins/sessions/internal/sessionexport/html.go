package sessionexport

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

//go:embed head.html
var headSource string

// renderHTML builds the page as a tree, whose text the renderer escapes.
func (d *document) renderHTML() ([]byte, error) {
	converter := newConverter()
	body := newElement("body", "", newElement("h1", "", newTextNode(d.Title)), newElement("p", "facts", newTextNode(d.Metadata)))
	for _, e := range d.Entries {
		node, err := e.buildHTMLNode(converter)
		if err != nil {
			return nil, fmt.Errorf("render HTML: %w", err)
		}
		body.AppendChild(newTextNode("\n"))
		body.AppendChild(node)
	}
	out := bytes.NewBufferString("<!doctype html>\n")
	err := html.Render(
		out,
		newElement(
			"html",
			"",
			newElement("head", "", newRawNode(headSource), newElement("title", "", newTextNode(d.Title))),
			body,
		),
	)
	return append(out.Bytes(), '\n'), err
}

func (e entry) buildHTMLNode(converter goldmark.Markdown) (*html.Node, error) {
	speaker, failureClass, label := newElement("div", "speaker", newTextNode(e.Label)), "", e.Label
	if e.Failed {
		failureClass, label = "failed", label+" (failed)"
	}
	switch {
	case e.Kind == kindPrompt:
		promptNode := newElement("div", "typed", newTextNode(e.Text))
		promptNode.Attr = append(promptNode.Attr, html.Attribute{Key: "dir", Val: "auto"})
		return newElement("section", "prompt", speaker, promptNode), nil
	case e.Kind == kindReply:
		var converted strings.Builder
		err := converter.Convert([]byte(e.Text), &converted)
		return newElement("section", "reply", speaker, newRawNode(converted.String())), err
	case len(e.Blocks) == 0:
		return newElement("p", strings.TrimSpace("notice "+failureClass), newTextNode(e.Label)), nil
	}
	details := newElement("details", "", newElement("summary", failureClass, newTextNode(label)))
	for _, block := range e.Blocks {
		content := []*html.Node{newTextNode(block.Text)}
		if block.Language == "diff" {
			content = nil
			for line := range strings.Lines(block.Text) {
				content = append(content, newElement("span", getDiffLineClass(line), newTextNode(line)))
			}
		}
		details.AppendChild(newElement("pre", "", content...))
	}
	return details, nil
}

func newElement(tag, class string, children ...*html.Node) *html.Node {
	node := &html.Node{Type: html.ElementNode, Data: tag}
	if class != "" {
		node.Attr = []html.Attribute{{Key: "class", Val: class}}
	}
	for _, child := range children {
		node.AppendChild(child)
	}
	return node
}

func newTextNode(content string) *html.Node { return &html.Node{Type: html.TextNode, Data: content} }

func newRawNode(source string) *html.Node { return &html.Node{Type: html.RawNode, Data: source} }

func getDiffLineClass(line string) string {
	switch line[0] {
	case '+':
		return "added"
	case '-':
		return "removed"
	}
	return "same"
}

// newConverter returns a Markdown converter without HTML parsers, so that a tag is rendered as text
// instead of being dropped.
func newConverter() goldmark.Markdown {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(linkRenderer{}, 0))),
	)
}

// linkRenderer renders images as links, so that the page loads no resources. Only http, https and
// mailto targets get an href attribute.
type linkRenderer struct{}

func (linkRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		_, err := w.WriteString("</a>")
		return ast.WalkContinue, err
	}
	var target, label []byte
	switch n := node.(type) {
	case *ast.Link:
		target = n.Destination
	case *ast.Image:
		target, label = n.Destination, []byte("Image: ")
	case *ast.AutoLink:
		target, label = n.URL(source), n.Label(source)
	}
	target = util.URLEscape(target, true)
	attribute := "title"
	if u, err := url.Parse(string(target)); err == nil && slices.Contains([]string{"http", "https", "mailto"}, u.Scheme) {
		attribute = "href"
	}
	_, err := fmt.Fprintf(w, `<a %s="%s">%s`, attribute, util.EscapeHTML(target), util.EscapeHTML(label))
	return ast.WalkContinue, err
}
