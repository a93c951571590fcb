package worktrees

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc/iter"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/paths"
)

type testProject struct {
	*worktreeManager
	t *testing.T
}

const committedRepository = `git init -qb main; mkdir dir was-dir; for f in a b gone was-file dir/c was-dir/d; do echo $f > $f; done
echo '*.log' > .gitignore; git add .; git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module; mkdir module; git commit -qm first
`

func newTestProject(t *testing.T, script string) testProject {
	t.Parallel()
	p := New()
	sdktest.Load(t, p)
	s := testProject{p.manager, t}
	s.runScript(s.project.Root, script)
	return s
}

func (s testProject) runScript(dir, script string) string {
	s.t.Helper()
	cmd := exec.Command("bash", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com "$@"; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, s.project.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (s testProject) acquireWorktree(root string) (release func()) {
	s.t.Helper()
	release, err := s.Acquire(s.t.Context(), root)
	if err != nil {
		s.t.Fatal(err)
	}
	return release
}

func (s testProject) openWorktree() (root string, release func()) {
	s.t.Helper()
	root, err := s.Create(s.t.Context(), s.project.Root)
	if err != nil {
		s.t.Fatal(err)
	}
	return root, s.acquireWorktree(root)
}

func TestCopiedUncommittedFilesDoNotPreventRemoval(t *testing.T) {
	s := newTestProject(t, committedRepository+`echo changed > a; echo staged > b; git add b; rm gone was-file; rm -r was-dir; echo x > was-dir; mkdir was-file
echo y > 'was-file/ü "new"'; chmod +x dir/c; ln -s a link; echo secret > x.log`)
	const status, files = "git status --porcelain", `find . -name .git -prune -o -name x.log -o ! -type d -printf '%p %y %s %M\n' | sort`
	before := s.runScript(s.project.Root, status)
	root, release := s.openWorktree()
	for range 2 {
		actual, expected := s.runScript(root, files+"; test ! -e x.log"), s.runScript(s.project.Root, files)
		if actual != expected || readBranch(root) != getBranchName(root) {
			t.Errorf("on %s the worktree contains\n%s, expected\n%s", readBranch(root), actual, expected)
		}
		release()
		remaining := s.runScript(s.project.Root, "git branch --list 'weft/*'; git worktree list | tail -n +2; ls "+s.worktreesDir())
		if remaining != "" {
			t.Errorf("an empty worktree left %s", remaining)
		}
		release = s.acquireWorktree(root)
	}
	release()
	if s.runScript(s.project.Root, status) != before {
		t.Error("the project has changed")
	}
}

func TestChangesPreventWorktreeRemoval(t *testing.T) {
	for script, expected := range map[string]string{
		"echo x > b":                        "1 changed file",
		"echo x > a":                        "1 changed file",
		"rm b":                              "1 changed file",
		"chmod +x b":                        "1 changed file",
		"echo x > dir/new":                  "1 changed file",
		"echo x > made.log":                 "1 ignored path",
		"git init -q inner":                 "1 changed file",
		"echo x > module/file":              "1 changed file",
		"echo x > b; git add b; echo b > b": "1 changed file",
		"git commit -qam work":              "1 commit",
		"git commit -qam w; git switch -qd HEAD~":           "1 commit",
		"git switch -qd; git commit -qam work":              "1 commit",
		"git update-index --assume-unchanged b; echo x > b": "1 changed file",
		"git -C ../../../../project checkout -q a":          "1 changed file", // the worktree then has the only copy
		"git worktree lock .":                               "",
	} {
		t.Run(script, func(t *testing.T) {
			s := newTestProject(t, committedRepository+"echo carried > a")
			root, release := s.openWorktree()
			s.runScript(root, script)
			release()
			if state, err := s.Inspect(t.Context(), root); err != nil || state.ChangeSummary != expected {
				t.Errorf("change summary = %q (%v), expected %q", state.ChangeSummary, err, expected)
			}
		})
	}
}

func TestWorktreeIsRemovedOnlyWhenUnusedAndMerged(t *testing.T) {
	s := newTestProject(t, committedRepository)
	root, first := s.openWorktree()
	second := s.acquireWorktree(root)
	first()
	s.runScript(root, "echo x > a; git commit -qam work")
	second()
	s.runScript(s.project.Root, "rm -r "+root)
	release := s.acquireWorktree(root)
	s.runScript(root, "grep x a")
	s.runScript(s.project.Root, "git merge -q "+getBranchName(root))

	inside := sdktest.Load(t, New(), func(r *sdk.Registrar) { r.Workspace.Root = root })
	release()
	if !paths.Exists(inside.Workspace.Root) {
		t.Fatal("the worktree was removed while a process started in it was running")
	}
	other, release := s.openWorktree()
	s.runScript(other, "echo y > a; git commit -qam more")
	s.runScript(s.project.Root, "git merge -q "+getBranchName(other))
	release()
	if paths.Exists(other) {
		t.Error("the worktree remains after its work was merged")
	}
}

func TestCreateSupportsConcurrentCalls(t *testing.T) {
	s := newTestProject(t, committedRepository)
	_, err := iter.MapErr(make([]int, 6), func(*int) (string, error) { return s.Create(t.Context(), s.project.Root) })
	if err != nil || len(s.listWorktrees()) != 6 {
		t.Errorf("created %v: %v", s.listWorktrees(), err)
	}
}

func TestRepositoryHooksAndFiltersDoNotRun(t *testing.T) {
	s := newTestProject(t, committedRepository+`echo '* filter=f' > .gitattributes; git add .gitattributes; git commit -qm attributes; echo x > a
for hook in post-checkout reference-transaction post-index-change; do printf '#!/bin/sh\ntouch ~/ran\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
for key in filter.f.smudge filter.f.clean core.fsmonitor; do git config $key 'touch ~/ran; cat'; done; git config filter.f.required true`)
	root, release := s.openWorktree()
	release()
	if paths.Exists(filepath.Join(s.project.Home, "ran")) || paths.Exists(root) {
		t.Error("a hook or a filter ran, or kept the worktree")
	}
}

func TestCreateReportsUnmetPreconditions(t *testing.T) {
	for script, expected := range map[string]string{
		"true":        "needs a git repository",
		"git init -q": "needs a commit",
		committedRepository + "truncate -s 3G huge": "such as huge",
	} {
		t.Run(expected, func(t *testing.T) {
			s := newTestProject(t, script)
			if _, err := s.Create(t.Context(), s.project.Root); err == nil ||
				!strings.Contains(err.Error(), expected) || sdk.ToError(err).Hint == "" || s.listWorktrees() != nil {
				t.Errorf("error = %v, remaining worktrees = %v", err, s.listWorktrees())
			}
		})
	}
}

func TestReadBranchParsesHEAD(t *testing.T) {
	root := t.TempDir()
	for head, expected := range map[string]string{
		"ref: refs/heads/a/b\r\n":       "a/b",
		strings.Repeat("c0", 20) + "\n": "c0c0c0c",
		"ref: refs/heads/.invalid":      "",
		"c0":                            "",
	} {
		if os.WriteFile(root+"/.git", []byte("gitdir: .\n"), 0o600) != nil ||
			os.WriteFile(root+"/HEAD", []byte(head), 0o600) != nil {
			t.Fatal("the files cannot be written")
		}
		if actual := readBranch(root); actual != expected {
			t.Errorf("%q returned %q, expected %q", head, actual, expected)
		}
	}
}
