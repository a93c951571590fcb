package skills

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
	"weft/plugins/internal/paths"
)

const (
	skillFileName = "SKILL.md"
	// These limits apply to each search root.
	maxVisits = 5000
	maxDepth  = 6
)

var errOutsideProject = sdk.WithHint(
	errors.New("symlink target is outside the project"), "copy it into the project, or into your user skills directory",
)

// A skillLocation is the path at which a skill or a command was found.
type skillLocation struct {
	root   searchRoot
	path   string // as displayed, with symlinks unresolved
	target string // with links resolved
	err    error
}

// A finder walks search roots. It visits each file and directory
// once, even if several symlinks lead to it.
type finder struct {
	workspace sdk.Workspace
	// maxSkills is how many skill directories are checked for a SKILL.md.
	// Further directories are assumed to have one.
	maxSkills  int
	locations  []skillLocation
	visited    map[string]bool
	visitCount int
}

func findLocations(ws sdk.Workspace, roots []searchRoot, maxSkills int) []skillLocation {
	f := &finder{workspace: ws, maxSkills: maxSkills, visited: map[string]bool{}}
	for _, r := range roots {
		if _, err := os.Lstat(r.path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		f.visitCount = 0
		if location := f.resolveSymlinks(skillLocation{root: r, path: r.path}); f.markVisited(location) {
			f.scanDir(location, 0)
		}
		if f.visitCount > maxVisits {
			err := fmt.Errorf("directory has more than %d entries; the rest are skipped", maxVisits)
			f.markVisited(
				skillLocation{
					root: r, path: r.path, err: sdk.WithHint(err, "move out the files that are not skills or commands"),
				},
			)
		}
	}
	// Drop the error for a project symlink whose target was also found under a user root.
	return slices.DeleteFunc(f.locations, func(location skillLocation) bool {
		return errors.Is(location.err, errOutsideProject) && f.visited[location.target]
	})
}

// resolveSymlinks sets location.target. It rejects a project symlink that leaves the project, so
// that an untrusted checkout cannot send the user's files to the model.
func (f *finder) resolveSymlinks(location skillLocation) skillLocation {
	location.target, location.err = filepath.EvalSymlinks(location.path)
	switch {
	case errors.Is(location.err, fs.ErrNotExist):
		location.err = sdk.WithHint(errors.New("symlink target does not exist"), "fix or remove the symlink")
	case location.err == nil && location.root.inProject && !paths.IsWithin(f.workspace.Root, location.target):
		location.err = errOutsideProject
	}
	return location
}

// markVisited reports whether location is valid and not yet visited.
// It adds an invalid location to f.locations.
func (f *finder) markVisited(location skillLocation) bool {
	if location.err != nil {
		f.locations = append(f.locations, location)
		return false
	}
	isNew := !f.visited[location.target]
	f.visited[location.target] = true
	return isNew
}

func (f *finder) locateChild(dir skillLocation, name string, mode fs.FileMode) skillLocation {
	location := skillLocation{root: dir.root, path: filepath.Join(dir.path, name), target: filepath.Join(dir.target, name)}
	if mode&fs.ModeSymlink != 0 {
		return f.resolveSymlinks(location)
	}
	return location
}

func (f *finder) addFile(location skillLocation) {
	if location.err == nil && location.root.inProject && !isMarkdown(location.target) { // such as .env
		location.err = sdk.WithHint(
			errors.New("symlink target is not a Markdown file"), "replace the symlink with a copy of the text",
		)
	}
	if f.markVisited(location) {
		f.locations = append(f.locations, location)
	}
}

func (f *finder) scanDir(dir skillLocation, depth int) {
	entries, err := os.ReadDir(dir.target)
	dir.err = err
	if err != nil {
		f.markVisited(dir)
		return
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skillFileName) }); i >= 0 &&
		dir.root.kind == kindSkill {
		f.addFile(f.locateChild(dir, entries[i].Name(), entries[i].Type()))
		if depth > 0 {
			return
		}
	}
	for _, e := range entries {
		f.visitCount++
		if f.visitCount > maxVisits {
			return
		}
		switch name := e.Name(); {
		case name[0] == '.' || name == "node_modules":
		case dir.root.kind == kindCommand && isMarkdown(name) && !e.IsDir():
			f.addFile(f.locateChild(dir, name, e.Type()))
		case depth < maxDepth && !dir.root.isFlat &&
			(e.IsDir() || e.Type()&fs.ModeSymlink != 0 && !isFile(filepath.Join(dir.target, name))):
			if location := f.locateChild(dir, name, e.Type()); f.markVisited(location) {
				f.scanSubdir(location, depth+1)
			}
		}
	}
}

// scanSubdir checks dir for a SKILL.md first, which avoids listing most skill directories.
func (f *finder) scanSubdir(dir skillLocation, depth int) {
	if dir.root.kind == kindSkill {
		if len(f.locations) >= f.maxSkills {
			f.addFile(f.locateChild(dir, skillFileName, 0))
			return
		}
		if info, err := os.Lstat(filepath.Join(dir.target, skillFileName)); err == nil {
			f.addFile(f.locateChild(dir, skillFileName, info.Mode()))
			return
		}
	}
	f.scanDir(dir, depth)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }
