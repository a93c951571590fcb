package mention

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWordBytes is the maximum path length on the supported systems.
const maxWordBytes = 4096

// Lines yields the lines of Markdown, each with its ending, and whether it is
// part of a fenced block.
func Lines(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		openFence := ""
		for line := range strings.Lines(text) {
			fenced := openFence != ""
			switch fence, rest := cutFence(line); {
			case fence == "":
			case openFence == "" && !strings.Contains(rest, "`"):
				openFence, fenced = fence, true
			case openFence != "" && strings.HasPrefix(fence, openFence) && strings.TrimSpace(rest) == "":
				openFence = ""
			}
			if !yield(line, fenced) {
				return
			}
		}
	}
}

func cutFence(line string) (fence, rest string) {
	line = strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], rest
}

// A word is a candidate file name, with quotes and escapes removed.
type word struct {
	text      string
	hasAtSign bool // the word followed an "@"
}

// scanWords yields what follows each "@", and whatever looks like an image's path, outside code.
func scanWords(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		for line, fenced := range Lines(text) {
			for !fenced && line != "" {
				var w word
				w, line = scanWord(line)
				if w.text != "" && len(w.text) <= maxWordBytes && !yield(w) {
					return
				}
			}
		}
	}
}

// scanWord consumes at least one byte of line. w is empty unless
// line starts with a mention or an image path.
func scanWord(line string) (w word, rest string) {
	switch line[0] {
	case ' ', '\t', '\r', '\n', '(', '[', '*':
		return word{}, line[1:]
	case '`':
		return word{}, skipCode(line)
	case '@':
		name, rest, _ := cutQuoted(line[1:])
		tail, rest := cutUnquoted(rest) // a range may follow the quotes
		return word{text: name + tail, hasAtSign: true}, rest
	case '"', '\'':
		if name, rest, ok := cutQuoted(line); ok && hasImageExtension(name) && !strings.HasPrefix(name, "@") {
			return word{text: name}, rest
		}
		return word{}, line[1:]
	}
	text, rest := cutUnquoted(line)
	if !hasImageExtension(strings.TrimRightFunc(text, isTrailingPunctuation)) {
		text = ""
	}
	return word{text: text}, rest
}

func skipCode(line string) string {
	rest := strings.TrimLeft(line, "`")
	ticks := line[:len(line)-len(rest)]
	if end := strings.Index(rest[:min(len(rest), maxWordBytes)], ticks); end >= 0 {
		return rest[end+len(ticks):]
	}
	return rest
}

func cutQuoted(text string) (inside, rest string, ok bool) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		inside, rest, ok = strings.Cut(text[1:], text[:1])
		if ok {
			return inside, rest, true
		}
	}
	return "", text, false
}

// cutUnquoted reads text up to whitespace. A backslash escapes the next
// byte, as in a path that is dragged into a terminal.
func cutUnquoted(text string) (unescaped, rest string) {
	end := 0
	for ; end < len(text) && !strings.ContainsRune(" \t\r\n`", rune(text[end])); end++ {
		if text[end] == '\\' && end+1 < len(text) {
			end++
		} else if text[end] == '@' && end > 0 && startsMention(text[:end]) {
			break
		}
	}
	return removeEscapes(text[:end]), text[end:]
}

// startsMention reports whether an "@" after before starts a mention, and
// is not part of an email address or a file name.
func startsMention(before string) bool {
	r, _ := utf8.DecodeLastRuneInString(before)
	return isNameDelimiter(r) || r == ':' || r == '(' || isUnspacedScript(r)
}

// isUnspacedScript reports whether a letter's script puts no spaces between words.
func isUnspacedScript(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func removeEscapes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var unescaped strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unescaped.WriteByte(text[i])
	}
	return unescaped.String()
}

func hasImageExtension(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 1 || len(name)-dot > len(".jpeg") {
		return false
	}
	switch strings.ToLower(name[dot:]) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp":
		return true
	}
	return false
}

// isNameDelimiter reports whether r can end a file name inside a word. A dot
// cannot: "@app.route" does not refer to the directory app.
func isNameDelimiter(r rune) bool {
	return strings.ContainsRune(`,;'")]`, r) || r >= utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSpace(r))
}

// isTrailingPunctuation reports whether r, at the end of a word, may be sentence punctuation.
func isTrailingPunctuation(r rune) bool {
	return isNameDelimiter(r) || strings.ContainsRune(".:!?*}>", r)
}
