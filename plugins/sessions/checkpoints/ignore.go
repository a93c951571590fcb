package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
	"weft/plugins/internal/paths"
)

// ignoreInputs holds the last seen lstat result, by path, of each file other than
// .gitignore that determines which paths git ignores.
type ignoreInputs map[string]fileStat

// addRepository adds the index, info/exclude, configuration and global excludes file of repository.
func (inputs ignoreInputs) addRepository(ctx context.Context, workspace sdk.Workspace, repository git.Repo) error {
	output, err := repository.Run(ctx, "", "rev-parse",
		"--git-path", "index", "--git-path", "info/exclude", "--git-path", "config")
	if err != nil {
		return err
	}
	configHome := cmp.Or(workspace.Env.Get("XDG_CONFIG_HOME"), filepath.Join(workspace.Home, ".config"))
	// git exits with status 1 if core.excludesFile is unset.
	excludesFile, _ := repository.RunAndSplit(ctx, "", "config", "-z", "--path", "core.excludesFile")
	files := slices.Concat(strings.Split(strings.TrimSuffix(string(output), "\n"), "\n"), excludesFile,
		[]string{filepath.Join(configHome, "git", "ignore")})
	for _, path := range files {
		if !filepath.IsAbs(path) {
			path = filepath.Join(repository.Root, path)
		}
		for _, resolved := range resolveLinks(path) {
			inputs.updateFile(resolved)
		}
	}
	return nil
}

// updateFile stores the lstat result of path, and reports whether the file may have changed.
func (inputs ignoreInputs) updateFile(path string) bool {
	stat, _ := statPath(path) // An inaccessible file has no effect on git, like an absent one.
	hasChanged := stat != inputs[path]
	if !isBefore(stat.ChangeTime, time.Now()) {
		stat.Size = -1 // A later write could leave stat equal, so the next comparison must fail.
	}
	inputs[path] = stat
	return hasChanged
}

// updateAll calls updateFile for every input, and reports whether any may have changed.
func (inputs ignoreInputs) updateAll() (hasChanged bool) {
	for path := range inputs {
		hasChanged = inputs.updateFile(path) || hasChanged
	}
	return hasChanged
}

// classifyPaths is the [excludeFunc] of the work tree. Each path is classified by
// the innermost repository that contains it.
func (p *project) classifyPaths(ctx context.Context, candidates []string) (map[string]bool, error) {
	byRepository := map[string][]string{}
	for _, path := range candidates {
		root := p.workspace.Root
		for _, submodule := range p.submodules {
			if len(submodule) > len(root) && path != submodule && paths.IsWithin(submodule, path) {
				root = submodule
			}
		}
		byRepository[root] = append(byRepository[root], path)
	}
	var err error
	excluded := map[string]bool{}
	for root, group := range byRepository {
		repository := p.repository
		repository.Root = root
		ignored, findErr := findIgnored(ctx, repository, group)
		maps.Copy(excluded, ignored)
		if findErr != nil && !isRepositoryRoot(root) { // A command has deleted .git, and with it all ignore rules.
			p.isOutdated, findErr = true, nil
		}
		err = cmp.Or(err, findErr)
	}
	excluded[p.workspace.DataDir] = true
	return excluded, err
}

// findIgnored returns those of candidates that are nested repositories, or that
// match an ignore rule and neither are nor contain a tracked file.
func findIgnored(ctx context.Context, repository git.Repo, candidates []string) (map[string]bool, error) {
	// Without --no-index, check-ignore takes time proportional to candidates times index entries.
	matches, err := repository.RunAndSplit(ctx, strings.Join(candidates, "\x00"), "check-ignore", "--no-index", "-z", "--stdin")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 { // no path matches
		err = nil
	}
	ignored := map[string]bool{}
	for _, path := range matches {
		ignored[path] = true
	}
	if len(matches) > 0 {
		var tracked []string
		tracked, err = repository.RunAndSplit(ctx, "", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		for _, name := range tracked {
			for ; name != "."; name = filepath.Dir(name) {
				delete(ignored, filepath.Join(repository.Root, name))
			}
		}
	}
	for _, path := range candidates {
		if path != repository.Root && isRepositoryRoot(path) {
			ignored[path] = true
		}
	}
	return ignored, err
}

// includeUnignored adds to the snapshot the excluded paths that git no longer ignores. It must
// run between calls: the scan after a call would record those paths as created by that call.
func (p *project) includeUnignored(ctx context.Context) error {
	root := p.workspace.Root
	haveInputsChanged := p.ignoreInputs.updateAll()
	if !haveInputsChanged && !p.isOutdated || !isRepositoryRoot(root) {
		return nil
	}
	candidates := p.findUncovered(root, true)
	excluded, err := p.classifyPaths(ctx, candidates)
	if err != nil {
		p.isOutdated = true
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(path string) bool { return excluded[path] })
	if len(candidates) == 0 {
		return nil
	}
	for _, path := range candidates {
		n := p.findNode(root, path, false)
		if n.Missing { // It is classified again if it reappears.
			delete(p.findNode(root, filepath.Dir(path), false).children, filepath.Base(path))
		} else {
			n.fileState = fileState{}
		}
	}
	_, err = p.scanWorkTree(ctx)
	return err
}
