package sdk

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// PastesService is the key of an RPC service for clients on another machine.
const PastesService RPCServiceKey = "weft.pastes/v1"

// StorePasteOperation is the operation of [PastesService] that stores an image's bytes in the host's pastes
// directory, and returns the mention that refers to the file.
const StorePasteOperation = "keep"

// A Workspace holds the directories and the environment of one host. Plugins must use these, never the process's
// own.
type Workspace struct {
	Root      string `json:"root,omitempty"` // the git top level above Dir, or Dir; links are resolved
	Dir       string `json:"dir,omitempty"`  // the working directory; links are resolved
	Home      string `json:"home,omitempty"`
	ConfigDir string `json:"config_dir,omitempty"` // the user's weft settings
	DataDir   string `json:"data_dir,omitempty"`   // what weft stores
	Env       Env    `json:"-"`
	Trusted   bool   `json:"trusted,omitempty"` // whether the project's own settings apply
	// Main is set if Root is a session's worktree. See [Workspace.Project].
	Main *Workspace `json:"main,omitempty"`
	// SecretVars is the union of every manifest's SecretVars.
	SecretVars []string `json:"secret_vars,omitempty"`
	// ProductVersion is the version that "weft --version" prints.
	ProductVersion string `json:"product_version,omitempty"`
}

// Project returns the workspace that the user started weft in. Settings, trust,
// stored sessions and whatever a [TrustSource] guards belong to that one.
func (w Workspace) Project() Workspace {
	if w.Main != nil {
		return *w.Main
	}
	return w
}

// Abs resolves a path as the model or the user writes it: absolute, under "~", or
// relative to the working directory.
func (w Workspace) Abs(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(w.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(w.Dir, path)
}

// DisplayPath formats an absolute path for display: relative to the working directory if it is inside it.
// [Workspace.Abs] is the inverse.
func (w Workspace) DisplayPath(path string) string {
	if rel, err := filepath.Rel(w.Dir, path); err == nil && filepath.IsLocal(rel) && rel[0] != '~' {
		return rel
	}
	return path
}

// Env is an environment as "NAME=value" entries.
type Env []string

// Get returns a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// LookPath finds a program on this environment's PATH, which need not be the process's.
// It skips relative entries, through which a project could supply one. A name with a slash is returned as it is.
func (e Env) LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(cmp.Or(e.Get("PATH"), "/usr/bin:/bin")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q is not on the PATH", name)
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, key)
	})
}
