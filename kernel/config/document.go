package config

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is TOML text that is edited by byte range, which preserves its comments and formatting.
type document string

// A span is a byte range in a document.
type span struct{ start, end int }

func nodeSpan(n *unstable.Node) span {
	return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)}
}

// A keyLocation is the position of a key and its string values in a document.
type keyLocation struct {
	found    bool
	keyEnd   int
	isList   bool
	values   []string
	spans    []span
	tableEnd int // offset after the name in the header of the key's table, or 0 if there is no header
}

func (d document) isValid() bool {
	var root map[string]any
	return toml.Unmarshal([]byte(d), &root) == nil
}

func (d document) lookupValue(key string) (value any) {
	_ = toml.Unmarshal([]byte(d), &value) // invalid TOML leaves value nil
	for part := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value
}

func (d document) locateKey(key string) (location keyLocation) {
	keyPath := strings.Split(key, ".")
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(d)); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			location.searchKeyValue(expression, table, keyPath)
			continue
		}
		var end int
		table, end = readKey(expression, nil)
		if slices.EqualFunc(keyPath[:len(keyPath)-1], table, keyPartMatches) {
			location.tableEnd = end
		}
	}
	return location
}

func readKey(n *unstable.Node, table []string) (path []string, end int) {
	path = slices.Clone(table)
	for parts := n.Key(); parts.Next(); {
		path, end = append(path, string(parts.Node().Data)), nodeSpan(parts.Node()).end
	}
	return path, end
}

func (location *keyLocation) searchKeyValue(pair *unstable.Node, table, keyPath []string) {
	path, end := readKey(pair, table)
	value := pair.Value()
	addString := func(n *unstable.Node) {
		if n.Kind == unstable.String {
			location.values, location.spans = append(location.values, string(n.Data)), append(location.spans, nodeSpan(n))
		}
	}
	matches := slices.EqualFunc(keyPath, path, keyPartMatches)
	if matches {
		location.found, location.keyEnd, location.isList = true, end, value.Kind == unstable.Array
		addString(value)
	}
	for children := value.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			location.searchKeyValue(child, path, keyPath)
		} else if matches {
			addString(child)
		}
	}
}

func (d document) replaceSpan(s span, text string) document {
	return d[:s.start] + document(text) + d[s.end:]
}

func (d document) spanAfter(offset int, delimiter string) span {
	end := offset + strings.Index(string(d[offset:])+delimiter, delimiter) + len(delimiter)
	return span{end, end}
}

// quoteString returns value as a JSON string, which is also a valid TOML basic string.
func quoteString(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is replaced with U+FFFD
	return string(quoted)
}

// withElement returns d with value appended to the list at key, unless the list already contains it.
func (d document) withElement(key, value string) document {
	quoted := quoteString(value)
	location := d.locateKey(key)
	lastIndex := len(location.spans) - 1
	table, name, hasTable := strings.CutLast(key, ".")
	if !hasTable {
		table, name = "", key
	}
	assignment := " = [" + quoted + "]\n"
	line := name + assignment
	switch {
	case slices.Contains(location.values, value):
		return d
	case location.isList && lastIndex >= 0:
		return d.replaceSpan(span{location.spans[lastIndex].end, location.spans[lastIndex].end}, ", "+quoted)
	case location.isList:
		return d.replaceSpan(d.spanAfter(location.keyEnd, "["), quoted)
	case lastIndex >= 0:
		return d.replaceSpan(location.spans[0], "["+string(d[location.spans[0].start:location.spans[0].end])+", "+quoted+"]")
	case location.tableEnd > 0:
		d = d.withTrailingNewline()
		return d.replaceSpan(d.spanAfter(location.tableEnd, "\n"), line)
	}
	if appended := d.withSection("[" + table + "]\n" + line); appended.isValid() {
		return appended
	}
	return document(key+assignment) + d // the table is already defined with dotted keys
}

// withoutElement returns d with every case-insensitive match of value removed from the list at key.
func (d document) withoutElement(key, value string) document {
	location := d.locateKey(key)
	i := slices.IndexFunc(location.values, func(v string) bool { return strings.EqualFold(strings.TrimSpace(v), value) })
	switch {
	case i < 0:
		return d
	case !location.isList:
		return d.replaceSpan(location.spans[i], "[]")
	}
	removedSpan := location.spans[i]
	rest := string(d[removedSpan.end:])
	for rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "#"); rest = strings.TrimSpace(rest) {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	if strings.HasPrefix(rest, ",") {
		commaOffset := len(strings.TrimRight(string(d), " \t\n")) - len(rest)
		d = d.replaceSpan(span{commaOffset, commaOffset + len(rest) - len(strings.TrimLeft(rest[1:], " "))}, "")
	} else if before := strings.TrimRight(string(d[:removedSpan.start]), " "); strings.HasSuffix(before, ",") {
		removedSpan.start = len(before) - 1
	}
	return d.replaceSpan(removedSpan, "").withoutElement(key, value)
}

func (d document) withSection(text string) document {
	if d != "" {
		d = d.withTrailingNewline() + "\n"
	}
	return d + document(text)
}

func (d document) withTrailingNewline() document {
	return document(strings.TrimSuffix(string(d), "\n") + "\n")
}
