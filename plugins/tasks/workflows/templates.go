package workflows

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const maxFileBytes = 256 << 10

// newTemplateLoader returns a loader for the project's templates, followed by the user's.
func newTemplateLoader(ws sdk.Workspace) sdk.TemplateLoader {
	return func() (found []sdk.LoadedTemplate) {
		for _, dir := range []string{filepath.Join(ws.Root, ".weft", "workflows"), filepath.Join(ws.ConfigDir, "workflows")} {
			entries, _ := os.ReadDir(dir) // the directories are optional
			for _, entry := range entries {
				path, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
				if !strings.EqualFold(extension, ".toml") || entry.Name()[0] == '.' {
					continue
				}
				// An unreadable file still reserves its name, so that no other template runs instead.
				source, err := textfile.Read(path, maxFileBytes)
				template := sdk.Template{
					Name: strings.TrimSuffix(entry.Name(), extension), Source: source, Origin: ws.DisplayPath(path),
				}
				found = append(found, sdk.LoadedTemplate{Template: template, Err: err})
			}
		}
		return found
	}
}

func (p *Plugin) listTemplates() []sdk.TemplateInfo {
	return slices.SortedFunc(
		slices.Values(p.workflows.Templates()), func(a, b sdk.TemplateInfo) int { return strings.Compare(a.Name, b.Name) },
	)
}
