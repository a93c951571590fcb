package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
	"weft/plugins/sessions/internal/sessionexport"
	"weft/plugins/sessions/internal/sessionlist"
)

const (
	subcommandUsage = "list | search TEXT | export ID [FILE] | import [ID|FILE]... | delete ID"
	timeLayout      = "2006-01-02 15:04"
)

func (p *Plugin) runSubcommand(ctx context.Context, call sdk.SubcommandContext) error {
	verb, args := "list", call.Args
	if len(args) > 0 {
		verb, args = args[0], args[1:]
	}
	text := strings.TrimSpace(strings.Join(args, " "))
	switch {
	case verb != "export" && call.Flags.Get("format") != "":
		return sdk.WithHint(errors.New("--format is valid only for weft session export"), "use weft session "+subcommandUsage)
	case call.Flags.IsSet("list") && (verb != "import" || len(args) > 0):
		return sdk.WithHint(
			errors.New("--list is valid only for weft session import without arguments"),
			"use weft session import --list",
		)
	case verb == "import":
		return p.importSessions(ctx, call, args)
	case verb == "list" && len(args) == 0, verb == "search" && text != "":
		return p.printSessions(ctx, call, text)
	case verb == "export" && len(args) == 1:
		return p.exportSession(call, args[0], "")
	case verb == "export" && len(args) == 2:
		return p.exportSession(call, args[0], args[1])
	case verb == "delete" && len(args) == 1:
		return p.deleteSession(ctx, call, args[0])
	}
	return sdk.WithHint(fmt.Errorf("weft session cannot %q", strings.Join(call.Args, " ")), "use weft session "+subcommandUsage)
}

// printSessions writes one line for each session that contains text, as soon as it is found.
func (p *Plugin) printSessions(ctx context.Context, call sdk.SubcommandContext, text string) error {
	stored, err := p.listSessions(0)
	if err != nil {
		return err
	}
	found := false
	for hit := range sessionlist.Search(ctx, p.repository, stored, text) {
		found = true
		if _, err := fmt.Fprintf(call.Out, "%s  %s  %s\n", view.StripControls(hit.ID), hit.UpdatedAt.Format(timeLayout), formatHit(hit)); err != nil {
			return err
		}
	}
	if !found && ctx.Err() == nil {
		fmt.Fprintln(call.Err, formatNoMatches(text))
	}
	return ctx.Err()
}

// exportSession writes session id to file, or to standard output if file is empty.
func (p *Plugin) exportSession(call sdk.SubcommandContext, id, file string) error {
	format, err := sessionexport.ParseFormat(cmp.Or(call.Flags.Get("format"), string(sessionexport.Markdown)))
	if file != "" && call.Flags.Get("format") == "" {
		format, err = sessionexport.DetectFormat(file)
	}
	if err != nil {
		return err
	}
	frames, replayed, err := p.repository.Read(id)
	if err != nil {
		return addListHint(err)
	}
	for _, warning := range replayed.Warnings {
		fmt.Fprintln(call.Err, "warning:", view.StripControls(warning))
	}
	content, err := format.Render(replayed.Header, frames)
	switch {
	case err != nil:
		return err
	case file != "":
		return sessionexport.Save(p.workspace.Abs(file), content)
	case lineprompt.IsTerminal(call.Out):
		content = []byte(view.StripControls(string(content)))
	}
	_, err = call.Out.Write(content)
	return err
}

func addListHint(err error) error {
	if errors.Is(err, sdk.ErrNotFound) {
		return sdk.WithHint(err, "weft session list shows this project's sessions")
	}
	return err
}
