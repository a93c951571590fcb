package worktrees

import (
	"slices"
	"testing"

	"weft/plugins/internal/paths"
)

func TestWorktreesFollowARenamedProject(t *testing.T) {
	for _, operation := range []string{"acquire", "inspect", "copy"} {
		t.Run(operation, func(t *testing.T) {
			s := newTestProject(t, committedRepository)
			clean, release := s.openWorktree()
			release()
			modified, release := s.openWorktree()
			s.runScript(modified, "echo work > a")
			release()
			s.runScript(s.project.Root, `mv "$PWD" "$PWD-renamed"`)
			s.project.Root += "-renamed"
			if actual := s.listWorktrees(); !slices.Equal(actual, []string{modified}) {
				t.Fatalf("listed %q, expected %q", actual, modified)
			}
			var err error
			switch operation {
			case "acquire":
				defer s.acquireWorktree(modified)()
			case "inspect":
				_, err = s.Inspect(t.Context(), modified)
			case "copy":
				_, err = s.Create(t.Context(), modified)
			}
			if actual := s.runScript(modified, "git status --porcelain"); err != nil || actual != " M a\n" {
				t.Errorf("status = %q, error = %v", actual, err)
			}
			release = s.acquireWorktree(clean)
			s.runScript(clean, "git status; test -f a")
			release()
			if paths.Exists(clean) {
				t.Error("the recreated clean worktree was not removed on release")
			}
		})
	}
}

func TestProjectCopyDoesNotListWorktreesOfTheOriginal(t *testing.T) {
	s := newTestProject(t, committedRepository)
	_, release := s.openWorktree()
	defer release()
	s.runScript(s.project.Root, `cp -a "$PWD" "$PWD-copy"`)
	projectCopy := worktreeManager{project: s.project}
	projectCopy.project.Root += "-copy"
	if roots := projectCopy.listWorktrees(); len(roots) != 0 {
		t.Errorf("the copy lists %q", roots)
	}
}
