package transcript

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"weft/adapters/styled"
)

const maxLinkBytes = 2000

// addLinks returns rows with hyperlinks on URLs and file paths. If isTitle is set,
// a file name without a directory is also linked.
func (v *View) addLinks(rows []styled.Line, isTitle bool) []styled.Line {
	linkedRows := slices.Clone(rows)
	for line := range styled.LogicalLines(rows) {
		if !strings.ContainsAny(line.Text, "/.") {
			continue
		}
		offset := 0
		for word := range strings.FieldsFuncSeq(line.Text, isLinkBoundary) {
			offset += strings.Index(line.Text[offset:], word)
			start, text := trimPunctuation(word)
			if target := v.resolveLinkTarget(text, isTitle); target != "" {
				line.MapRange(linkedRows, offset+start, offset+start+len(text), func(s *styled.Span) {
					if s.Link == "" {
						s.Link = target
					}
				})
			}
			offset += len(word)
		}
	}
	return linkedRows
}

func isLinkBoundary(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>|…，。、", r)
}

// trimPunctuation removes sentence punctuation around word. start is the byte
// offset of text in word.
func trimPunctuation(word string) (start int, text string) {
	text = strings.TrimLeft(word, "([{@")
	start, text = len(word)-len(text), strings.TrimRight(text, ".,;:!?]}")
	if !strings.Contains(text, "(") {
		text = strings.TrimRight(text, ").,")
	}
	return start, text
}

func (v *View) resolveLinkTarget(word string, isTitle bool) string {
	if len(word) > maxLinkBytes || !strings.ContainsAny(word, "/.") {
		return ""
	}
	if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
		if parsed, err := url.Parse(word); err == nil && parsed.Host != "" {
			return parsed.String()
		}
		return ""
	}
	file, position, _ := strings.Cut(word, ":")
	extension := path.Ext(file)
	hasExtension := len(extension) > 1 && len(extension) <= 7 && unicode.IsLetter(rune(extension[1]))
	isWellFormed := !strings.ContainsAny(file, "()*?=$\\{}[]") && strings.Trim(position, "0123456789:-") == ""
	isBareName := position == "" && !strings.Contains(file, "/")
	if !hasExtension || !isWellFormed || isBareName && !isTitle {
		return ""
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = path.Join(v.Home, rest)
	} else if !path.IsAbs(file) {
		file = path.Join(v.state.Config.Dir, file)
	}
	return (&url.URL{Scheme: "file", Host: v.Hostname, Path: file}).String()
}
