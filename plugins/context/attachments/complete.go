package attachments

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/mention"
	"weft/plugins/internal/paths"
)

func (p *Plugin) completePath(ctx context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
	query, lines := mention.CutRange(strings.ReplaceAll(strings.TrimPrefix(call.Args, "@"), `"`, ""))
	if query == "~" || query == ".." {
		query += "/"
	}
	var matches []string
	if !isOutsideProject(query) {
		matches = rankMatches(ctx, p.index.loadEntries(ctx, query), strings.TrimPrefix(query, "./"))
	}
	if len(matches) == 0 { // ignored files match too, once their directory is typed
		matches = p.searchDirectory(ctx, query)
	}
	completions := make([]sdk.Completion, len(matches))
	for i, match := range matches {
		completions[i].Args = match
		if !strings.HasSuffix(match, "/") {
			completions[i].Args += lines
		}
	}
	return completions, ctx.Err()
}

func isOutsideProject(query string) bool {
	return strings.HasPrefix(query, "/") || strings.HasPrefix(query, "~/") || strings.HasPrefix(query, "../")
}

// searchDirectory returns the matches in the directory that query starts with.
func (p *Plugin) searchDirectory(ctx context.Context, query string) []string {
	dirPrefix, name := path.Split(query)
	dir := paths.Resolve(p.workspace, dirPrefix)
	if dirPrefix == "" || !paths.IsDirectory(dir) {
		return nil
	}
	dirEntries, _ := os.ReadDir(dir) // after an error, use the partial result
	var entries []indexEntry
	for _, e := range dirEntries {
		entries = appendEntry(entries, formatEntryName(dir, e))
	}
	matches := rankMatches(ctx, entries, name)
	for i := range matches {
		matches[i] = dirPrefix + matches[i]
	}
	return matches
}

// formatEntryName returns the name of e, with a trailing slash for a directory or a symlink to one.
func formatEntryName(dir string, e fs.DirEntry) string {
	if e.IsDir() || e.Type() == fs.ModeSymlink && paths.IsDirectory(filepath.Join(dir, e.Name())) {
		return e.Name() + "/"
	}
	return e.Name()
}
