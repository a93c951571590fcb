package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

// A reviewTarget is the difference between the working tree and baseCommit.
type reviewTarget struct {
	repo         git.Repo
	baseCommit   string // the empty tree if the repository has no commit
	base         string // the revision that the user specified, if any
	title, focus string
	changes      []change
}

// A change is one modified path, relative to the repository root.
type change struct {
	path      string
	untracked bool
	// stagedOnly marks a change that is in the index but reverted in the working tree.
	stagedOnly bool
}

// resolveTarget uses the first word of args as the base if it is a git revision. Without a base, it
// selects the uncommitted changes or, in a clean tree, the changes of the branch.
func resolveTarget(ctx context.Context, w sdk.Workspace, args string) (target reviewTarget, err error) {
	target.repo, err = git.Open(ctx, w)
	if err == nil {
		_, err = target.repo.Run(ctx, "", "rev-parse", "--show-toplevel")
	}
	if err != nil {
		return target, sdk.WithHint(
			fmt.Errorf("/review needs a git repository: %w", err),
			"run git init, or ask for a review of files that you name with @",
		)
	}
	if words := strings.Fields(args); len(words) > 0 && target.resolveCommit(ctx, words[0]) != "" {
		target.base, target.focus = words[0], strings.TrimSpace(strings.TrimPrefix(args, words[0]))
		err = target.diffFromMergeBase(ctx, target.base)
		return target, err
	}
	target.focus, target.title = args, "the changes that are not committed"
	target.baseCommit = target.resolveCommit(ctx, "HEAD")
	if target.baseCommit == "" {
		target.baseCommit, err = target.runGit(ctx, "hash-object", "-t", "tree", "--stdin")
		if err == nil {
			err = target.listChanges(ctx)
		}
		return target, err
	}
	err = target.listChanges(ctx)
	if err != nil || len(target.changes) > 0 {
		return target, err
	}
	for _, base := range []string{"origin/HEAD", "main", "master"} {
		if target.resolveCommit(ctx, base) != "" {
			err = target.diffFromMergeBase(ctx, base)
			break
		}
	}
	return target, err
}

func (s *reviewTarget) runGit(ctx context.Context, args ...string) (string, error) {
	out, err := s.repo.Run(ctx, "", args...)
	return strings.TrimSpace(string(out)), err
}

// resolveCommit returns the ID of the commit that name refers to, or "".
func (s *reviewTarget) resolveCommit(ctx context.Context, name string) string {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") {
		return ""
	}
	id, _ := s.runGit(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}") // fails if name is not a revision
	return id
}

func (s *reviewTarget) diffFromMergeBase(ctx context.Context, base string) (err error) {
	s.baseCommit, err = s.runGit(ctx, "merge-base", s.resolveCommit(ctx, base), "HEAD")
	if err != nil {
		return sdk.WithHint(
			fmt.Errorf("%s and this branch have no commit in common: %w", base, err), "name another base, or fetch more history",
		)
	}
	s.title = fmt.Sprintf("all that has changed since this branch left %s, at commit %.12s", base, s.baseCommit)
	return s.listChanges(ctx)
}

// diffArgs returns git arguments that disable external diff programs and restrict each diff to one file.
func (s *reviewTarget) diffArgs(extraArgs ...string) []string {
	return slices.Concat([]string{
		"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames",
		"--ignore-submodules=dirty", "--submodule=short", s.baseCommit,
	}, extraArgs)
}

func (s *reviewTarget) listChanges(ctx context.Context) error {
	listed := map[string]bool{}
	for _, kind := range []struct {
		change
		args []string
	}{
		{change{}, s.diffArgs("--name-only", "-z", "--")},
		{change{stagedOnly: true}, s.diffArgs("--cached", "--name-only", "-z", "--")},
		{change{untracked: true}, []string{"ls-files", "--others", "--exclude-standard", "-z"}},
	} {
		paths, err := s.repo.RunAndSplit(ctx, "", kind.args...)
		if err != nil {
			return err
		}
		for _, kind.path = range paths {
			if !listed[kind.path] {
				s.changes, listed[kind.path] = append(s.changes, kind.change), true
			}
		}
	}
	return nil
}

func (s *reviewTarget) explainEmptyDiff() string {
	if s.base != "" {
		return "Nothing to review: this branch adds nothing to " + s.base + "."
	}
	text := "Nothing to review: there are no changes."
	if s.focus != "" {
		text += fmt.Sprintf(" Git has no branch or commit %q.", strings.Fields(s.focus)[0])
	}
	return text + " /review HEAD~1 reviews the last commit."
}
