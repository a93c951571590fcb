package worktrees

import (
	"path/filepath"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

const (
	maxRefBytes    = 8 << 10
	maxBranchRunes = 32
)

// resolveGitDir returns the git directory of root. It follows the .git file of a worktree or a
// submodule.
func resolveGitDir(root string) string {
	dir := filepath.Join(root, ".git")
	text, _ := textfile.Read(dir, maxRefBytes) // fails if .git is a directory, which is the common case
	if target, ok := strings.CutPrefix(strings.TrimSpace(text), "gitdir: "); ok {
		return sdk.Workspace{Dir: root}.Abs(target)
	}
	return dir
}

// readBranch returns the branch of root, the abbreviated commit ID of a detached HEAD, or "". It reads
// HEAD directly, because starting git takes milliseconds.
func readBranch(root string) string {
	const shortID, fullID = 7, 40
	text, _ := textfile.Read(filepath.Join(resolveGitDir(root), "HEAD"), maxRefBytes) // fails outside a repository
	head := strings.TrimSpace(text)
	switch name, ok := strings.CutPrefix(head, "ref: refs/heads/"); {
	case ok && name != ".invalid": // the placeholder that the reftable format writes to HEAD
		return name
	case len(head) >= fullID && strings.Trim(head, "0123456789abcdef") == "":
		return head[:shortID]
	}
	return ""
}

func (p *Plugin) showBranch(s sdk.Session) {
	branch := readBranch(p.workspace.Root)
	previous := p.branches.Get(s).Swap(new(branch))
	if previous != nil && *previous == branch {
		return
	}
	branch = textutil.Truncate(branch, maxBranchRunes)
	var status view.View
	switch {
	case p.workspace.Main != nil:
		status = view.NewText(view.RoleInfo, strings.TrimSpace("worktree "+branch))
	case branch != "":
		status = view.NewText(view.RoleMuted, branch)
	}
	s.SetStatus("branch", status)
}
