package worktrees

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"weft/plugins/internal/git"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/services"
	"weft/plugins/internal/textutil"
)

// Inspect implements [services.WorktreeInspector].
func (m *worktreeManager) Inspect(ctx context.Context, root string) (services.WorktreeState, error) {
	if err := m.repairLink(ctx, root); err != nil {
		return services.WorktreeState{}, err
	}
	state, origin := services.WorktreeState{Branch: readBranch(root)}, readRecord(root)
	if !paths.Exists(filepath.Join(root, ".git")) { // git would otherwise inspect an enclosing repository
		return state, fmt.Errorf("%s is no longer a git worktree", root)
	}
	repo, err := m.openRepo(ctx, root)
	if err != nil {
		return state, err
	}
	commits, commitsErr := m.countUnmergedCommits(ctx, repo, origin)
	hidden, hiddenErr := listChangesHiddenFromStatus(ctx, repo)
	changes, err := readStatus(ctx, repo, "--ignored=matching")
	var changed, ignored int
	for _, c := range append(changes, hidden...) {
		switch {
		case c.code == "!!":
			ignored++
		case !c.isCopiedFrom(root, origin.From) && !c.isCopiedFrom(root, m.project.Root):
			changed++
		}
	}
	var summaryParts []string
	for i, n := range []int{commits, changed, ignored} {
		if n > 0 {
			summaryParts = append(summaryParts, textutil.FormatCount(n, []string{"commit", "changed file", "ignored path"}[i]))
		}
	}
	state.ChangeSummary = strings.Join(summaryParts, ", ")
	return state, errors.Join(commitsErr, hiddenErr, err)
}

// countUnmergedCommits returns the number of commits made in the worktree that the project's HEAD does
// not contain.
func (m *worktreeManager) countUnmergedCommits(ctx context.Context, repo git.Repo, origin worktreeRecord) (int, error) {
	project, err := m.openRepo(ctx, m.project.Root)
	if err != nil {
		return 0, err
	}
	args := []string{"rev-list", "--count", "--ignore-missing", "HEAD", "refs/heads/" + getBranchName(repo.Root), "--not"}
	for _, commit := range []string{origin.Base, resolveCommit(ctx, project, "HEAD")} {
		if commit != "" {
			args = append(args, commit)
		}
	}
	out, err := repo.Run(ctx, "", append(args, "--")...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(out)))
}

// listChangesHiddenFromStatus returns the paths that git status skips: non-empty submodules, and files
// marked assume-unchanged or skip-worktree.
func listChangesHiddenFromStatus(ctx context.Context, repo git.Repo) (changes []fileChange, err error) {
	lines, err := repo.RunAndSplit(ctx, "", "ls-files", "-z", "-v", "--stage")
	for _, line := range lines {
		metadata, path, _ := strings.Cut(line, "\t") // tag, mode, object, stage
		if strings.Contains(metadata, " 160000 ") {
			if entries, _ := os.ReadDir(filepath.Join(repo.Root, path)); len(entries) > 0 {
				changes = append(changes, fileChange{" M", path})
			}
		} else if metadata[0] != 'H' && metadata[0] != 'M' && paths.Exists(filepath.Join(repo.Root, path)) {
			changes = append(changes, fileChange{" M", path})
		}
	}
	return changes, err
}

// isCopiedFrom reports whether the changed path in the worktree at root is unstaged and identical to
// the same path in from.
func (c fileChange) isCopiedFrom(root, from string) bool {
	if staged := !slices.Contains([]byte(" ?"), c.code[0]); staged || from == "" || !paths.Exists(from) {
		return false
	}
	worktreePath, sourcePath := filepath.Join(root, c.path), filepath.Join(from, c.path)
	if c.isDeleted() {
		return isFileAbsent(worktreePath) && isFileAbsent(sourcePath)
	}
	worktreeFingerprint, err := computeFingerprint(worktreePath)
	sourceFingerprint, sourceErr := computeFingerprint(sourcePath)
	return err == nil && sourceErr == nil && worktreeFingerprint == sourceFingerprint
}

func isFileAbsent(path string) bool {
	info, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir()
}

// computeFingerprint returns the content hash and executable bit of the file at path, or the target of
// a symbolic link.
func computeFingerprint(path string) (string, error) {
	const executable = 0o100
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		link, err := os.Readlink(path)
		return "link to " + link, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x %v", sum.Sum(nil), info.Mode()&executable), err
}
