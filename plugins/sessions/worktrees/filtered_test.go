package worktrees

import (
	"slices"
	"strings"
	"testing"

	"weft/plugins/internal/paths"
)

const filteredRepository = `git init -qb main; git config filter.f.clean 'sed s/content/pointer-to/'; git config filter.f.smudge 'sed s/pointer-to/content/'
echo '*.bin filter=f' > .gitattributes; echo content a > a.bin; echo content b > b.bin; touch -d 2020-01-01 *.bin; git add .; git commit -qm first
`

func TestFilteredFilesHaveTheirWorkingForm(t *testing.T) {
	s := newTestProject(t, filteredRepository+"echo content edited > b.bin")
	root, release := s.openWorktree()
	actual := s.runScript(root, "cat a.bin b.bin; git --no-optional-locks status --porcelain")
	if actual != "content a\ncontent edited\n M b.bin\n" || readRecord(root).Unfiltered != nil {
		t.Errorf("the worktree has %q, and reports %q", actual, readRecord(root).Unfiltered)
	}
	release()
	if paths.Exists(root) {
		t.Error("the copies kept the worktree from being removed")
	}
}

func TestFilteredFileWithoutAWorkingCopyIsReported(t *testing.T) {
	s := newTestProject(t, filteredRepository)
	root, release := s.openWorktree()
	s.runScript(root, "echo content branch > b.bin; git commit -qam second")
	release()
	s.runScript(s.project.Root, "rm -r "+root)
	defer s.acquireWorktree(root)()
	unfiltered := readRecord(root).Unfiltered
	if actual := s.runScript(root, "cat a.bin b.bin"); actual != "content a\npointer-to branch\n" ||
		!slices.Equal(unfiltered, []string{"b.bin"}) {
		t.Errorf("the worktree has %q, and reports %q", actual, unfiltered)
	}
	p := Plugin{workspace: s.project}
	p.workspace.Root, p.workspace.Main = root, &s.project
	if text, err := p.describeWorktree(t.Context(), nil); err != nil || !strings.Contains(text, "b.bin") {
		t.Errorf("the model gets %q, %v", text, err)
	}
}
