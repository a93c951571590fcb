package skills

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// arguments is the state for substituting the placeholders of one file.
type arguments struct {
	dialect         *dialect
	text            string
	words           []string
	names           []string // the declared name of each position
	variables       map[string]string
	declaredCount   int      // the number of arguments that the front matter declares
	sequenceEnd     int      // see [findSequenceEnd]
	highestPosition int      // the highest N of a $N placeholder in the body
	consumed        bool     // a placeholder has consumed an argument
	notes           []string // for the model, about ambiguous occurrences
}

// A substitution is the value that replaces a placeholder.
type substitution struct {
	text string
	// words is text split into shell words.
	words []string
	// isFromFile marks a value that does not come from the arguments.
	isFromFile bool
}

// wordPattern parses quotes as a shell does, but treats an unmatched quote, as in "it's", as literal.
var wordPattern = compileLazily(`(?s)"((?:\\.|[^"\\])*)"(?:\s|$)|'([^']*)'(?:\s|$)|((?:\\ |="[^"]*"|='[^']*'|\S)+)`)

var quotedValue = compileLazily(`="([^"]*)"|='([^']*)'`)

func splitWords(text string) (words []string) {
	for _, m := range wordPattern().FindAllStringSubmatch(text, -1) {
		doubleQuoted := strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[1])
		bare := quotedValue().ReplaceAllString(strings.ReplaceAll(m[3], `\ `, " "), "=$1$2")
		words = append(words, doubleQuoted+m[2]+bare)
	}
	return words
}

func newArguments(f skillFile, text string, variables map[string]string) *arguments {
	a := &arguments{
		dialect: f.root.dialect, text: strings.TrimSpace(text), words: splitWords(text), names: f.argNames, variables: variables,
	}
	a.declaredCount = max(len(f.argNames), len(strings.Fields(f.argumentHint)))
	a.sequenceEnd = findSequenceEnd(a.dialect, f.body, a.declaredCount)
	for _, o := range a.findOccurrences(f.body, false) {
		if !o.isAmount {
			a.highestPosition = max(a.highestPosition, o.position)
		}
	}
	return a
}

// replacePlaceholders substitutes the placeholders of text in one pass, so that an inserted value is
// never parsed as a placeholder. isCommand is set if text is shell code.
func (a *arguments) replacePlaceholders(text string, isCommand bool, render func(substitution) string) string {
	var result strings.Builder
	offset := 0
	for _, o := range a.findOccurrences(text, isCommand) {
		f, ok := a.dialect.substitute(a, a.dialect.placeholders().FindStringSubmatch(text[o.start:o.end]))
		if ok && o.isAmbiguous && (!o.isAmount || a.hasArgument(o.position)) {
			a.addAmbiguityNote(text, o, f.text)
		}
		if !ok || o.isAmount {
			continue
		}
		a.consumed = a.consumed || !f.isFromFile
		result.WriteString(text[offset:o.start] + render(f))
		offset = o.end
	}
	return result.String() + text[offset:]
}

func (a *arguments) expandText(text string) string {
	return a.replacePlaceholders(text, false, func(f substitution) string { return f.text })
}

// formatTrailer returns the text that follows the body: the arguments, if no placeholder
// consumed any, and the notes about ambiguous occurrences.
func (a *arguments) formatTrailer() (text string) {
	if !a.consumed && a.text != "" && a.dialect.appendsArgs {
		text = "\n\n" + a.dialect.argsLabel + a.text
	}
	if len(a.notes) > 0 {
		text += "\n\n" + strings.Join(a.notes, "\n")
	}
	return text
}

func (a *arguments) selectAll() substitution { return substitution{text: a.text, words: a.words} }

// selectRange returns up to count words, starting at the zero-based index from.
func (a *arguments) selectRange(from, count int) substitution {
	if from < 0 || from >= len(a.words) {
		return substitution{}
	}
	words := a.words[from:][:min(count, len(a.words)-from)]
	return substitution{text: strings.Join(words, " "), words: words}
}

// parseDigits returns math.MaxInt if digits overflows, and zero if it is empty.
func parseDigits(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func substituteClaude(a *arguments, m []string) (substitution, bool) {
	position, name, variable := m[1]+m[2], m[3], m[4]
	// A hyphen either belongs to the name or starts literal text, as in "$issue-fix".
	name, suffix := name, ""
	if i := strings.IndexByte(name, '-'); i >= 0 && !slices.Contains(a.names, name) {
		name, suffix = name[:i], name[i:]
	}
	var f substitution
	switch value, known := a.variables[variable]; {
	case known:
		f = substitution{text: value, words: []string{value}, isFromFile: true}
	case position != "":
		f = a.selectRange(parseDigits(position), 1)
		if f.words == nil && m[0][0] != '\\' {
			return f, false
		}
	case name == "ARGUMENTS":
		f = a.selectAll()
	case name != "" && slices.Contains(a.names, name):
		f = a.selectRange(slices.Index(a.names, name), 1)
	default:
		return f, false
	}
	if literal, escaped := strings.CutPrefix(m[0], `\`); escaped {
		return substitution{text: literal, isFromFile: true}, true
	}
	if suffix != "" {
		f.text += suffix
		f.words = []string{f.text}
	}
	return f, true
}

func substituteOpencode(a *arguments, m []string) (substitution, bool) {
	switch n := parseDigits(m[1]); {
	case m[1] == "":
		return a.selectAll(), true
	case n == a.highestPosition:
		return a.selectRange(n-1, unlimited), true
	default:
		return a.selectRange(n-1, 1), true
	}
}

func substitutePi(a *arguments, m []string) (substitution, bool) {
	position, fallback, from, count := m[1]+m[2], m[3], m[4], m[5]
	f := a.selectRange(0, unlimited)
	switch {
	case count != "":
		f = a.selectRange(max(parseDigits(from), 1)-1, parseDigits(count))
	case from != "":
		f = a.selectRange(max(parseDigits(from), 1)-1, unlimited)
	case position != "" && position != "@" && position != "ARGUMENTS":
		f = a.selectRange(parseDigits(position)-1, 1)
	}
	f.text = cmp.Or(f.text, fallback)
	return f, true
}
