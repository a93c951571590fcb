package walk

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"weft/kernel/sdk/textfile"
)

const maxIgnoreBytes = 1 << 20

// ignoreRules are the ignore patterns that apply in one directory. They are immutable, so workers share them.
type ignoreRules struct {
	baseDir     string      // the directory that patterns are relative to
	repository  *repository // nil outside git
	allPatterns patternSet
	searchOnly  patternSet // these also hide tracked files
	// trackedOnly is set below an ignored directory that contains tracked files.
	trackedOnly bool
}

type patternSet struct {
	sources []patternSource // in increasing precedence
	matcher *gitignore.Matcher
}

type patternSource struct {
	dir      string // relative to baseDir
	patterns []byte
}

// loadRepositoryRules inherits nothing, since an outer repository's rules do not apply to an inner one.
func (w *walker) loadRepositoryRules(ctx context.Context, repoRoot string) ignoreRules {
	r := ignoreRules{
		baseDir:    repoRoot,
		repository: openRepository(ctx, w.workspace, repoRoot, func(err error) { w.reportIndexError(repoRoot, err) }),
	}
	r.allPatterns = r.allPatterns.withPatterns("", readSmallFile(r.repository.excludesFile)).
		withPatterns("", readSmallFile(filepath.Join(findGitCommonDir(repoRoot), "info", "exclude")))
	return r
}

// findGitCommonDir returns the git directory that contains info/exclude. For a worktree or a submodule, it is
// outside repoRoot.
func findGitCommonDir(repoRoot string) string {
	resolve := func(from, to string) string {
		to = strings.TrimSpace(to)
		if filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	dir := filepath.Join(repoRoot, ".git")
	if target, ok := strings.CutPrefix(string(readSmallFile(dir)), "gitdir:"); ok {
		dir = resolve(repoRoot, target)
	}
	return resolve(dir, string(readSmallFile(filepath.Join(dir, "commondir"))))
}

// loadInheritedRules returns the rules that dir inherits from its repository or, outside git, from the project
// root.
func (w *walker) loadInheritedRules(ctx context.Context, dir string) ignoreRules {
	project := w.workspace.Root
	repoRoot, inRepository := findRepositoryRoot(dir)
	r := ignoreRules{baseDir: dir}
	if repoRoot == dir {
		return r // the walk loads them as it visits dir
	}
	if inRepository {
		r = w.loadRepositoryRules(ctx, repoRoot)
	} else if rel, err := filepath.Rel(project, dir); err == nil && filepath.IsLocal(rel) {
		r.baseDir = project
	}
	current := r.baseDir
	for name := range strings.FieldsFuncSeq(r.relativePath(dir), func(c rune) bool { return c == '/' }) {
		r = r.withIgnoreFiles(current)
		if r.allPatterns.matchesPath(r.relativePath(current+"/"+name), true) {
			r = ignoreRules{baseDir: filepath.Join(current, name)}
		}
		current = filepath.Join(current, name)
	}
	return r
}

func findRepositoryRoot(dir string) (string, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// ignoreFiles lists git's ignore file, then the files with higher precedence that only searches read.
var ignoreFiles = []string{".gitignore", ".ignore", ".rgignore"}

// withIgnoreFiles returns r extended with the ignore files in dir.
func (r ignoreRules) withIgnoreFiles(dir string) ignoreRules {
	for _, name := range ignoreFiles {
		patterns := readSmallFile(filepath.Join(dir, name))
		r.allPatterns = r.allPatterns.withPatterns(r.relativePath(dir), patterns)
		if name != ".gitignore" {
			r.searchOnly = r.searchOnly.withPatterns(r.relativePath(dir), patterns)
		}
	}
	return r
}

// withPatterns returns p extended with patterns. It builds a new matcher, because a matcher cannot be copied or
// extended while in use.
func (p patternSet) withPatterns(dir string, patterns []byte) patternSet {
	if len(patterns) == 0 {
		return p
	}
	p.sources = append(slices.Clip(p.sources), patternSource{dir, patterns})
	p.matcher = gitignore.New("")
	for _, s := range p.sources {
		p.matcher.AddPatterns(s.patterns, s.dir)
	}
	return p
}

func (p patternSet) matchesPath(path string, isDir bool) bool {
	return p.matcher != nil && p.matcher.MatchPath(path, isDir)
}

// checkEntry reports whether an entry of dir is listed, and returns the rules for its children.
func (r ignoreRules) checkEntry(dir, name string, isDir bool) (children ignoreRules, listed bool) {
	if r.allPatterns.matcher == nil {
		return r, true
	}
	path := r.relativePath(dir + "/" + name)
	if !r.trackedOnly && !r.allPatterns.matchesPath(path, isDir) {
		return r, true
	}
	r.trackedOnly = true
	return r, r.repository != nil && !r.searchOnly.matchesPath(path, isDir) && r.repository.isTracked(path)
}

func (r ignoreRules) relativePath(path string) string {
	return strings.TrimLeft(path[len(r.baseDir):], "/")
}

// readSmallFile returns nil content for a file that is missing, exceeds maxIgnoreBytes, or could block.
func readSmallFile(path string) []byte {
	text, _ := textfile.Read(path, maxIgnoreBytes) // git also skips an unreadable ignore file
	return []byte(text)
}
