package shellscan

import (
	"slices"
	"strings"
)

// An optionGrammar lists a program's safe options, separated by spaces:
//
//	-abc     short options without a value
//	--long   a long option, which may have a value after "="
//	-ab=     short or long options that need a value
//	-ab?     short options whose value, if any, is attached
//	-#       a number, as in "head -5"
type optionGrammar string

type option struct {
	name  string // including the leading dashes
	value Word
}

// arguments holds a command's words, classified by an optionGrammar.
type arguments struct {
	options               []option
	operands              []Word
	separatorIndex        int  // the number of operands before "--", or -1
	hasUnknownOption      bool // an option is not in the grammar, or a word could be any option
	hasOptionAfterOperand bool // an option follows an operand
}

// getArity returns '=' if the option requires a value, '?' if the value is optional, ' ' if it has
// none, and 0 if the option is unknown.
func (g optionGrammar) getArity(name string) byte {
	for entry := range strings.SplitSeq(string(g), " ") {
		arity := byte(' ')
		if last := len(entry) - 1; last > 0 && (entry[last] == '=' || entry[last] == '?') {
			entry, arity = entry[:last], entry[last]
		}
		if entry == name ||
			len(name) == 2 && len(entry) > 1 && entry[1] != '-' && strings.IndexByte(entry[1:], name[1]) >= 0 {
			return arity
		}
	}
	return 0
}

// parseArguments parses options at any position, as GNU tools do.
func (g optionGrammar) parseArguments(words []Word) arguments {
	parsed := arguments{separatorIndex: -1}
	for len(words) > 0 {
		previousCount := len(parsed.options)
		words = g.parseLeadingOptions(&parsed, words)
		parsed.hasOptionAfterOperand = parsed.hasOptionAfterOperand ||
			len(parsed.operands) > 0 && (len(parsed.options) > previousCount || parsed.separatorIndex >= 0)
		if parsed.separatorIndex >= 0 {
			parsed.operands = append(parsed.operands, words...)
			break
		}
		if len(words) > 0 {
			parsed.operands, words = append(parsed.operands, words[0]), words[1:]
		}
	}
	parsed.hasUnknownOption = parsed.hasUnknownOption || !areKnown(parsed.operands)
	return parsed
}

// parseLeadingOptions adds the options before the first operand to parsed, and returns the remaining
// words.
func (g optionGrammar) parseLeadingOptions(parsed *arguments, words []Word) []Word {
	for len(words) > 0 && len(words[0].Text) > 1 && words[0].Text[0] == '-' {
		w := words[0]
		words = words[1:]
		parsed.hasUnknownOption = parsed.hasUnknownOption || w.Unknown
		if w.Text == "--" && !w.Unknown {
			parsed.separatorIndex = len(parsed.operands)
			break
		}
		if g.parseOption(parsed, w) && len(words) > 0 {
			parsed.options[len(parsed.options)-1].value = words[0]
			parsed.hasUnknownOption = parsed.hasUnknownOption || words[0].Unknown
			words = words[1:]
		}
	}
	return words
}

// parseOption adds the options in w to parsed, and reports whether the next word is the last option's
// value.
func (g optionGrammar) parseOption(parsed *arguments, w Word) bool {
	if w.Text[1] == '-' {
		name, value, attached := strings.Cut(w.Text, "=")
		arity := g.getArity(name)
		parsed.options = append(parsed.options, option{name, Word{Text: value, Unknown: w.Unknown}})
		parsed.hasUnknownOption = parsed.hasUnknownOption || arity == 0
		return arity == '=' && !attached
	}
	for i := 1; i < len(w.Text); i++ {
		name, rest := "-"+w.Text[i:i+1], w.Text[i+1:]
		arity := g.getArity(name)
		if arity == 0 && w.Text[i] >= '0' && w.Text[i] <= '9' {
			arity = g.getArity("-#")
		}
		if arity == '=' || arity == '?' {
			parsed.options = append(parsed.options, option{name, Word{Text: rest, Unknown: w.Unknown}})
			return arity == '=' && rest == ""
		}
		parsed.options = append(parsed.options, option{name: name})
		parsed.hasUnknownOption = parsed.hasUnknownOption || arity == 0
	}
	return false
}

// hasOption reports whether any option in names, a space-separated list, is present.
func (a arguments) hasOption(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return isOneOf(o.name, names) })
}

func (a arguments) getValues(names string) []Word {
	var values []Word
	for _, o := range a.options {
		if isOneOf(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}
