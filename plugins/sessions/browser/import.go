package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
	"weft/plugins/internal/textutil"
	"weft/plugins/sessions/internal/sessionlist"
)

// importSessions imports the sessions and files in names, or every external session if names is empty.
func (p *Plugin) importSessions(ctx context.Context, call sdk.SubcommandContext, names []string) error {
	found, err := p.selectExternalSessions(ctx, call, names)
	if err != nil || call.Flags.IsSet("list") {
		return err
	}
	failedCount := 0
	for _, f := range found {
		result, err := p.imports.Import(ctx, f.Importer, f.Key)
		switch {
		case err == nil:
			fmt.Fprintln(call.Out, formatImportResult(f, result))
		case len(found) == 1 || ctx.Err() != nil:
			return err
		default:
			failedCount++
			fmt.Fprintln(call.Err, "warning:", view.StripControls(err.Error()))
		}
	}
	if failedCount > 0 {
		return fmt.Errorf("%d of %d sessions were not imported", failedCount, len(found))
	}
	return nil
}

func (p *Plugin) selectExternalSessions(
	ctx context.Context, call sdk.SubcommandContext, names []string,
) (chosen []sdk.ExternalSession, err error) {
	var found []sdk.ExternalSession
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !p.isFile(name) }) {
		found, err = p.imports.List(ctx)
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(call.Err, "warning:", view.StripControls(err.Error()))
		}
	}
	for _, name := range names {
		f, err := p.resolveExternalSession(found, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, f)
	}
	if len(names) > 0 {
		return chosen, ctx.Err()
	}
	if len(found) == 0 {
		fmt.Fprintln(call.Err, "No other program has sessions of this project.")
		return nil, ctx.Err()
	}
	for _, f := range found {
		line := fmt.Sprintf(
			"%s  %s  %s: %s",
			view.StripControls(f.ID),
			f.UpdatedAt.Local().Format(timeLayout),
			f.Program,
			formatExternalTitle(f),
		)
		if f.Session != "" {
			line += " (imported as " + f.Session + ")"
		}
		fmt.Fprintln(call.Out, line)
	}
	if !call.Flags.IsSet("list") && isInteractive(call) &&
		!lineprompt.Confirm(ctx, call.In, call.Err, "Import "+textutil.FormatCount(len(found), "session")+"?") {
		return nil, &sdk.Error{Code: sdk.ErrDeclined.Code, Message: "nothing was imported"}
	}
	return found, nil
}

func (p *Plugin) isFile(name string) bool {
	info, err := os.Stat(p.workspace.Abs(name))
	return err == nil && !info.IsDir()
}

// resolveExternalSession resolves name, which is a file path, an ID in found, or a unique prefix of
// such an ID.
func (p *Plugin) resolveExternalSession(found []sdk.ExternalSession, name string) (sdk.ExternalSession, error) {
	const hint = "weft session import --list shows the ids; a session of another project needs its file"
	if p.isFile(name) {
		return sdk.ExternalSession{Key: p.workspace.Abs(name)}, nil
	}
	var matches []sdk.ExternalSession
	for _, f := range found {
		if f.ID == name {
			return f, nil
		}
		if name != "" && strings.HasPrefix(f.ID, name) {
			matches = append(matches, f)
		}
	}
	switch len(matches) {
	case 0:
		return sdk.ExternalSession{}, sdk.WithHint(
			fmt.Errorf("%q is neither a file nor another program's session of this project", name), hint,
		)
	case 1:
		return matches[0], nil
	}
	return sdk.ExternalSession{}, sdk.WithHint(errors.New("several ids begin with "+name), hint)
}

func formatImportResult(f sdk.ExternalSession, result sdk.ImportResult) string {
	source := view.StripControls(cmp.Or(f.ID, f.Key))
	if result.Outdated {
		const format = "Already imported %s from %s as %s. The source has grown since, and that part is not imported, " +
			"because the session is open or was continued. Delete it to import the source again."
		return fmt.Sprintf(format, source, result.Program, result.Session)
	}
	if result.AlreadyImported {
		return fmt.Sprintf("Already imported %s from %s as %s.", source, result.Program, result.Session)
	}
	line := fmt.Sprintf("Imported %s from %s as %s.", source, result.Program, result.Session)
	if result.Skipped > 0 {
		line += " Skipped " + textutil.FormatCount(result.Skipped, "unknown or damaged record") + "."
	}
	if len(result.Omitted) > 0 {
		line += " Not imported: " + view.StripControls(strings.Join(result.Omitted, ", ")) + "."
	}
	return line
}

func formatExternalTitle(f sdk.ExternalSession) string {
	return sessionlist.FormatTitle(sdk.SessionListing{Title: f.Title})
}

// listImportableSessions returns the external sessions whose ID equals text, or that are not yet
// imported and whose title contains every word of text. It ignores read errors, which "weft session
// import" reports.
func (p *Plugin) listImportableSessions(ctx context.Context, text string) []sdk.ExternalSession {
	found, _ := p.imports.List(ctx)
	words := strings.Fields(strings.ToLower(text))
	return slices.DeleteFunc(found, func(f sdk.ExternalSession) bool {
		title := strings.ToLower(f.Title + " " + f.Program)
		return f.ID != text && (f.Session != "" || slices.ContainsFunc(
			words, func(word string) bool { return !strings.Contains(title, word) },
		))
	})
}
