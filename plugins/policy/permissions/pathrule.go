package permissions

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"weft/plugins/internal/paths"

	"github.com/bmatcuk/doublestar/v4"
)

const globMetacharacters = `*?[{\`

// A pathPattern is a .gitignore-style pattern relative to one or more directories.
type pathPattern struct {
	isLiteral bool // the pattern has no wildcard
	// ignoresCase is set for deny and ask rules on a case-insensitive file system.
	ignoresCase bool
	// getAnchors is evaluated lazily, because it resolves symbolic links.
	getAnchors func() []pathAnchor
}

type pathAnchor struct {
	dir  string
	glob string // relative to dir; empty matches dir and its descendants
}

// parsePath parses a path pattern. A deny or ask rule matches every plausible interpretation, and an
// allow rule only the documented one.
func (p *Plugin) parsePath(pattern string, source ruleSource) (*pathPattern, error) {
	workspace := p.workspace
	dirs, glob, resolvesSymlinks := []string{workspace.Dir}, pattern, true
	if !source.isAllow {
		dirs = append(dirs, workspace.Root)
	} else if source.learnedScope != "" {
		dirs = []string{workspace.Root} // the next session may start in another directory
	}
	switch {
	case strings.HasPrefix(pattern, "//"):
		dirs = []string{"/"}
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		dirs, glob = []string{workspace.Home}, pattern[1:]
	case strings.HasPrefix(pattern, "/") && source.isAllow:
		dirs, resolvesSymlinks = []string{source.anchor}, false
	case strings.HasPrefix(pattern, "/"):
		dirs = append(dirs, source.anchor, "/")
	case pattern == "." || strings.HasPrefix(pattern, "./") || strings.HasPrefix(pattern, "../"):
		resolvesSymlinks = false
	case !source.isAllow:
		dirs, glob = append(dirs, p.addedDirs...), "**/"+pattern
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		glob, resolvesSymlinks = "**/"+pattern, false
	default:
		resolvesSymlinks = false
	}
	glob = path.Clean("./" + glob)
	if !doublestar.ValidatePattern(glob) || strings.Count(glob, "{") > maxAlternations {
		return nil, errors.New("the pattern has an unclosed bracket or brace, or too many braces")
	}
	literalPrefix, glob := splitGlob(glob)
	literal := glob == ""
	// A directory matches its descendants, but "docs/*" allows nothing below "docs/a".
	if !literal && glob != "**" &&
		(!source.isAllow || strings.HasSuffix(pattern, "/") || !strings.ContainsAny(path.Base(glob), globMetacharacters)) {
		glob = strings.TrimSuffix(glob, "/**") + "/**"
	}
	listAnchors := func() (all []pathAnchor) {
		for _, dir := range dirs {
			lexicalPath := filepath.Join(dir, literalPrefix)
			// A symbolic link must not extend an allow rule to paths outside the project.
			resolved := filepath.Join(resolvePath(dir), literalPrefix)
			if resolvesSymlinks || !source.isAllow {
				resolved = resolvePath(lexicalPath)
			}
			for _, alias := range slices.Concat(p.listPathAliases(lexicalPath, source), p.listPathAliases(resolved, source)) {
				if anchor := (pathAnchor{alias, glob}); !slices.Contains(all, anchor) {
					all = append(all, anchor)
				}
			}
		}
		return all
	}
	return &pathPattern{
		isLiteral: literal, ignoresCase: !source.isAllow && runtime.GOOS == "darwin", getAnchors: sync.OnceValue(listAnchors),
	}, nil
}

// listPathAliases returns the paths that a rule's path refers to. In a worktree, a path in the main
// checkout maps to the worktree's copy, and a deny or ask rule applies to both.
func (p *Plugin) listPathAliases(path string, source ruleSource) []string {
	mainRoot, worktreeRoot := p.workspace.Project().Root, p.workspace.Root
	if !paths.IsWithin(worktreeRoot, path) {
		path = paths.Rebase(path, mainRoot, worktreeRoot)
	}
	if source.isAllow {
		return []string{path}
	}
	return []string{path, paths.Rebase(path, worktreeRoot, mainRoot)}
}

// maxAlternations bounds the work of one match, which doubles with each "{a,b}".
const maxAlternations = 8

// splitGlob separates the leading directories that contain no wildcard from the rest of the pattern.
func splitGlob(glob string) (literalPrefix, rest string) {
	i := strings.IndexAny(glob, globMetacharacters)
	if i < 0 {
		return glob, ""
	}
	i = strings.LastIndexByte(glob[:i], '/') + 1
	return glob[:i], glob[i:]
}

// matchesPath reports whether the pattern matches file, a clean absolute path.
func (pp *pathPattern) matchesPath(file string) bool {
	for _, anchor := range pp.getAnchors() {
		if pp.ignoresCase {
			anchor, file = pathAnchor{strings.ToLower(anchor.dir), strings.ToLower(anchor.glob)}, strings.ToLower(file)
		}
		if !paths.IsWithin(anchor.dir, file) {
			continue
		}
		if anchor.glob == "" || anchor.glob == "**" {
			return true
		}
		relativePath := strings.TrimPrefix(file[len(anchor.dir):], "/")
		if relativePath != "" && doublestar.MatchUnvalidated(anchor.glob, relativePath) {
			return true
		}
	}
	return false
}

// matchesExactPath reports whether the pattern is file itself, rather than one of its ancestors.
func (pp *pathPattern) matchesExactPath(file string) bool {
	return pp.isLiteral && slices.Contains(pp.getAnchors(), pathAnchor{dir: file})
}
