package worktrees

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/paths"
)

// A worktree keeps its path when its project moves, because session headers record that path.
// It then lies in the directory that is named after the project's former root.

// resolveBaseDir returns the parent of every project's worktree directory, with symbolic links resolved.
func (m *worktreeManager) resolveBaseDir() string {
	dir, _ := filepath.EvalSymlinks(filepath.Dir(m.worktreesDir())) // it is absent before the first worktree
	return dir
}

// isManaged reports whether root has the location of a worktree that weft creates.
func (m *worktreeManager) isManaged(root string) bool {
	ownDir, _ := filepath.EvalSymlinks(m.worktreesDir())
	return filepath.Dir(root) == ownDir || filepath.Dir(filepath.Dir(root)) == m.resolveBaseDir()
}

// getAdminDir returns the directory in which the project's repository stores the metadata of the worktree at root.
func (m *worktreeManager) getAdminDir(root string) string {
	commonDir := resolveGitDir(m.project.Root)
	if target, err := textfile.Read(filepath.Join(commonDir, "commondir"), maxRefBytes); err == nil {
		commonDir = sdk.Workspace{Dir: commonDir}.Abs(strings.TrimSpace(target))
	}
	return filepath.Join(commonDir, "worktrees", filepath.Base(resolveGitDir(root)))
}

// isLinkedElsewhere reports whether the worktree at root belongs to another existing
// repository, such as the original of which this project is a copy.
func (m *worktreeManager) isLinkedElsewhere(root string) bool {
	linked, err := os.Stat(resolveGitDir(root))
	if err != nil {
		return false
	}
	own, err := os.Stat(m.getAdminDir(root))
	return err != nil || !os.SameFile(linked, own)
}

// repairLink points the .git file of the worktree at root to the project's repository, if the link is dangling.
func (m *worktreeManager) repairLink(ctx context.Context, root string) error {
	if paths.Exists(resolveGitDir(root)) || !paths.Exists(m.getAdminDir(root)) {
		return nil
	}
	project, err := m.openRepo(ctx, m.project.Root)
	if err == nil {
		_, err = project.Run(ctx, "", "worktree", "repair", root)
	}
	if err != nil {
		return fmt.Errorf("repair worktree %s after its project moved: %w", root, err)
	}
	return nil
}

// listWorktrees returns the roots of the project's worktrees, including those created before the project moved.
func (m *worktreeManager) listWorktrees() []string {
	ownDir, _ := filepath.EvalSymlinks(m.worktreesDir())
	roots := listSubdirectories(ownDir)
	for _, dir := range listSubdirectories(m.resolveBaseDir()) {
		if dir != ownDir {
			isUnregistered := func(root string) bool { return !paths.Exists(m.getAdminDir(root)) }
			roots = append(roots, slices.DeleteFunc(listSubdirectories(dir), isUnregistered)...)
		}
	}
	return slices.DeleteFunc(roots, m.isLinkedElsewhere)
}

// listSubdirectories returns nil if dir cannot be read.
func listSubdirectories(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
