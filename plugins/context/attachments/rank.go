package attachments

import (
	"context"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxCompletions = 50

// An indexEntry is a path with precomputed data for matching. A directory's path ends in a slash.
type indexEntry struct {
	path        string
	folded      string // path after foldPath; shares memory with path if they are equal
	bytes       byteSet
	baseOffset  int32 // offset of the base name in folded
	rankPenalty int32 // tiebreaker between matches of the same kind
}

// A byteSet is a bitmask of the bytes in a string. A path can match
// only if its set is a superset of the query's.
type byteSet uint64

func newByteSet(text string) (set byteSet) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

// foldPath removes differences of case and of Unicode normal form.
func foldPath(path string) string { return strings.ToLower(norm.NFC.String(path)) }

// appendEntry appends an entry for path, unless path has invalid UTF-8 or control characters.
func appendEntry(entries []indexEntry, path string) []indexEntry {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return entries
	}
	folded := foldPath(path)
	name := strings.TrimSuffix(folded, "/")
	penalty := 16*strings.Count(name, "/") + len(name)
	if strings.HasPrefix(name, ".") || strings.Contains(name, "/.") {
		penalty += 24
	}
	return append(entries, indexEntry{
		path: path, folded: folded, bytes: newByteSet(folded),
		baseOffset: int32(strings.LastIndexByte(name, '/') + 1), rankPenalty: int32(penalty),
	})
}

// The match kinds, best first. Their spacing exceeds any penalty that is added to them.
const (
	wholePath = iota << 20
	wholeName
	startOfName
	insideName
	startOfPath
	insidePath
	subsequenceInName
	subsequenceInPath
	noMatch
)

// gapCost is the cost per byte of the span of a subsequence match.
const gapCost = 8

// matchCost returns a lower value for a better match. query must be a result of foldPath.
func (e *indexEntry) matchCost(query string) int {
	if query == "" {
		return int(e.rankPenalty)
	}
	spanLength, ok := matchSubsequence(e.folded, query)
	if !ok {
		return noMatch
	}
	name, matchKind := e.folded[e.baseOffset:], insidePath
	switch offset := strings.Index(name, query); {
	case strings.TrimSuffix(e.folded, "/") == strings.TrimSuffix(query, "/"):
		matchKind = wholePath
	case offset == 0 && (len(name) == len(query) || name[len(query)] == '.' || name[len(query)] == '/'):
		matchKind = wholeName
	case offset == 0:
		matchKind = startOfName
	case offset > 0:
		matchKind = insideName
	case strings.HasPrefix(e.folded, query):
		matchKind = startOfPath
	case !strings.Contains(e.folded, query):
		matchKind = subsequenceInPath + gapCost*spanLength
		if spanLength <= len(name) {
			if inName, ok := matchSubsequence(name, query); ok {
				matchKind = subsequenceInName + gapCost*inName
			}
		}
	}
	return matchKind + int(e.rankPenalty)
}

// matchSubsequence searches for query as a subsequence of text, from the end so that the
// base name matches first. It returns the length of the matched span.
func matchSubsequence(text, query string) (spanLength int, ok bool) {
	end, queryIndex := -1, len(query)-1
	for i := len(text) - 1; i >= queryIndex; i-- {
		if text[i] != query[queryIndex] {
			continue
		}
		end = max(end, i)
		if queryIndex == 0 {
			return end - i + 1, true
		}
		queryIndex--
	}
	return 0, false
}

// rankMatches returns the paths that match query, best first. An
// empty query matches the top-level entries.
func rankMatches(ctx context.Context, entries []indexEntry, query string) []string {
	type match struct {
		path string
		cost int
	}
	query = foldPath(query)
	queryBytes, maxCost := newByteSet(query), noMatch
	top := make([]match, 0, maxCompletions+1)
	for i := range entries {
		e := &entries[i]
		if i%4096 == 0 && ctx.Err() != nil {
			return nil
		}
		if e.bytes&queryBytes != queryBytes || query == "" && e.baseOffset > 0 {
			continue
		}
		cost := e.matchCost(query)
		if cost >= maxCost {
			continue
		}
		index := sort.Search(len(top), func(i int) bool { return top[i].cost > cost })
		top = slices.Insert(top, index, match{e.path, cost})
		if len(top) >= maxCompletions {
			top, maxCost = top[:maxCompletions], top[maxCompletions-1].cost
		}
	}
	paths := make([]string, len(top))
	for i, m := range top {
		paths[i] = m.path
	}
	return paths
}
