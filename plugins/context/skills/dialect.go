package skills

import (
	"regexp"
	"sync"
)

// A dialect is the file syntax of the agent that a search root belongs to.
type dialect struct {
	// usesNameField makes the field "name" override the directory name.
	usesNameField bool
	// hasToolRules enables allowed-tools and disallowed-tools.
	hasToolRules bool
	// embeds finds embedded commands and files. See [newEmbedPattern].
	embeds func() *regexp.Regexp
	// placeholders matches the placeholders, and substitute returns the value for one match.
	placeholders func() *regexp.Regexp
	substitute   func(a *arguments, match []string) (substitution, bool)
	// firstPosition is the N of the $N that selects the first argument.
	firstPosition int
	// appendsArgs appends argsLabel and the arguments to a body that has no placeholder.
	appendsArgs bool
	argsLabel   string
}

var (
	// claudeDialect also applies to weft's directories.
	claudeDialect = &dialect{
		hasToolRules: true, appendsArgs: true, argsLabel: "ARGUMENTS: ",
		embeds:       newEmbedPattern("(?ms:^[ \t]*```![ \t]*\n(.*?)^[ \t]*```)|(?:^|\\s)(!`[^`]+`)"),
		placeholders: compileLazily(`\\?\$(?:ARGUMENTS\[(\d+)\]|(\d+)\b|(\w[\w-]*)|\{(\w+)\})`), substitute: substituteClaude,
	}
	opencodeCommand = &dialect{
		appendsArgs: true, embeds: newEmbedPattern("()(!`[^`]+`)"),
		placeholders: compileLazily(`\$(?:ARGUMENTS|(\d+))`), substitute: substituteOpencode, firstPosition: 1,
	}
	piPrompt = &dialect{
		placeholders: compileLazily(`\$(?:ARGUMENTS|@|(\d+)|\{(\d+|@|ARGUMENTS):-([^}]*)\}|\{@:(\d+)(?::(\d+))?\})`),
		substitute:   substitutePi, firstPosition: 1,
	}
	standardSkill = &dialect{usesNameField: true, hasToolRules: true, appendsArgs: true}
	opencodeSkill = &dialect{usesNameField: true, appendsArgs: true}
)

// newEmbedPattern compiles a pattern with three groups. commands supplies the first two, the
// body of a fenced command and an inline command; the third matches "@file".
func newEmbedPattern(commands string) func() *regexp.Regexp {
	return compileLazily(commands + "|(?:^|[\\s(])(@[^\\s`,;)]+)")
}

func compileLazily(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
