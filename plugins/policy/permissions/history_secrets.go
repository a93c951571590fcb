package permissions

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

var errUnnamedBlob = errors.New("the command prints a blob that no commit contains")

// findCommittedSecret returns why a git command needs approval for the content that
// it prints from commits, or "". A secret file that git still tracks is readable.
func (c *call) findCommittedSecret(a access) string {
	topLevel := resolvePath(a.tree.Query.TopLevel)
	files, err := c.listCommittedFiles(a, topLevel)
	if err != nil {
		return fmt.Sprintf("git's history could not be checked for secret files (%v)", err)
	}
	for _, path := range files {
		containsPath := func(dir string) bool { return paths.IsWithin(dir, path) }
		if !isSecretName(c.getRelativePath(path)) || !a.matchesAnyPath(containsPath) || c.git.listTracked(topLevel)[path] {
			continue
		}
		if !c.allowsFile(access{file: file{path, path}}, true) {
			return fmt.Sprintf("the call could show %s from git's history, which may contain secrets",
				c.workspace.DisplayPath(path))
		}
	}
	return ""
}

// listCommittedFiles returns the absolute paths of a superset of the files that a git command prints.
func (c *call) listCommittedFiles(a access, topLevel string) ([]string, error) {
	query := a.tree.Query
	if a.tree.Git == shellscan.Head {
		return slices.Sorted(maps.Keys(c.git.listFiles(topLevel, "--with-tree=HEAD"))), nil
	}
	if files, ok := c.committedFiles[query]; ok {
		return files, nil
	}
	names, isComplete, err := c.git.runQuery(query)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range names {
		files = append(files, filepath.Join(topLevel, name))
	}
	if !isComplete {
		all, err := c.history.listChangedPaths(&c.git, topLevel)
		if err != nil {
			return nil, err
		}
		files = slices.AppendSeq(files, maps.Keys(all))
	}
	slices.Sort(files)
	if c.committedFiles == nil {
		c.committedFiles = map[*shellscan.GitQuery][]string{}
	}
	c.committedFiles[query] = files
	return files, nil
}

// runQuery returns paths relative to query.Top. If isComplete is false, the command may also print any
// file of any commit.
func (g *gitCache) runQuery(query *shellscan.GitQuery) (names []string, isComplete bool, err error) {
	objects, pathspecs, err := g.resolveRevisions(query)
	if err != nil {
		return nil, false, err
	}
	isComplete = !query.AllCommits
	var commands [][]string
	if query.ListArgs != nil {
		commands = append(commands, query.ListArgs)
	}
	for _, object := range objects {
		switch {
		case object.kind == "blob":
			blobNames, err := g.findBlobNames(query.TopLevel, object.id)
			if err != nil {
				return nil, false, err
			}
			names = append(names, blobNames...)
		case query.PrintsTrees:
			commands = append(commands,
				slices.Concat([]string{"ls-files", "-z", "--full-name", "--with-tree=" + object.id, "--"}, pathspecs))
		}
		// A tree may be a subdirectory, whose paths are not relative to the top level.
		isComplete = isComplete && (object.kind != "tree" || commands == nil)
	}
	for _, args := range commands {
		listed, err := g.queryHistory(query.Dir, "", append([]string{"--no-literal-pathspecs"}, args...)...)
		if errors.Is(err, errHistoryTimeout) {
			return nil, false, err
		}
		names, isComplete = append(names, listed...), isComplete && err == nil
	}
	return names, isComplete, nil
}

type gitObject struct{ id, kind string }

// resolveRevisions returns the objects that the operands name, with tags peeled, and all pathspecs.
// It omits REVISION:PATH of a blob, because the scanner reports that path as a read.
func (g *gitCache) resolveRevisions(query *shellscan.GitQuery) (objects []gitObject, pathspecs []string, err error) {
	pathspecs = slices.Clone(query.Pathspecs)
	var revisions []string
	var input strings.Builder
	for _, revision := range query.Revisions {
		if strings.Contains(revision, "\n") {
			return nil, nil, fmt.Errorf("the operand %q contains a line break", revision)
		}
		// git diff accepts two blobs as A..B.
		for endpoint := range strings.SplitSeq(revision, "..") {
			if endpoint != "" && endpoint != revision && !query.PrintsTrees && !strings.Contains(revision, ":") {
				input.WriteString(strings.TrimPrefix(endpoint, ".") + "^{}\n")
				revisions = append(revisions, endpoint)
			}
		}
		input.WriteString(revision)
		if !strings.Contains(revision, ":") {
			input.WriteString("^{}")
		}
		input.WriteString("\n")
		revisions = append(revisions, revision)
	}
	if revisions == nil {
		return nil, pathspecs, nil
	}
	output, err := g.queryHistory(query.Dir, input.String(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return nil, nil, err
	}
	lines := strings.Split(strings.Join(output, ""), "\n")
	for index, revision := range revisions[:min(len(revisions), len(lines))] {
		id, kind, _ := strings.CutLast(lines[index], " ")
		switch {
		case kind == "missing", kind == "ambiguous":
			pathspecs = append(pathspecs, revision)
		case kind != "blob" || !strings.Contains(revision, ":"):
			objects = append(objects, gitObject{id, kind})
		}
	}
	return objects, pathspecs, nil
}

// findBlobNames returns the paths at which the index or any commit stores a blob.
func (g *gitCache) findBlobNames(topLevel, id string) (names []string, err error) {
	entries, err := g.queryHistory(topLevel, "", "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if metadata, name, _ := strings.Cut(entry, "\t"); strings.Contains(metadata, id) {
			names = append(names, name)
		}
	}
	if names != nil {
		return names, nil
	}
	names, err = g.queryHistory(topLevel, "", "log", "--all", "--reflog", "--find-object="+id, "-z", "--format=",
		"--name-only",
		"--diff-merges=separate", "--root", "--no-renames", "--no-show-signature")
	if err == nil && len(names) == 0 {
		return nil, errUnnamedBlob
	}
	return names, err
}
