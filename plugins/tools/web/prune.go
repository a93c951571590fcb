package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These limits prevent a small page from expanding to gigabytes of Markdown: each line repeats the markers of
// its enclosing lists, each link repeats the base URL, and each row is padded to the widest row.
const (
	maxNodes     = 300_000
	maxLinkBytes = 4 << 20
	maxCells     = 1_000_000
	maxNesting   = 10
	maxSpan      = 50
	// maxCopiedBytes bounds the time that the converter spends concatenating adjacent text nodes.
	maxCopiedBytes = 8 << 30
)

// A pruner removes non-text nodes from an HTML tree, and enforces the size limits.
type pruner struct {
	base                            *url.URL
	nodeCount, linkBytes, cellCount int
	copiedBytes                     int64
}

func (p *pruner) isOverLimit() bool {
	return p.nodeCount > maxNodes || p.linkBytes > maxLinkBytes || p.copiedBytes > maxCopiedBytes
}

func (p *pruner) pruneNode(n *html.Node, nesting int) {
	switch n.DataAtom {
	case atom.Base:
		if base, err := p.base.Parse(getAttribute(n, "href")); err == nil {
			p.base = base
		}
	case atom.A:
		p.resolveLink(n, "href")
	case atom.Img:
		p.resolveLink(n, "src")
	case atom.Table, atom.Ul, atom.Ol, atom.Blockquote:
		nesting++
		if nesting > maxNesting || n.DataAtom == atom.Table && !p.reserveCells(n) {
			n.DataAtom, n.Data = atom.Div, "div"
		}
	}
	var textBytes int64
	for _, child := range slices.Collect(n.ChildNodes()) {
		p.nodeCount++
		if p.isOverLimit() || isNonText(child) {
			n.RemoveChild(child)
		} else {
			p.pruneNode(child, nesting)
		}
		if child.Type == html.TextNode {
			textBytes += int64(len(child.Data))
			p.copiedBytes += textBytes
		}
	}
}

func isNonText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Svg, atom.Template:
		return true
	case atom.Img:
		return strings.HasPrefix(strings.TrimSpace(getAttribute(n, "src")), "data:") && getAttribute(n, "alt") == ""
	}
	return false
}

// resolveLink makes the URL in the attribute key absolute. It removes fragment, data and javascript URLs, which
// the model cannot fetch.
func (p *pruner) resolveLink(n *html.Node, key string) {
	target := strings.TrimSpace(getAttribute(n, key))
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	link, err := p.base.Parse(target)
	switch {
	case err == nil && target != "" && target[0] != '#' && link.Scheme != "data" && link.Scheme != "javascript":
		target = link.String()
		n.Attr = append(n.Attr, html.Attribute{Key: key, Val: target})
		p.linkBytes += len(target)
	case n.DataAtom == atom.Img:
		n.Type, n.DataAtom, n.Data = html.TextNode, 0, getAttribute(n, "alt")
	}
}

// reserveCells adds an upper bound of table's cell count to p.cellCount. It returns false if that would exceed a
// limit.
func (p *pruner) reserveCells(table *html.Node) bool {
	rows, maxWidth, width, spannedCells := maxSpan, 0, 0, 0
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			colSpan, rowSpan := parseSpan(n, "colspan"), parseSpan(n, "rowspan")
			if max(colSpan, rowSpan) > maxSpan {
				return false
			}
			width, spannedCells = width+colSpan, spannedCells+colSpan*(rowSpan-1)
			maxWidth = max(maxWidth, width)
		}
	}
	cells := rows * (maxWidth + min(spannedCells, maxWidth*maxSpan))
	if p.cellCount+cells > maxCells {
		return false
	}
	p.cellCount += cells
	return true
}

func parseSpan(cell *html.Node, key string) int {
	n, _ := strconv.Atoi(getAttribute(cell, key)) // a missing attribute means 1
	return max(n, 1)
}

func getAttribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}
