package files

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/agnivade/levenshtein"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/textutil"
)

const maxListedEntries = 100

// listDirectory returns the readable entries of dir, as the hint for a Read of a directory.
func listDirectory(call sdk.Call, dir string) string {
	entries, _ := os.ReadDir(dir) // the listing is optional
	lines := []string{"Use Glob to find files in it."}
	for _, entry := range entries {
		switch {
		case !call.MayRead(filepath.Join(dir, entry.Name())):
		case len(lines) > maxListedEntries:
			return strings.Join(append(lines, "…"), "\n")
		case entry.IsDir():
			lines = append(lines, textutil.ReplaceInvalidBytes(entry.Name())+"/")
		default:
			lines = append(lines, textutil.ReplaceInvalidBytes(entry.Name()))
		}
	}
	return strings.Join(lines, "\n")
}

// newNotFoundError returns the error for a missing file. Its hint suggests the readable sibling with the most
// similar name.
func (p *Plugin) newNotFoundError(call sdk.Call, f fileSnapshot) error {
	hint := "Relative paths start at " + cmp.Or(call.Dir, p.workspace.Dir) + ". Use Glob to find the file."
	dir, baseName := filepath.Split(f.path)
	entries, _ := os.ReadDir(dir) // dir may be missing too
	minDistance := min(len(baseName)/3, 3) + 1
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		distance := levenshtein.ComputeDistance(strings.ToLower(baseName), strings.ToLower(entry.Name()))
		if distance < minDistance &&
			call.MayRead(path) {
			minDistance, hint = distance, "Did you mean "+textutil.ReplaceInvalidBytes(
				paths.FormatForModel(p.workspace, call.Dir, path),
			)+"?"
		}
	}
	return newHintedError(hint, "%s does not exist", f.name)
}
