// Package mention finds the files that a text names with "@".
package mention

import (
	"cmp"
	"iter"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
)

const (
	// maxWords limits the file system lookups for a long text, such as a pasted log.
	maxWords     = 2000
	maxTrimCount = 8
)

// A Mention is a reference to an existing file or directory.
type Mention struct {
	Path  string // absolute
	IsDir bool
	// FirstLine and LastLine are inclusive line numbers. Zero means that the bound is absent.
	FirstLine, LastLine int
}

// Find returns the distinct mentions outside code in text, in order. An image path
// needs no "@". Relative paths are resolved against workspace.Dir.
func Find(text string, workspace sdk.Workspace) []Mention { return findMentions(text, workspace, true) }

// InPrompt is [Find] for the text that the user typed. It ignores piped
// text and, for a command, the expanded prompt.
func InPrompt(in sdk.Input, workspace sdk.Workspace) []Mention {
	return Find(cmp.Or(in.Command, in.UserText()), workspace)
}

// Marked is [Find] without image paths that lack an "@".
func Marked(text string, workspace sdk.Workspace) []Mention {
	return findMentions(text, workspace, false)
}

func findMentions(text string, workspace sdk.Workspace, bareImages bool) (found []Mention) {
	tried, seen := map[string]bool{}, map[Mention]bool{}
	for w := range scanWords(text) {
		if tried[w.text] || !w.hasAtSign && !bareImages {
			continue
		}
		tried[w.text] = true
		if len(tried) > maxWords {
			break
		}
		if m, ok := resolveWord(w, workspace); ok && !seen[m] {
			found, seen[m] = append(found, m), true
		}
	}
	return found
}

func resolveWord(w word, workspace sdk.Workspace) (Mention, bool) {
	if address, err := url.Parse(w.text); err == nil && address.Scheme == "file" {
		w.text = address.Path
	}
	for text := range candidateNames(w.text) {
		if m, ok := statMention(text, workspace); ok {
			return m, w.hasAtSign || !m.IsDir && hasImageExtension(m.Path)
		}
		if name, lines := CutRange(text); lines != "" {
			if m, ok := statMention(name, workspace); ok {
				m.FirstLine, m.LastLine = parseLineRange(lines)
				return m, w.hasAtSign
			}
		}
	}
	return Mention{}, false
}

// candidateNames yields text, and then its prefixes as trailing punctuation and prose are removed.
func candidateNames(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for trimCount := 0; trimCount < maxTrimCount && text != "" && yield(text); trimCount++ {
			switch last, size := utf8.DecodeLastRuneInString(text); {
			case last == '.':
				text = strings.TrimRight(text, ".")
			case isTrailingPunctuation(last):
				text = text[:len(text)-size]
			case isUnspacedScript(last):
				text = strings.TrimRightFunc(text, isUnspacedScript)
			default:
				text = text[:max(0, strings.LastIndexFunc(text, isNameDelimiter))]
			}
		}
	}
}

func statMention(name string, workspace sdk.Workspace) (Mention, bool) {
	if name == "/" || name == "~" || strings.Trim(name, ".") == "" { // more likely prose
		return Mention{}, false
	}
	path := paths.Resolve(workspace, name)
	info, err := os.Stat(path)
	return Mention{Path: path, IsDir: err == nil && info.IsDir()}, err == nil
}

var rangePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[:#]L?(?:(\d{1,9})(?::\d+|(-)L?(\d{0,9}))?)?$`)
})

// CutRange splits a line range such as ":10-20" or "#L10-L20" from text. The range may be incomplete.
func CutRange(text string) (name, lines string) {
	if !strings.ContainsAny(text, ":#") {
		return text, ""
	}
	lines = rangePattern().FindString(text)
	return strings.TrimSuffix(text, lines), lines
}

func parseLineRange(lines string) (first, last int) {
	match := rangePattern().FindStringSubmatch(lines)
	first, _ = strconv.Atoi(match[1]) // a missing number is zero
	last, _ = strconv.Atoi(match[3])
	switch {
	case match[2] == "":
		return first, first
	case last == 0:
		return first, 0
	}
	return max(1, min(first, last)), max(first, last)
}

// Write returns the mention of a path.
func Write(path string) string {
	if strings.ContainsAny(path, " \t`") && !strings.Contains(path, `"`) {
		return `@"` + path + `"`
	}
	var text strings.Builder
	for _, r := range path {
		if strings.ContainsRune(" \t`\"'\\@", r) {
			text.WriteByte('\\')
		}
		text.WriteRune(r)
	}
	return "@" + text.String()
}
