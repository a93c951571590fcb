package shellscan

import (
	"os"
	"path"
	"slices"
	"strings"
)

// maxGlobEntries is the maximum number of directory entries that one glob examines.
const maxGlobEntries = 5000

// expandGlob returns the words that b expands to. The result is never empty.
func (s *scanner) expandGlob(b wordBuilder, current shellState) []Word {
	s.consumeSteps(1)
	// An unclosed "[" is a literal, as in the test command "[".
	b.wildcardIndexes = slices.DeleteFunc(b.wildcardIndexes, func(i int) bool {
		return !b.Unknown && b.Text[i] == '[' && !strings.Contains(b.Text[i:], "]")
	})
	if len(b.wildcardIndexes) == 0 {
		return []Word{b.Word}
	}
	b.isExpanded, b.isGlobMatch = true, true
	names, ok := s.findGlobMatches(b, current)
	switch {
	case !ok:
		b.Text, b.Unknown = b.Text[:b.wildcardIndexes[0]], true
		return []Word{b.Word}
	case len(names) == 0:
		return []Word{b.Word}
	}
	words := make([]Word, len(names))
	for i, name := range names {
		words[i] = Word{Text: name, isExpanded: true, isGlobMatch: true}
	}
	return words
}

func (s *scanner) findGlobMatches(b wordBuilder, current shellState) (matches []string, ok bool) {
	if current.resolvePath(b.Word) == "" || s.stepCount > maxSteps {
		return nil, false
	}
	matches = []string{""}
	offset, entryCount := 0, 0
	for segment := range strings.SplitAfterSeq(b.Text, "/") {
		name := strings.TrimSuffix(segment, "/")
		pattern, hasWildcard := b.buildPattern(offset, offset+len(name))
		offset += len(segment)
		if hasWildcard && !isUnambiguousPattern(pattern) {
			return nil, false
		}
		var next []string
		for _, prefix := range matches {
			if !hasWildcard {
				next = append(next, prefix+segment)
				continue
			}
			entries, _ := os.ReadDir(current.resolvePath(Word{Text: prefix + "."})) // the shell skips unreadable directories
			entryCount += len(entries) + 1
			if entryCount > maxGlobEntries {
				return nil, false
			}
			for _, entry := range entries {
				if matched, _ := path.Match(pattern, entry.Name()); matched && (entry.Name()[0] != '.' || name[0] == '.') {
					next = append(next, prefix+entry.Name()+segment[len(name):])
				}
			}
		}
		matches = next
	}
	s.consumeSteps(entryCount / 10)
	return slices.DeleteFunc(matches, func(name string) bool {
		_, err := os.Lstat(current.resolvePath(Word{Text: name}))
		return err != nil
	}), true
}

// buildPattern converts b.Text[from:to] to a [path.Match] pattern.
func (b wordBuilder) buildPattern(from, to int) (pattern string, hasWildcard bool) {
	var out []byte
	for i := from; i < to; i++ {
		if _, isWildcard := slices.BinarySearch(b.wildcardIndexes, i); isWildcard {
			hasWildcard = true
		} else if strings.IndexByte(`*?[\`, b.Text[i]) >= 0 {
			out = append(out, '\\')
		}
		out = append(out, b.Text[i])
	}
	return string(out), hasWildcard
}

// isUnambiguousPattern reports whether every bash version matches pattern as [path.Match] does. In
// older versions, ".*" matches "..".
func isUnambiguousPattern(pattern string) bool {
	matchesParent, err := path.Match(pattern, "..")
	hasPortableBrackets := !strings.Contains(pattern, "[") ||
		!strings.ContainsAny(pattern, `!^:=\`) && !strings.Contains(pattern, "[.")
	return err == nil && hasPortableBrackets && (!matchesParent || pattern[0] != '.')
}

// recordListing records the files whose names a glob reveals.
func (s *scanner) recordListing(words []Word, current shellState) {
	for _, w := range words {
		if w.isGlobMatch {
			s.Files = append(s.Files, Access{Path: current.resolvePath(w), Inner: s.inInnerCommand})
		}
	}
}
