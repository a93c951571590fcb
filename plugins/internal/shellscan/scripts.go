package shellscan

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// getSafeSedPattern matches the scripts that only select, print and substitute. A bracket expression must not
// contain the delimiter, because sed implementations parse that differently.
var getSafeSedPattern = sync.OnceValue(func() *regexp.Regexp {
	expression := func(delimiter string) string {
		const class = `\[:[a-z]+:\]`
		bracketCharPrefix := `[^\]\[\\\n` + delimiter
		return `(?:[^\[\\\n` + delimiter + `]|\\[^\n]|\[\^?(?:` + bracketCharPrefix + `^]|` + class + `)(?:` + bracketCharPrefix + `]|` + class + `)*\])*`
	}
	address := `(?:\d+(?:~\d+)?|\$|/` + expression("/") + `/I?)`
	commands := []string{`[pPdDqQnN=l]`}
	for _, delimiter := range []string{"/", `\|`, "#", ",", "@"} {
		commands = append(commands,
			`s`+delimiter+expression(delimiter)+delimiter+`(?:[^\\\n`+delimiter+`]|\\[^\n])*`+delimiter+`[gpiI\d]*`)
	}
	addressRange := `(?:` + address + `(?: *, *(?:` + address + `|\+\d+))?)? *!? *`
	anyCommand := strings.Join(commands, "|")
	return regexp.MustCompile(`^(?:[ ;\n]*` + addressRange + `(?:\{|(?:` + anyCommand + `|\}) *(?:[;\n}]|$)))*[ ;\n]*$`)
})

func (inv *invocation) analyzeSed() Effect {
	parsed := inv.parsePortableOptions("-nErsuz -e= --quiet --silent --regexp-extended --separate --null-data " +
		"--expression=")
	scripts, files := parsed.getValues("-e --expression"), parsed.operands
	if len(scripts) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	inv.recordReads(files...)
	if parsed.hasOption("-i -I --in-place") {
		inv.recordWrites(files...)
	}
	hasUnsafeScript := func(w Word) bool { return !getSafeSedPattern().MatchString(w.Text) }
	return toReadEffect(!parsed.hasUnknownOption && !slices.ContainsFunc(scripts, hasUnsafeScript))
}

func (inv *invocation) analyzeAwk() Effect {
	var parsed arguments
	rest := optionGrammar("-Fv=").parseLeadingOptions(&parsed, inv.args)
	if len(rest) == 0 {
		return EffectUnknown
	}
	inv.recordReads(rest[1:]...)
	program := strings.ReplaceAll(rest[0].Text, "||", "")
	// Before the first print, ">" can only compare, and "|" is part of a pattern.
	_, afterPrint, _ := strings.Cut(program, "print")
	hasSideEffects := strings.ContainsAny(afterPrint, ">|") ||
		containsAnyWord(program, "@ system getline extension ARGV SYMTAB ENVIRON \\\n")
	if containsAnyWord(strings.ReplaceAll(program, " ", ""), "system(") {
		inv.markUnlisted(describeUnknownCommand(inv.name))
	}
	hasTrailingOption := slices.ContainsFunc(rest[1:], func(w Word) bool { return strings.HasPrefix(w.Text, "-") })
	return toReadEffect(!parsed.hasUnknownOption && areKnown(rest) && !hasSideEffects && !hasTrailingOption)
}

func (inv *invocation) analyzeJq() Effect {
	var args []Word
	for i := 0; i < len(inv.args); i++ {
		if isOneOf(inv.args[i].Text, "--arg --argjson") && i+2 < len(inv.args) && areKnown(inv.args[i:i+3]) &&
			!slices.ContainsFunc(args, func(w Word) bool { return w.Text == "--" }) {
			i += 2 // a name and its value
			continue
		}
		args = append(args, inv.args[i])
	}
	const options optionGrammar = "-acCejMnrRsS --raw-output --join-output --compact-output --slurp --raw-input " +
		"--null-input --sort-keys --exit-status --tab --indent="
	parsed := options.parseArguments(args)
	if len(parsed.operands) == 0 {
		return toReadEffect(!parsed.hasUnknownOption)
	}
	inv.recordReads(parsed.operands[1:]...)
	return toReadEffect(!parsed.hasUnknownOption &&
		!containsAnyWord(parsed.operands[0].Text, "env ENV import include modulemeta"))
}

func containsAnyWord(text, words string) bool {
	return slices.ContainsFunc(strings.Split(words, " "), func(word string) bool { return strings.Contains(text, word) })
}
