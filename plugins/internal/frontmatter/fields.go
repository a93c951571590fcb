package frontmatter

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A field is the raw text of a value, and its YAML node if the text is valid YAML.
type field struct {
	raw  string
	node *yaml.Node
}

// parseFields parses each field separately if header is not valid YAML,
// so that a syntax error affects only one field.
func parseFields(header string) map[string]field {
	fields, nodes := map[string]field{}, parseMapping(header)
	for key, raw := range splitRawFields(header) {
		f := field{raw: raw}
		if nodes == nil {
			f.node = parseMapping("key: " + raw)["key"]
		}
		fields[key] = f
	}
	for key, node := range nodes {
		fields[key] = field{raw: fields[key].raw, node: node}
	}
	return fields
}

// parseMapping returns nil unless text is a YAML map.
func parseMapping(text string) map[string]*yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 ||
		document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	values, pairs := map[string]*yaml.Node{}, document.Content[0].Content
	for i := 0; i+1 < len(pairs); i += 2 {
		value := pairs[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		if key := pairs[i].Value; isKey(key) {
			values[normalizeKey(key)] = value
		}
	}
	return values
}

// splitRawFields splits header at each key that is indented no more than the first key.
func splitRawFields(header string) map[string]string {
	fields := map[string]string{}
	key, start, offset, margin := "", 0, 0, len(header)
	for line := range strings.Lines(header) {
		indent := indentOf(line)
		name, value, ok := strings.Cut(line, ":")
		name = strings.Trim(strings.TrimSpace(name), `"'`)
		if ok && indent <= margin && isKey(name) && !strings.HasPrefix(value, "//") {
			key, start, margin = normalizeKey(name), offset+len(line)-len(value), indent
		}
		offset += len(line)
		if key != "" && (indent > margin || !strings.HasPrefix(line[indent:], "#")) {
			fields[key] = header[start:offset]
		}
	}
	return fields
}

func isKey(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

// normalizeKey maps spellings such as "max-turns", "max_turns" and "maxTurns" to one string.
func normalizeKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

func (f field) toText() string {
	n := f.node
	switch {
	// "!important" is not a tag, and "#12" in "issue #12" is not a comment.
	case n == nil, n.Kind != yaml.ScalarNode, n.Style&yaml.TaggedStyle != 0,
		n.Style == 0 && n.LineComment != "" && !strings.HasPrefix(n.LineComment, "# "):
		return stripQuotes(strings.Join(strings.Fields(f.raw), " "))
	case n.Tag == "!!null":
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// stripQuotes removes the quotes around a value that is not a valid YAML string.
func stripQuotes(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

func (f field) toItems() (items []string) {
	if f.node == nil || f.node.Kind != yaml.SequenceNode {
		return []string{f.toText()}
	}
	for _, item := range f.node.Content {
		if item.Kind != yaml.ScalarNode { // YAML parses Bash(echo a: b) as a map
			return []string{f.toText()}
		}
		items = append(items, item.Value)
	}
	if f.node.Style&yaml.FlowStyle != 0 { // YAML also splits at a comma between parentheses
		return []string{strings.Join(items, ", ")}
	}
	return items
}
