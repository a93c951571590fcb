package instructions

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"weft/plugins/internal/frontmatter"
	"weft/plugins/internal/paths"
)

const (
	agentsFileName   = "AGENTS.md"
	overrideFileName = "AGENTS.override.md"
	claudeFileName   = "CLAUDE.md"
	localFileName    = "CLAUDE.local.md"

	// These limit the scan of a rules directory, whose symlinks may form a cycle.
	maxRuleEntries = 500
	maxRuleDepth   = 5
)

// addInitialFiles adds the files that apply from the start of a session.
func (c *collection) addInitialFiles() {
	w := c.workspace
	codex := c.resolveConfigDir("CODEX_HOME", "~/.codex")
	c.addFirst(fileSource{isUserFile: true},
		filepath.Join(w.ConfigDir, agentsFileName),
		filepath.Join(c.claudeHome(), claudeFileName),
		filepath.Join(codex, overrideFileName),
		filepath.Join(codex, agentsFileName),
		filepath.Join(c.resolveConfigDir("XDG_CONFIG_HOME", "~/.config"), "opencode", agentsFileName),
		filepath.Join(c.resolveConfigDir("PI_CODING_AGENT_DIR", "~/.pi/agent"), agentsFileName),
	)
	c.addUserRules(nil)
	for _, dir := range listDirsDownTo(w.Root, w.Dir) {
		c.addDirectory(dir, false)
		c.addRules(dir, nil)
	}
}

func (c *collection) resolveConfigDir(variable, defaultDir string) string {
	return c.workspace.Abs(cmp.Or(c.workspace.Env.Get(variable), defaultDir))
}

func (c *collection) claudeHome() string { return c.resolveConfigDir("CLAUDE_CONFIG_DIR", "~/.claude") }

// listDirsDownTo returns the directories from root down to dir, inclusive.
func listDirsDownTo(root, dir string) []string {
	dirs := []string{root}
	for ; len(dir) > len(root); dir = filepath.Dir(dir) {
		dirs = slices.Insert(dirs, 1, dir)
	}
	return slices.Compact(dirs)
}

func (c *collection) addDirectory(dir string, isNested bool) {
	source := fileSource{isNested: isNested}
	c.addFirst(source, filepath.Join(dir, overrideFileName), filepath.Join(dir, agentsFileName))
	c.addFirst(source, filepath.Join(dir, claudeFileName))
	c.addFirst(source, filepath.Join(dir, ".claude", claudeFileName))
	// Git does not track this one, so a worktree has no copy.
	local := filepath.Join(dir, localFileName)
	c.addFirst(source, slices.Compact([]string{local, paths.Rebase(local, c.workspace.Root, c.workspace.Project().Root)})...)
}

// addFirst adds the first non-empty file in candidates.
func (c *collection) addFirst(source fileSource, candidates ...string) {
	for _, source.path = range candidates {
		if text, _ := c.readFile(source); strings.TrimSpace(text) != "" {
			c.addText(source, text)
			return
		}
	}
}

func (c *collection) addUserRules(accessedPaths []string) {
	for _, path := range listRuleFiles(filepath.Join(c.claudeHome(), "rules")) {
		c.addRule(fileSource{path: path, isUserFile: true}, c.workspace.Root, accessedPaths)
	}
}

func (c *collection) addRules(dir string, accessedPaths []string) {
	for _, path := range listRuleFiles(filepath.Join(dir, ".claude", "rules")) {
		c.addRule(fileSource{path: path, isNested: !paths.IsWithin(dir, c.workspace.Dir)}, dir, accessedPaths)
	}
}

// addRule adds a rule file if it has no "paths" field, or if one of its
// globs, relative to base, matches one of accessedPaths.
func (c *collection) addRule(source fileSource, base string, accessedPaths []string) {
	text, ok := c.readFile(source)
	if !ok {
		return
	}
	rule, err := frontmatter.Parse(text)
	if err != nil {
		c.recordSkipped(source.path, err)
		return
	}
	patterns := rejoinBraceGlobs(rule.List("paths"))
	if len(patterns) == 0 ||
		slices.ContainsFunc(accessedPaths, func(path string) bool { return matchesAnyGlob(patterns, base, path) }) {
		c.addText(source, rule.Body)
	}
}

// rejoinBraceGlobs rejoins items that were split at a comma inside braces, as in "*.{ts,tsx}".
func rejoinBraceGlobs(items []string) (patterns []string) {
	for _, item := range items {
		if last := len(patterns) - 1; last >= 0 && strings.Count(patterns[last], "{") > strings.Count(patterns[last], "}") {
			patterns[last] += "," + item
		} else {
			patterns = append(patterns, item)
		}
	}
	return patterns
}

func matchesAnyGlob(patterns []string, base, path string) bool {
	rel, err := filepath.Rel(base, path)
	return err == nil && filepath.IsLocal(rel) && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
		return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern+"/**", rel)
	})
}

// listRuleFiles returns the Markdown files below root, following symlinks.
func listRuleFiles(root string) (files []string) {
	remaining := maxRuleEntries
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || depth > maxRuleDepth {
			return
		}
		entries, _ := os.ReadDir(dir) // after an error, use the partial result
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			remaining--
			switch {
			case remaining < 0:
				return
			case !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".md"):
				files = append(files, path)
			case entry.IsDir() || entry.Type() == fs.ModeSymlink:
				visit(path, depth+1)
			}
		}
	}
	visit(root, 0)
	return files
}
