package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	securejoin "github.com/cyphar/filepath-securejoin"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

// The limits of a directory that is copied because a call names it.
const (
	maxNamedEntries = 2000
	maxNamedBytes   = 32 << 20
)

// maxWorkingDirs bounds the possible working directories of a command, which each relative pushd doubles.
const maxWorkingDirs = 64

// writeTargets describes the paths that a tool call may write, as determined from its input.
type writeTargets struct {
	// isUnbounded means that the call may write any file.
	isUnbounded bool
	// mayDeleteObjects means that the call may remove objects from the git repository.
	mayDeleteObjects bool
	// written are paths that the call declares or is known to write. mentioned are
	// the other arguments of its commands, as paths.
	written, mentioned []string
	// operands are the arguments of commands with an unknown effect, which may
	// write anywhere below an argument that is a directory.
	operands []string
}

func findTargets(use sdk.ToolUse, workspace sdk.Workspace) (result writeTargets) {
	if use.Traits.Trusted && (use.Traits.ReadOnly || use.Traits.SessionOnly) {
		return result
	}
	subjects := use.Subjects
	result.written = slices.Clone(subjects.Writes)
	// A third-party tool without subjects, such as an MCP server's, may write anywhere.
	isOpaque := !use.Traits.Trusted && !use.Traits.ReadOnly && len(subjects.Writes)+len(subjects.Commands) == 0
	result.isUnbounded = isOpaque || len(subjects.TerminalInput) > 0
	dir := cmp.Or(subjects.Dir, use.Dir, workspace.Dir)
	for _, command := range subjects.Commands {
		result.addCommand(shellscan.Scan(command, dir, workspace.Env), dir)
	}
	return result
}

func (t *writeTargets) addCommand(line shellscan.Line, startDir string) {
	t.isUnbounded = t.isUnbounded || line.UnresolvedReason != "" || line.MayRunUnlisted
	t.addAccesses(line.Files)
	// A cd may be conditional or in a subshell, so an argument is resolved against every directory so far.
	dirs := []string{startDir}
	var traversed []string // the roots of recursive reads so far
	for _, part := range line.Parts {
		t.addAccesses(part.Files)
		words := listKnownWords(part)
		dirs = append(dirs, findEnteredDirs(part, words, dirs)...)
		partRoots := listTraversedRoots(part)
		traversed = append(traversed, partRoots...)
		if part.Effect == shellscan.EffectRead {
			continue
		}
		t.isUnbounded = true
		t.addArguments(words, dirs, part.Effect)
		if len(words) > 0 && filepath.Base(words[0]) == "find" { // with -delete or -exec
			t.written = append(t.written, partRoots...)
		} else if len(words) < len(part.Words) || slices.Contains(words, "xargs") {
			// Its arguments may be the output of an earlier command, as in "find . | xargs rm".
			t.operands = append(t.operands, traversed...)
		}
	}
}

func listKnownWords(part shellscan.Part) (words []string) {
	for _, word := range part.Words {
		if !word.Unknown {
			words = append(words, word.Text)
		}
	}
	return words
}

func listTraversedRoots(part shellscan.Part) (roots []string) {
	for _, access := range part.Files {
		if access.Tree != nil && access.Path != "" {
			roots = append(roots, access.Path)
		}
	}
	return roots
}

// findEnteredDirs returns the directories that part may change to from one of dirs, if it is cd or pushd.
func findEnteredDirs(part shellscan.Part, words, dirs []string) []string {
	switch {
	case len(words) == 0 || words[0] != "cd" && words[0] != "pushd":
		return nil
	case len(part.Files) > 0 && part.Files[0].Path != "":
		return []string{part.Files[0].Path}
	case len(words) == 1 || len(dirs) > maxWorkingDirs:
		return nil
	}
	return resolveArgument(words[len(words)-1], dirs)
}

func (t *writeTargets) addAccesses(accesses []shellscan.Access) {
	for _, access := range accesses {
		t.isUnbounded = t.isUnbounded || access.Write
		if access.Write && access.Path != "" {
			t.written = append(t.written, access.Path)
			t.mayDeleteObjects = t.mayDeleteObjects || isInGitDirectory(access.Path)
		}
	}
}

func (t *writeTargets) addArguments(words, dirs []string, effect shellscan.Effect) {
	if len(words) == 0 {
		return
	}
	isRecursive := effect == shellscan.EffectUnknown
	if words[0] == "git" {
		t.addGitArguments(words, dirs)
		isRecursive = slices.Contains(words, "mv") || slices.Contains(words, "rm") || slices.Contains(words, "clean")
	}
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "-") {
			t.addAttachedValues(word, dirs)
			_, word, _ = strings.Cut(word, "=")
		}
		resolved := resolveArgument(word, dirs)
		t.mentioned = append(t.mentioned, resolved...)
		if isRecursive {
			t.operands = append(t.operands, resolved...)
		}
	}
}

func (t *writeTargets) addGitArguments(words, dirs []string) {
	t.mayDeleteObjects = t.mayDeleteObjects || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"gc", "prune", "repack", "filter-repo"}, word)
	})
	if slices.Contains(words, "clean") { // With -x or -X it deletes ignored files.
		t.written = append(t.written, dirs...)
	}
	last := len(words) - 1
	if index := slices.Index(words[:last], "mv"); index >= 0 { // The destination may be an existing directory.
		for _, source := range words[index+1 : last] {
			t.mentioned = append(t.mentioned, resolveArgument(words[last]+"/"+filepath.Base(source), dirs)...)
		}
	}
}

// addAttachedValues adds the existing files that a short option may name, as in -oFILE or -uoFILE.
func (t *writeTargets) addAttachedValues(option string, dirs []string) {
	const maxGroupedOptions = 8
	for index := 2; index < min(len(option), 2+maxGroupedOptions) && unicode.IsLetter(rune(option[index-1])); index++ {
		for _, path := range resolveArgument(option[index:], dirs) {
			if stat, _ := statPath(path); stat.getKind() != kindAbsent {
				t.mentioned = append(t.mentioned, path)
			}
		}
	}
}

// resolveArgument returns the absolute paths that word may name in any of dirs.
func resolveArgument(word string, dirs []string) (resolved []string) {
	switch {
	case word == "" || strings.Contains(word, "\n"):
		return nil
	case filepath.IsAbs(word):
		return []string{word}
	}
	for _, dir := range dirs {
		resolved = append(resolved, dir+"/"+word)
	}
	return resolved
}

func isInGitDirectory(path string) bool { return strings.Contains(path+"/", "/.git/") }

// resolveRoots returns the paths to snapshot in addition to those that project covers.
func (t writeTargets) resolveRoots(workspace sdk.Workspace, project *project) (roots []string) {
	if !t.isUnbounded {
		project = nil // The project is not scanned for this call.
	}
	add := func(named string, isWritten bool) {
		for _, path := range resolveLinks(named) {
			isOutsideDirectory := !paths.IsWithin(workspace.Root, path) && readSample(path, 0).Kind == kindDirectory
			if t.isUnbounded && (isInGitDirectory(path) || isVirtualFilesystemPath(path) || !isWritten && isOutsideDirectory) {
				continue
			}
			roots = append(roots, project.findUncovered(cmp.Or(findMissingAncestor(path), path), isWritten)...)
		}
	}
	for _, path := range t.written {
		add(path, true)
	}
	for _, path := range t.mentioned {
		add(path, false)
	}
	for _, operand := range t.operands {
		roots = append(roots, resolveOperandRoots(operand, workspace, project)...)
	}
	if t.isUnbounded && !project.hasSnapshot() && workspace.Dir != workspace.Home {
		roots = append(roots, workspace.Dir)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// resolveOperandRoots returns the paths below operand that project does not cover. It omits installed
// dependencies, and the directories that other processes write, whose changes /undo must not revert.
func resolveOperandRoots(operand string, workspace sdk.Workspace, project *project) []string {
	dir, err := securejoin.SecureJoin("/", operand)
	if err != nil || readSample(dir, 0).Kind != kindDirectory || isInGitDirectory(dir) || isVirtualFilesystemPath(dir) {
		return nil
	}
	isShared := readSample(dir, 0).Mode&fs.ModeSticky != 0 || dir == filepath.Clean(workspace.Env.Get("TMPDIR")) ||
		paths.IsWithin(dir, workspace.Home) || paths.IsWithin(dir, filepath.Dir(workspace.Root))
	if isShared {
		return nil
	}
	return slices.DeleteFunc(project.findUncovered(dir, true), func(path string) bool {
		return slices.Contains([]string{"node_modules", ".venv", "venv"}, filepath.Base(path))
	})
}

// resolveLinks returns the directory entry that path names and, if that is a symbolic link, its target.
func resolveLinks(path string) (resolved []string) {
	dir, name := filepath.Split(path)
	if dir, err := securejoin.SecureJoin("/", dir); err == nil {
		resolved = append(resolved, filepath.Join(dir, name))
	}
	if target, err := securejoin.SecureJoin("/", path); err == nil {
		resolved = append(resolved, target)
	}
	return slices.Compact(resolved)
}

func isVirtualFilesystemPath(path string) bool {
	return path == "/" || paths.IsWithin("/proc", path) || paths.IsWithin("/sys", path) ||
		paths.IsWithin("/dev", path) && !paths.IsWithin("/dev/shm", path)
}

// excludeOversized is the [excludeFunc] of named paths.
func (t *tracker) excludeOversized(_ context.Context, newPaths []string) (map[string]bool, error) {
	excluded := map[string]bool{}
	for _, path := range newPaths {
		excluded[path] = path == t.workspace.DataDir || exceedsNamedLimits(path)
	}
	return excluded, nil
}

func exceedsNamedLimits(dir string) bool {
	var entryCount, byteCount int64
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, path == dir:
			return nil //nolint:nilerr // An unreadable path is not copied, so it adds no size.
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		}
		stat, _ := statPath(path)
		entryCount, byteCount = entryCount+1, byteCount+stat.Size
		if entryCount > maxNamedEntries || byteCount > maxNamedBytes {
			return errors.ErrUnsupported
		}
		return nil
	}) != nil
}
