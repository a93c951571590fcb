package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/textutil"
)

const (
	maxFileBytes = 1 << 20
	// These limits apply to each profile directory.
	maxVisits   = 5000
	maxDirDepth = 6
)

// A profileDir is a directory of profile files.
type profileDir struct {
	path      string
	inProject bool
}

// A profileLoader finds profiles. It scans only on demand, and parses a file again only if it has changed.
type profileLoader struct {
	workspace sdk.Workspace
	dirs      []profileDir // in order of precedence

	mu    sync.Mutex
	cache map[string]cachedProfile
}

type cachedProfile struct {
	profile
	info fs.FileInfo
}

func newProfileLoader(ws sdk.Workspace) *profileLoader {
	l := &profileLoader{workspace: ws, cache: map[string]cachedProfile{}}
	add := func(projectSubdir, userDir string) {
		for dir := ws.Dir; ; dir = filepath.Dir(dir) {
			// If the project is the home directory, path can equal
			// userDir, which is not a project directory.
			if path := filepath.Join(dir, projectSubdir); path != userDir {
				l.dirs = append(l.dirs, profileDir{path, true})
			}
			if len(dir) <= len(ws.Root) {
				break
			}
		}
		l.dirs = append(l.dirs, profileDir{path: userDir})
	}
	add(".weft/agents", filepath.Join(ws.ConfigDir, "agents"))
	add(".claude/agents", filepath.Join(ws.Abs(cmp.Or(ws.Env.Get("CLAUDE_CONFIG_DIR"), "~/.claude")), "agents"))
	return l
}

// listProfiles returns the profile with the highest precedence for each name, including invalid profiles.
func (l *profileLoader) listProfiles() []profile {
	var found []profile
	for _, f := range l.dirs {
		found = append(found, l.scanDir(f)...)
	}
	usedNames := map[string]bool{}
	return slices.DeleteFunc(append(found, builtInProfiles()...), func(p profile) bool {
		name := strings.ToLower(p.name)
		defer func() { usedNames[name] = true }()
		return usedNames[name]
	})
}

// findProfile reads as few files as possible, since startup waits for the main session's profile.
func (l *profileLoader) findProfile(name string) (profile, error) {
	hasName := func(p profile) bool { return p.hasName(name) }
	for _, f := range l.dirs {
		path := filepath.Join(f.path, filepath.Base(name)+".md")
		if _, err := os.Lstat(path); err == nil {
			if p := l.loadProfile(f, path); p.hasName(name) {
				return p, l.wrapLoadError(p)
			}
		}
		if found := l.scanDir(f); slices.ContainsFunc(found, hasName) {
			p := found[slices.IndexFunc(found, hasName)]
			return p, l.wrapLoadError(p)
		}
	}
	if i := slices.IndexFunc(builtInProfiles(), hasName); i >= 0 {
		return builtInProfiles()[i], nil
	}
	return profile{}, l.newNotFoundError(name)
}

func (l *profileLoader) newNotFoundError(name string) error {
	const maxListedNames = 20
	var names []string
	for _, p := range l.listProfiles() {
		if p.err == nil {
			names = append(names, p.name)
		}
	}
	hint := "the profiles are " + strings.Join(names[:min(len(names), maxListedNames)], ", ")
	if len(names) > maxListedNames {
		hint += fmt.Sprintf(" and %d more", len(names)-maxListedNames)
	}
	if closest := sdk.ClosestMatch(name, names); closest != "" {
		hint = "the nearest is " + closest + "; " + hint
	}
	return sdk.WithHint(fmt.Errorf("agent profile %q not found", textutil.OneLine(name, maxNameRunes)), hint)
}

func (l *profileLoader) wrapLoadError(p profile) error {
	if p.err == nil {
		return nil
	}
	return fmt.Errorf("%s is not loaded: %w", l.displayPath(p.path), p.err)
}

func (l *profileLoader) displayPath(path string) string {
	short := l.workspace.DisplayPath(path)
	if rest, ok := strings.CutPrefix(short, l.workspace.Home+"/"); ok {
		return "~/" + rest
	}
	return short
}

// scanDir returns the profiles in f. Those whose file name matches
// their name come first, as in findProfile.
func (l *profileLoader) scanDir(f profileDir) []profile {
	var matchingFileName, others []profile
	visits := 0
	var list func(dir string, depth int)
	list = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir) // most of the directories do not exist
		for _, entry := range entries {
			visits++
			if visits > maxVisits {
				return
			}
			switch name, path := entry.Name(), filepath.Join(dir, entry.Name()); {
			case name[0] == '.' || name == "node_modules" || strings.EqualFold(name, "README.md"):
			case !entry.IsDir() && isMarkdown(name):
				if p := l.loadProfile(f, path); depth == 0 && p.hasName(nameFromPath(path)) {
					matchingFileName = append(matchingFileName, p)
				} else {
					others = append(others, p)
				}
			case depth < maxDirDepth && (entry.IsDir() || entry.Type()&fs.ModeSymlink != 0):
				list(path, depth+1)
			}
		}
	}
	list(f.path, 0)
	if visits > maxVisits {
		err := fmt.Errorf("directory has more than %d entries; the rest are skipped", maxVisits)
		others = append(
			others, profile{name: f.path, path: f.path, err: sdk.WithHint(err, "move out the files that are not profiles")},
		)
	}
	return append(matchingFileName, others...)
}

func (l *profileLoader) loadProfile(f profileDir, path string) profile {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := os.Stat(path)
	if old, ok := l.cache[path]; ok && err == nil && os.SameFile(old.info, info) &&
		old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()) {
		return old.profile
	}
	text, readErr := l.readFile(f, path)
	if err := cmp.Or(err, readErr); err != nil {
		return profile{name: nameFromPath(path), path: path, err: err}
	}
	l.cache[path] = cachedProfile{parseProfile(path, text), info}
	return l.cache[path].profile
}

// readFile prevents an untrusted checkout from sending the user's files to the model through a symlink.
func (l *profileLoader) readFile(f profileDir, path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if f.inProject && (!paths.IsWithin(l.workspace.Root, target) || !isMarkdown(target)) {
		return "", sdk.WithHint(
			errors.New("symlink target is not a Markdown file in the project"), "replace the symlink with a copy of the text",
		)
	}
	return textfile.Read(target, maxFileBytes)
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }
