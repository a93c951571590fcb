package main

import (
	"fmt"
	"slices"
	"strings"

	"weft/cmd/internal/cli"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newDocumentedRoot returns the root command with the default commands and flags that cobra adds only
// on execution.
func newDocumentedRoot() *cobra.Command {
	root := cli.NewCommandTree()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	return root
}

// A flagHelp is a flag's syntax, such as "-r, --resume ID", and its usage text.
type flagHelp struct{ syntax, usage string }

func listFlags(cmd *cobra.Command) (flags []flagHelp) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		syntax := "--" + f.Name
		if f.Shorthand != "" {
			syntax = "-" + f.Shorthand + ", " + syntax
		}
		if isSwitch := f.NoOptDefVal != ""; !isSwitch {
			syntax += " " + strings.ToUpper(value)
		}
		flags = append(flags, flagHelp{syntax, usage})
	})
	return flags
}

func generateCommandsPage(help helpScreen, root *cobra.Command) string {
	p := newMarkdownPage(
		"Commands reference",
		"[Slash commands](#slash-commands) run inside weft. [Flags](#flags) and [subcommands](#subcommands) are given on the command line.",
	)
	p.writeParagraph(
		"## Slash commands\n\nYour [skills and Markdown commands](../guide/skills.md), and the prompts of MCP servers, are also available as slash commands.",
	)
	p.writeTableHeader("Command", "Description")
	for _, c := range slices.SortedFunc(slices.Values(help.commands), func(a, b helpRow) int { return strings.Compare(a.name, b.name) }) {
		p.writeRow(formatCode(c.name), escapeMarkdown(c.summary))
	}
	p.writeParagraph("## Flags\n\n" + formatCode(root.Use))
	p.writeFlags(root)
	p.writeParagraph("## Subcommands")
	for _, sub := range root.Commands() {
		p.writeParagraph(fmt.Sprintf("### weft %s\n\n%s\n\n%s.", sub.Name(), formatCode("weft "+sub.Use), escapeMarkdown(sub.Short)))
		p.writeFlags(sub)
	}
	return p.String()
}

func (p *markdownPage) writeFlags(cmd *cobra.Command) {
	for i, f := range listFlags(cmd) {
		if i == 0 {
			p.writeTableHeader("Flag", "Description")
		}
		p.writeRow(formatCode(f.syntax), escapeMarkdown(f.usage))
	}
}
