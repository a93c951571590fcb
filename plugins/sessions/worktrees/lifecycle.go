package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

// resolveCommit returns the commit ID of name, or "" if name does not resolve to a commit.
func resolveCommit(ctx context.Context, repo git.Repo, name string) string {
	out, _ := repo.Run(ctx, "", "rev-parse", "--verify", "--quiet", name+"^{commit}")
	return strings.TrimSpace(string(out))
}

// createWorktree creates a worktree at root with the content of the working tree at from. On failure
// it removes the partial worktree.
func (m *worktreeManager) createWorktree(ctx context.Context, root, from string) error {
	source, err := m.openRepo(ctx, from)
	if err != nil {
		return fmt.Errorf("a worktree needs git: %w", err)
	}
	changes, err := readStatus(ctx, source)
	if err != nil {
		return err
	}
	base := resolveCommit(ctx, source, "HEAD")
	if base == "" {
		return sdk.WithHint(
			errors.New("a worktree needs a commit to start from, and this branch has none"),
			"make the first commit, or omit the worktree option",
		)
	}
	if err := checkCopyLimits(from, changes); err != nil {
		return err
	}
	// --force makes git ignore a stale registration of a manually deleted directory.
	if _, err := source.Run(ctx, "", "worktree", "add", "--quiet", "--force", "--no-checkout", "-b", getBranchName(root), root, base); err != nil {
		return err
	}
	unfiltered, err := m.checkOut(ctx, root, source, changes)
	if err == nil {
		copiedPaths := map[string]bool{}
		for _, c := range changes {
			copiedPaths[c.path] = true
		}
		unfiltered = slices.DeleteFunc(unfiltered, func(path string) bool { return copiedPaths[path] })
		err = copyUncommittedFiles(ctx, from, root, changes)
	}
	if err == nil {
		err = writeRecord(root, worktreeRecord{From: from, Base: base, Unfiltered: unfiltered})
	}
	if err != nil {
		return errors.Join(fmt.Errorf("create the worktree: %w", err), m.removeWorktree(ctx, root))
	}
	return nil
}

// checkOut populates the worktree at root, and returns the result of [copyFilteredFiles]. It reloads
// the git configuration, because some settings may apply only to the worktree or its branch.
func (m *worktreeManager) checkOut(
	ctx context.Context, root string, source git.Repo, modified []fileChange,
) (unfiltered []string, _ error) {
	repo, err := m.openRepo(ctx, root)
	if err != nil {
		return nil, err
	}
	if _, err := repo.Run(ctx, "", "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return nil, err
	}
	return copyFilteredFiles(ctx, repo, source, modified)
}

// restoreWorktree recreates the removed worktree at root from its branch, or from the project if the
// branch was deleted.
func (m *worktreeManager) restoreWorktree(ctx context.Context, root string) error {
	project, err := m.openRepo(ctx, m.project.Root)
	if err != nil {
		return err
	}
	if resolveCommit(ctx, project, "refs/heads/"+getBranchName(root)) == "" {
		return m.createWorktree(ctx, root, m.project.Root)
	}
	changes, err := readStatus(ctx, project)
	if err != nil {
		return err
	}
	if _, err := project.Run(ctx, "", "worktree", "add", "--quiet", "--force", "--no-checkout", root, getBranchName(root)); err != nil {
		return err
	}
	origin := readRecord(root)
	origin.Unfiltered, err = m.checkOut(context.WithoutCancel(ctx), root, project, changes)
	return errors.Join(err, writeRecord(root, origin))
}

// removeWorktree removes the worktree at root and its branch, including unmerged work. It ignores
// cancellation of ctx, so that the removal is never partial.
func (m *worktreeManager) removeWorktree(ctx context.Context, root string) error {
	ctx = context.WithoutCancel(ctx)
	project, err := m.openRepo(ctx, m.project.Root)
	if err != nil {
		return err
	}
	// A single --force removes modified files, and still respects "git worktree lock".
	if _, err := project.Run(ctx, "", "worktree", "remove", "--force", root); err != nil {
		return err
	}
	_, err = project.Run(ctx, "", "branch", "--quiet", "-D", getBranchName(root))
	return errors.Join(err, os.RemoveAll(recordPath(root)), os.RemoveAll(lockPath(root)))
}
