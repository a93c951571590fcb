package sessionimport

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/sessions/internal/sessionlist"
)

// ResolveDir returns the absolute path in the environment variable, or defaultDir if it is unset.
func ResolveDir(w sdk.Workspace, variable, defaultDir string) string {
	return w.Abs(cmp.Or(w.Env.Get(variable), defaultDir))
}

// InProject reports whether weft, started in dir, would work on this project.
func InProject(w sdk.Workspace, dir string) bool {
	if !filepath.IsAbs(dir) {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	dir = filepath.Clean(dir)
	if dir == w.Root {
		return true
	}
	for ; paths.IsWithin(w.Root, dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == w.Root {
			return err == nil && dir == w.Root
		}
	}
	return false
}

// ListEntries returns the paths in dir whose names have prefix and suffix. A missing dir is not an
// error.
func ListEntries(dir, prefix, suffix string) (found []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found, err
}

// ListLogs returns the JSONL files in the subdirectories of dir whose names have prefix.
func ListLogs(dir, prefix string) (files []string, err error) {
	subdirs, err := ListEntries(dir, prefix, "")
	for _, subdir := range subdirs {
		found, _ := ListEntries(subdir, "", ".jsonl") // fails if subdir is a regular file
		files = append(files, found...)
	}
	return files, err
}

// SessionMetadata is what a listing reads from the start and the end of a session file.
type SessionMetadata struct {
	ID, Dir, Title string
	Prompt         string // the first prompt
}

// List returns the sessions in files that belong to w's project and have at least one prompt.
func List(
	ctx context.Context, w sdk.Workspace, files []string, readMetadata func(*Log) SessionMetadata,
) (found []sdk.ExternalSession, err error) {
	for _, path := range files {
		log, openErr := Open(ctx, path)
		if openErr != nil {
			if !errors.Is(openErr, sdk.ErrDeclined) && !errors.Is(openErr, fs.ErrNotExist) {
				err = cmp.Or(err, openErr)
			}
			continue
		}
		if metadata := readMetadata(log); metadata.ID != "" && metadata.Prompt != "" && InProject(w, metadata.Dir) {
			found = append(
				found,
				sdk.ExternalSession{
					ID:        metadata.ID,
					Key:       path,
					Title:     chooseTitle(metadata.Title, metadata.Prompt),
					UpdatedAt: log.info.ModTime(),
				},
			)
		}
		log.Close()
	}
	return found, cmp.Or(ctx.Err(), err)
}

func chooseTitle(title, prompt string) string {
	const maxPromptBytes = 4096
	return cmp.Or(
		sessionlist.FormatLine(title, sessionlist.MaxTitleRunes),
		sessionlist.FormatLine(prompt[:min(len(prompt), maxPromptBytes)], sessionlist.MaxAutomaticTitleRunes),
	)
}
