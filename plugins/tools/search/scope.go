package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"weft/plugins/internal/walk"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/services"
)

// A scope is the directory or file that a call searches.
type scope struct {
	workspace sdk.Workspace // Dir is the call's working directory
	call      sdk.Call
	root      string // absolute, with symbolic links unresolved
	resolved  string
	info      fs.FileInfo
	skipped   *skipList
	// dirChanged is set if the shell has left the directory in which weft started.
	dirChanged bool
	// reader provides the encodings that Read has established. It may be nil.
	reader services.FileReader
}

func (p *Plugin) newScope(call sdk.Call, root string) (scope, error) {
	s := scope{workspace: paths.WithDir(p.workspace, call.Dir), call: call, root: root, skipped: &skipList{}}
	s.dirChanged = s.workspace.Dir != p.workspace.Dir
	s.reader, _ = services.FileReaderKey.Lookup(p.host) // nil makes Grep detect every encoding
	var err error
	s.resolved, err = filepath.EvalSymlinks(root)
	if errors.Is(err, fs.ErrNotExist) {
		return s, sdk.WithHint(
			fmt.Errorf("%s: %w", s.displayPath(""), fs.ErrNotExist),
			"Relative paths start at "+s.workspace.Dir+".",
		)
	} else if err != nil {
		return s, err
	}
	s.info, err = os.Stat(s.resolved)
	return s, err
}

// mayRead checks rel under both the given and the resolved root, so that a symbolic link cannot bypass a rule.
func (s scope) mayRead(rel string) bool {
	return s.call.MayRead(joinPath(s.root, rel)) && (s.resolved == s.root || s.call.MayRead(joinPath(s.resolved, rel)))
}

// walkFiles returns the files that include selects, divided by whether the policy allows reading them. It sets
// hasDeniedFiles regardless of include, so that the note cannot confirm a guessed name.
func (s scope) walkFiles(
	ctx context.Context, include func(rel string) bool, maxDepth int,
) (readable, denied []walk.File, err error) {
	var deniedPaths sync.Map
	files, err := walk.Files(ctx, s.workspace, s.resolved, walk.Options{
		MaxDepth: maxDepth, OnSkip: s.recordSkip,
		Include: func(rel string) bool {
			if s.mayRead(rel) {
				return include(rel)
			}
			deniedPaths.Store(rel, true)
			return true
		},
	})
	for _, f := range files {
		if _, isDenied := deniedPaths.Load(f.Path); !isDenied {
			readable = append(readable, f)
			continue
		}
		// recordSkip reports a link to a directory.
		if !f.Link || !paths.IsDirectory(joinPath(s.resolved, f.Path)) {
			s.skipped.hasDeniedFiles.Store(true)
		}
		if include(f.Path) {
			denied = append(denied, f)
		}
	}
	return readable, denied, cmp.Or(err, ctx.Err())
}

// recordSkip records that rel was not searched, unless the policy denies access to its name.
func (s scope) recordSkip(rel string, reason error) {
	// The policy evaluates a link by its target, but the link's name belongs to the parent directory.
	parent := strings.TrimSuffix(rel[:strings.LastIndexByte(rel, '/')+1], "/")
	if s.mayRead(rel) || errors.Is(reason, walk.ErrLink) && s.mayRead(parent) {
		s.skipped.addNote(s.displayPath(rel), reason)
	}
}

// formatNotes returns the notes that are appended to the results.
func (s scope) formatNotes() string {
	if s.dirChanged {
		return s.skipped.formatNotes() + "\n[Paths are relative to the shell's directory, " + s.workspace.Dir + ".]"
	}
	return s.skipped.formatNotes()
}

// displayPath returns rel in the form that the other tools accept.
func (s scope) displayPath(rel string) string {
	return strings.ToValidUTF8(s.workspace.DisplayPath(filepath.Join(s.root, rel)), "\uFFFD")
}

// joinPath joins two clean paths. It runs for every file, so it avoids the cost of [filepath.Join].
func joinPath(dir, rel string) string {
	if rel == "" {
		return dir
	}
	return strings.TrimSuffix(dir, "/") + "/" + rel
}
