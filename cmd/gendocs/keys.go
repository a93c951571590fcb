package main

import (
	"regexp"
	"strings"

	"weft/cmd/internal/testenv"
	"weft/tui/composer"
)

// A helpRow describes a key binding or a slash command. action is set only for a key that can be
// rebound.
type helpRow struct{ name, summary, action string }

type helpScreen struct{ keys, commands []helpRow }

// readHelpScreen parses /help from a terminal that is large enough to show all of it. Only that screen
// lists the keys and commands of both the TUI and the plugins.
func readHelpScreen(t testenv.TB, program string) (help helpScreen) {
	t.Helper()
	composerKeys := composer.Keys()
	term := testenv.New(t, program).OpenTUI()
	term.Resize(200, 200)
	term.SubmitLine("/help")
	term.WaitForText("(" + composerKeys[len(composerKeys)-1].Name + ")")

	columns := regexp.MustCompile(`^(\S.*?)  +(\S.*?)(?:  +\((\w+)\))?$`)
	var section *[]helpRow
	for line := range strings.Lines(term.ScreenText()) {
		line = strings.TrimSpace(line)
		switch cells := columns.FindStringSubmatch(line); {
		case line == "Keys":
			section = &help.keys
		case line == "Commands":
			section = &help.commands
		case line == "Editing":
			section = nil
		case section != nil && cells != nil:
			*section = append(*section, helpRow{cells[1], cells[2], cells[3]})
		}
	}
	if len(help.keys) == 0 || len(help.commands) == 0 {
		t.Fatalf("found no keys or no commands in /help:\n%s", term.ScreenText())
	}
	return help
}

func generateKeysPage(help helpScreen) string {
	p := newMarkdownPage(
		"Keys reference",
		"`/help` shows your current bindings. To [rebind](../guide/usage.md#keys) a key, name its action or its command in `[keys]`.",
	)
	p.writeTableHeader("Keys", "Description", "Action")
	for _, key := range help.keys {
		p.writeRow(formatCode(strings.Split(key.name, ", ")...), escapeMarkdown(key.summary), formatCode(key.action))
	}
	p.writeParagraph("## In the composer\n\nIf a key is in both tables, the first binding takes precedence whenever it applies.")
	p.writeTableHeader("Keys", "Description", "Action")
	for _, key := range composer.Keys() {
		p.writeRow(formatCode(key.Strokes...), escapeMarkdown(key.Summary), formatCode(key.Name))
	}
	return p.String()
}
