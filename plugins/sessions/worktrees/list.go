package worktrees

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) runListCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if call.Args != "" {
		return sdk.CommandOutcome{}, sdk.WithHint(
			errors.New("/worktrees takes no arguments"),
			"run /worktrees to see the git commands that merge or remove a worktree",
		)
	}
	roots := p.manager.listWorktrees()
	if len(roots) == 0 {
		return sdk.CommandOutcome{
			Message: "This project has no worktree. weft --worktree, /fork --worktree and /clone --worktree make one.",
		}, nil
	}
	var stored []sdk.SessionListing
	if repository, err := sdk.SessionRepositoryService.Lookup(p.host); err == nil {
		stored, _ = repository.List(sdk.SessionQuery{Root: p.manager.project.Root}) // worktrees are listed even if their sessions cannot be
	}
	stack := &view.Stack{Gap: true}
	for _, root := range roots {
		stack.Children = append(stack.Children, p.renderWorktree(ctx, root, stored))
	}
	return sdk.CommandOutcome{View: view.View{Stack: stack}}, nil
}

func (p *Plugin) renderWorktree(ctx context.Context, root string, stored []sdk.SessionListing) view.View {
	state, err := p.manager.Inspect(ctx, root)
	details := []string{state.Branch, state.ChangeSummary}
	switch {
	case err != nil:
		details[1] = err.Error()
	case state.ChangeSummary == "":
		details[1] = "no work"
	}
	// isLocked briefly takes the worktree's lock. The directory lock prevents another process from
	// mistaking that for a session.
	_ = p.manager.runWithDirLock(ctx, filepath.Dir(root), func(string) error {
		if root == p.workspace.Root {
			details = append(details, "this session's")
		} else if isLocked(lockPath(root)) {
			details = append(details, "in use")
		}
		return nil
	})
	parts := []view.View{view.NewText(view.RoleAccent, strings.Join(details, " · "))}
	for _, s := range stored {
		if s.Worktree == root && s.Kind == sdk.KindUser {
			parts = append(parts, view.NewText(view.RoleMuted, strings.TrimSpace("/resume "+s.ID+"  "+s.Title)))
		}
	}
	quotedRoot, project := quoteShellWord(root), quoteShellWord(p.manager.project.Root)
	script := fmt.Sprintf(
		"# to remove it, and lose what is not merged:\ngit -C %s worktree remove --force %s && git -C %[1]s branch -D %[3]s",
		project,
		quotedRoot,
		getBranchName(root),
	)
	if state.ChangeSummary != "" {
		script = fmt.Sprintf(
			"# to merge it, commit in %s, and then:\ngit -C %s merge %s\n%s",
			quotedRoot,
			project,
			quoteShellWord(state.Branch),
			script,
		)
	}
	return view.NewStack(append(parts, view.View{Code: &view.Code{Source: script, Language: "bash"}})...)
}

func quoteShellWord(text string) string {
	word, _ := syntax.Quote(text, syntax.LangBash) // it fails only for a NUL byte, which no path has
	return word
}
