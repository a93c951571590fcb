package paths

import (
	"cmp"
	"path/filepath"

	"golang.org/x/text/unicode/norm"

	"weft/kernel/sdk"
)

// WithDir returns workspace with dir, a session's working directory, as the base of relative paths.
func WithDir(workspace sdk.Workspace, dir string) sdk.Workspace {
	workspace.Dir = cmp.Or(dir, workspace.Dir)
	return workspace
}

// Resolve is [sdk.Workspace.Abs], except that a component that exists only in
// the other Unicode normal form takes that form.
func Resolve(workspace sdk.Workspace, path string) string {
	return matchNormalForm(workspace.Abs(path))
}

func matchNormalForm(path string) string {
	if norm.NFC.String(path) == norm.NFD.String(path) || Exists(path) {
		return path
	}
	parent, name := matchNormalForm(filepath.Dir(path)), filepath.Base(path)
	for _, candidate := range []string{name, norm.NFC.String(name), norm.NFD.String(name)} {
		if Exists(filepath.Join(parent, candidate)) {
			return filepath.Join(parent, candidate)
		}
	}
	return filepath.Join(parent, name)
}

// FormatForModel returns path as the model can pass it to a tool. It is absolute
// once dir, the session's working directory, differs from the workspace's.
func FormatForModel(workspace sdk.Workspace, dir, path string) string {
	if dir != "" && dir != workspace.Dir {
		return path
	}
	return workspace.DisplayPath(path)
}
