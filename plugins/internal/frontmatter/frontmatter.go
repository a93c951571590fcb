// Package frontmatter parses Markdown files that start with YAML fields. It is
// lenient: a field that is not valid YAML is returned as raw text.
package frontmatter

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/toolname"
)

// maxHeaderBytes limits the input of the YAML parser.
const maxHeaderBytes = 64 << 10

const toolPatternCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.*?"

// A Document is a file's fields and its body. Keys match regardless of case,
// hyphens and underscores.
type Document struct {
	Body   string // trimmed, with line feeds
	fields map[string]field
	header string // the text between the fences
	margin int    // the indentation of the first field in header
}

// Parse reads text from [textfile.Read]. Without front matter, all of it is the body.
func Parse(text string) (Document, error) {
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return Document{}, sdk.WithHint(errors.New("file is not UTF-8 text"), "save it as UTF-8")
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	text = strings.TrimRightFunc(
		strings.TrimLeftFunc(text, isBlank), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' },
	)
	first, rest, _ := strings.Cut(skipComments(text), "\n")
	if !isFence(first) {
		return Document{Body: text}, nil
	}
	header, body, closed := cutAtFence(rest)
	if len(header) > maxHeaderBytes {
		return Document{}, sdk.WithHint(
			fmt.Errorf("front matter is over %d KiB", maxHeaderBytes>>10), "end the fields with a line of ---",
		)
	}
	header = view.StripControls(header) // text that was pasted from a terminal may contain escape sequences
	fields := parseFields(header)
	switch {
	case !closed && len(fields) > 0:
		return Document{}, sdk.WithHint(errors.New("front matter does not end"), "end the fields with a line of ---")
	case !closed, len(fields) == 0 && !onlyComments(header):
		return Document{Body: text}, nil // the dashes were a horizontal rule
	}
	return Document{Body: strings.TrimSpace(body), fields: fields, header: header, margin: findMargin(header)}, nil
}

// skipComments returns text from the opening fence, if only comments precede it, and otherwise all of text.
func skipComments(text string) string {
	rest, maybeHeading := text, false
	for {
		rest = strings.TrimLeftFunc(rest, isBlank)
		switch {
		case strings.HasPrefix(rest, "<!--"):
			_, rest, _ = strings.Cut(rest, "-->")
		case strings.HasPrefix(rest, "#"), strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
			maybeHeading = true
		default:
			first, after, _ := strings.Cut(rest, "\n")
			if !isFence(first) || maybeHeading && !startsWithField(after) {
				return text
			}
			return rest
		}
	}
}

// startsWithField distinguishes front matter from prose such as "Note: …" below a heading and a horizontal rule.
func startsWithField(text string) bool {
	key, _, found := strings.Cut(text, ":")
	return found && isKey(key) &&
		(unicode.IsLower(rune(key[0])) || normalizeKey(key) == "name" || normalizeKey(key) == "description")
}

// isBlank includes format characters such as the byte order mark and the zero-width space.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func findMargin(header string) int {
	for line := range strings.Lines(header) {
		if !onlyComments(line) {
			return indentOf(line)
		}
	}
	return 0
}

func isFence(line string) bool {
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	return len(line) >= len("---") && strings.Trim(line, "-") == ""
}

func cutAtFence(text string) (header, body string, found bool) {
	offset := 0
	for line := range strings.Lines(text) {
		if isFence(line) || strings.TrimRightFunc(line, unicode.IsSpace) == "..." {
			return text[:offset], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return text, "", false
}

func onlyComments(header string) bool {
	for line := range strings.Lines(header) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// Text returns the value of key as text, or "" if key is absent. A value that YAML parses
// as a list or a map, such as "[file]", is returned as raw text.
func (d Document) Text(key string) string { return d.fields[normalizeKey(key)].toText() }

// List returns a YAML list's items, or those of a string that is split on commas and
// spaces outside parentheses, as in "Read, Bash(git add *)".
func (d Document) List(key string) (items []string) {
	for _, text := range d.fields[normalizeKey(key)].toItems() {
		items = append(items, splitList(text)...)
	}
	return items
}

// DenyList is [Document.List] for denied tools or rules. It returns an
// error if an item is not a valid tool pattern.
func (d Document) DenyList(key string) ([]string, error) {
	items := d.List(key)
	for _, item := range items {
		name, _, _ := strings.Cut(item, "(")
		if name == "" || strings.HasSuffix(name, ".") || strings.Trim(name, toolPatternCharacters) != "" ||
			strings.Count(item, "(") > strings.Count(item, ")") {
			return nil, sdk.WithHint(
				fmt.Errorf("the field %s has the item %.40q, which is not a tool name", key, item),
				"write a list, as in "+key+": Write, Edit",
			)
		}
	}
	return items, nil
}

// Bool returns the boolean value of key, or defaultValue if key is absent or empty.
func (d Document) Bool(key string, defaultValue bool) (bool, error) {
	switch text := d.Text(key); strings.ToLower(text) {
	case "":
		return defaultValue, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return defaultValue, sdk.WithHint(fmt.Errorf("the field %s is %.40q", key, text), "write true or false")
	}
}

func splitList(text string) []string {
	parts := toolname.SplitRules(text)
	items := parts[:0]
	for _, part := range parts {
		// Remove the punctuation that remains from a list that is not valid YAML.
		part = strings.Trim(part, `"'[]`)
		if part != "" && part != "-" {
			items = append(items, part)
		}
	}
	return items
}
