package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"weft/cmd/internal/cli"
)

const manHeader = `.\" Generated from the code by "task docs". Do not edit.
.TH WEFT 1 "" "weft ` + cli.Release + `" "User Commands"
.nh
.ad l
.SH NAME
weft \- a coding agent for the terminal
.SH SYNOPSIS
.B weft
[flags] [PROMPT]
.br
.B weft
COMMAND [flags] [ARGUMENTS]
.SH DESCRIPTION
weft reads and edits the files of the project that it starts in, runs commands, and asks before it acts.
It opens full-screen, where /help lists the keys and the slash commands.
With \-p it answers one prompt and exits.
`

const manFooter = `.SH FILES
.TP
.I ~/.config/weft/config.toml
User settings. XDG_CONFIG_HOME overrides ~/.config. Project settings are in .weft/config.toml and .weft/config.local.toml.
.TP
.I ~/.local/share/weft
Sessions and other stored data. XDG_DATA_HOME overrides ~/.local/share.
.SH SEE ALSO
The manual is in share/doc/weft, beside the bin directory that contains weft.
`

func generateManPage(root *cobra.Command) string {
	var page strings.Builder
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "…", "...").Replace
	writeEntry := func(term, text string) { fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n\\&%s\n", escape(term), escape(text)) }
	writeOptions := func(cmd *cobra.Command) {
		for _, f := range listFlags(cmd) {
			writeEntry(f.syntax, f.usage)
		}
	}
	page.WriteString(manHeader + ".SH OPTIONS\n")
	writeOptions(root)
	page.WriteString(".SH COMMANDS\n")
	for _, sub := range root.Commands() {
		writeEntry("weft "+sub.Use, sub.Short)
		page.WriteString(".RS\n")
		writeOptions(sub)
		page.WriteString(".RE\n")
	}
	page.WriteString(".SH ENVIRONMENT\n")
	writeEntry("ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY", "a provider's key; weft auth providers lists the other providers")
	for _, m := range listManifests() {
		for _, spec := range m.Settings {
			if spec.Env != "" {
				writeEntry(spec.Env, spec.Summary)
			}
		}
	}
	return page.String() + manFooter
}
