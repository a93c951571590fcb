package frontmatter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"weft/kernel/sdk"
)

// Has reports whether the front matter sets key, even to an empty value.
func (d Document) Has(key string) bool {
	_, ok := d.fields[normalizeKey(key)]
	return ok
}

// Keys returns the keys of the front matter, sorted, in lower case and without separators.
func (d Document) Keys() []string { return slices.Sorted(maps.Keys(d.fields)) }

// ValidateKeys checks keys that restrict what a file may do, so that none is silently ignored. It returns
// an error if one is misspelled, set twice, or written outside the top-level fields.
func (d Document) ValidateKeys(keys ...string) error {
	for _, key := range keys {
		for _, raw := range d.Keys() {
			isKnown := slices.ContainsFunc(keys, func(known string) bool { return normalizeKey(known) == raw })
			if !isKnown && isMisspelling(raw, normalizeKey(key)) {
				return sdk.WithHint(fmt.Errorf("front matter has the unknown key %q", raw), "write "+key+", or remove the key")
			}
		}
		if err := d.validatePosition(key); err != nil {
			return err
		}
	}
	return nil
}

func isMisspelling(raw, key string) bool {
	const shortKeyLength = 6
	maxDistance := 2
	if len(key) <= shortKeyLength {
		maxDistance = 1
	}
	if len(raw) > len(key)+maxDistance {
		return false
	}
	// A transposition has distance 2, which is too much for a short key.
	isAnagram := slices.Equal(slices.Sorted(slices.Values([]byte(raw))), slices.Sorted(slices.Values([]byte(key))))
	return isAnagram || levenshtein.ComputeDistance(raw, key) <= maxDistance
}

func (d Document) validatePosition(key string) error {
	topLevelCount, isBlockScalar := 0, false
	for line := range strings.Lines(d.header) {
		indented := indentOf(line) > d.margin
		if !indented && strings.TrimSpace(line) != "" {
			_, value, _ := strings.Cut(line, ":")
			isBlockScalar = strings.IndexAny(strings.TrimSpace(value), `|>"'`) == 0
		}
		firstWord, _, _ := strings.Cut(line, " ")
		switch {
		case indented && isBlockScalar, !assignsKey(line, key) && firstWord != key:
		case !d.Has(key):
			return sdk.WithHint(fmt.Errorf(
				"the line %.60q is not a top-level field of the front matter", strings.TrimSpace(line),
			),
				"write it unindented, as "+key+": VALUE")
		case !indented:
			topLevelCount++
		}
	}
	if topLevelCount > 1 {
		return sdk.WithHint(fmt.Errorf("front matter sets %s %d times", key, topLevelCount), "keep one of them")
	}
	if line := d.findInBody(key); line != "" && !d.Has(key) {
		return sdk.WithHint(fmt.Errorf("the line %.60q is outside the front matter", line),
			"start the file with a line of ---, then the fields, then another line of ---")
	}
	return nil
}

// findInBody returns a line of the body that sets key, or "". It skips code blocks, which
// may be examples, unless one starts the file. After front matter, it considers only
// lines directly above a line of dashes, as in a second block of fields.
func (d Document) findInBody(key string) (found string) {
	inCodeBlock, isFirstBlock := false, d.fields == nil && strings.HasPrefix(d.Body, "```")
	for line := range strings.Lines(d.Body) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
			isFirstBlock = isFirstBlock && !inCodeBlock
			inCodeBlock, found = !inCodeBlock, ""
		case inCodeBlock && !isFirstBlock:
		case assignsKey(line, key):
			if d.fields == nil {
				return trimmed
			}
			found = trimmed
		case trimmed == "":
			found = ""
		case found != "" && isFence(line):
			return found
		}
	}
	return ""
}

// assignsKey reports whether line has the form "key: value" or "key = value", in any spelling of key.
func assignsKey(line, key string) bool {
	end := strings.IndexAny(line, ":=：")
	if end < 0 {
		return false
	}
	name := strings.TrimFunc(line[:end], func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'{`, r) })
	return normalizeKey(name) == normalizeKey(key)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace)) }
