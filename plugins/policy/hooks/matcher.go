package hooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A matcher selects the tools, or other subjects, that a hook applies to. The zero value matches all.
type matcher struct {
	text    string
	names   []string
	pattern *regexp.Regexp
}

func parseMatcher(text string) (matcher, error) {
	m := matcher{text: strings.TrimSpace(text)}
	isSeparator := func(r rune) bool { return r == '|' || r == ',' || unicode.IsSpace(r) }
	isRegexpChar := func(r rune) bool {
		return !isSeparator(r) && !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}
	switch {
	case m.text == "*":
	case !strings.ContainsFunc(m.text, isRegexpChar):
		m.names = strings.FieldsFunc(m.text, isSeparator)
	default:
		var err error
		m.pattern, err = regexp.Compile(m.text)
		if err != nil {
			return matcher{}, fmt.Errorf("invalid matcher %q: %w", m.text, err)
		}
	}
	return m, nil
}

func (m matcher) matches(subject string) bool {
	if m.pattern != nil {
		return m.pattern.MatchString(subject)
	}
	return len(m.names) == 0 || slices.ContainsFunc(m.names, func(name string) bool { return strings.EqualFold(name, subject) })
}
