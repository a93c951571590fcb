// Package discovery finds process plugins on disk. It reads their manifests and starts no process.
package discovery

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/textfile"
)

// The origins of a plugin.
const (
	OriginProject    = "project"
	OriginUser       = "user"
	OriginExecutable = "executable"
)

// A Candidate is a directory that contains a plugin manifest.
type Candidate struct {
	Origin   string
	Dir      string
	Manifest protocol.Manifest
	Err      error // set if the manifest is unreadable or invalid
}

// Scan returns the plugins in the project's, the user's and the executable's plugin directories, in that order
// of precedence. Within one directory they are sorted by name.
func Scan(ws sdk.Workspace, executableDir string) (candidates []Candidate) {
	type searchRoot struct{ origin, dir string }
	roots := []searchRoot{
		{OriginProject, projectPluginDir(ws)},
		{OriginUser, filepath.Join(ws.ConfigDir, "plugins")},
		{OriginUser, filepath.Join(ws.Home, ".config", "weft", "plugins")},
	}
	if executableDir != "" {
		roots = append(roots, searchRoot{OriginExecutable, filepath.Join(executableDir, "plugins")})
	}
	var seen []os.FileInfo
	for _, root := range roots {
		info, err := os.Stat(root.dir)
		if err == nil && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			seen, candidates = append(seen, info), append(candidates, scanRoot(root.origin, root.dir)...)
		}
	}
	return candidates
}

func projectPluginDir(ws sdk.Workspace) string { return filepath.Join(ws.Root, ".weft", "plugins") }

func scanRoot(origin, root string) (candidates []Candidate) {
	if candidate, ok := readCandidate(origin, root); ok {
		return []Candidate{candidate}
	}
	entries, _ := os.ReadDir(root) // an unreadable root has no plugins
	for _, entry := range entries {
		if candidate, ok := readCandidate(origin, filepath.Join(root, entry.Name())); ok {
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

func readCandidate(origin, dir string) (candidate Candidate, ok bool) {
	candidate = Candidate{Origin: origin, Dir: dir}
	path := filepath.Join(dir, protocol.ManifestName)
	text, err := textfile.Read(path, protocol.MaxManifestBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return candidate, false
	}
	if err == nil {
		candidate.Manifest, err = protocol.ParseManifest(text)
	}
	if err != nil {
		candidate.Manifest, candidate.Err = protocol.Manifest{ID: filepath.Base(dir)}, fmt.Errorf("%s: %w", path, err)
	}
	return candidate, true
}

// TrustItems returns the project's plugins, which the user must trust.
func TrustItems(ws sdk.Workspace) (items []sdk.TrustItem) {
	for _, candidate := range scanRoot(OriginProject, projectPluginDir(ws)) {
		if m := candidate.Manifest; candidate.Err == nil {
			text := fmt.Sprintf("the plugin %s, with every file in this directory\nruns: %s\nprovides: %s", m.ID,
				strings.Join(m.Command, " "), strings.Join(m.Provides(), " "))
			items = append(items, sdk.TrustItem{Path: candidate.Dir, Description: "the plugin " + m.ID, Text: text})
		}
	}
	return items
}
