package cli

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// promptPrefix hides the leading dash of a prompt from the flag parser. No process argument contains NUL.
const promptPrefix = "\x00"

// flagSyntax matches an argument that is a flag, or a mistyped one: a name without spaces, and optionally a value.
var flagSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-+[A-Za-z][^\s=]*(=|$)`)
})

// escapePrompt adds promptPrefix to each argument that starts with a dash but is neither a flag nor a flag's value.
func escapePrompt(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd.Flags().Lookup(reopenFlag) == nil { // only a command that launches a surface takes a prompt
		return args
	}
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch {
		case !strings.HasPrefix(args[i], "-"):
		case !flagSyntax().MatchString(args[i]):
			args[i] = promptPrefix + args[i]
		case consumesNextArgument(cmd, args[i]):
			i++
		}
	}
	return args
}

// consumesNextArgument reports whether the argument after arg is the value of one of cmd's flags.
func consumesNextArgument(cmd *cobra.Command, arg string) bool {
	if name, isLong := strings.CutPrefix(arg, "--"); isLong {
		flag := cmd.Flag(name)
		return flag != nil && flag.NoOptDefVal == ""
	}
	for i := 1; i < len(arg); i++ {
		for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.Root().PersistentFlags()} {
			if flag := flags.ShorthandLookup(arg[i : i+1]); flag != nil && flag.NoOptDefVal == "" {
				return i == len(arg)-1
			}
		}
	}
	return false
}

// joinPrompt returns the prompt that the positional arguments form, without promptPrefix.
func joinPrompt(args []string) string {
	return strings.ReplaceAll(strings.Join(args, " "), promptPrefix, "")
}
