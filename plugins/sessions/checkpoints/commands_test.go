package checkpoints

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"weft/kernel/sdk"
)

const setupScript = `git init -q; mkdir dir; for f in clean dirty staged dir/deep run; do echo $f > $f; done; chmod +x run; ln -s clean link
	echo secret > .gitignore; git add .; git commit -qm first
	echo more >> dirty; echo more >> staged; git add staged; echo loose > loose; echo hidden > secret`

func TestCommandsAreUndone(t *testing.T) {
	for _, script := range []string{
		"for f in clean dirty staged loose; do echo x > $f; done; mkdir -p a/b; echo x > 'a/b/[c] *'",
		"rm -r clean dirty loose link run dir",
		"chmod -x run; chmod +x clean; ln -sf dirty link",
		"mv dir moved",
		"echo x > clean; echo x > new; git add .; git commit -qm second",
		"git stash -qu",
		"rm .gitignore",
		"echo x > secret; mkdir -p empty/nested; chmod 500 dir",
		"git clean -qfdx",
		"rm -r dir clean; echo x > dir; mkdir clean; echo x > clean/file",
		"mv dir moved; ln -s moved dir",
		"ln -f dirty clean",
		"mv secret public",
		"echo x > ':(glob)name'; echo x > $'\\xff'",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.runShell(setupScript)
			before := f.dumpTree()
			f.runTurn(func() { f.runBashTool(script) })
			const checksumScript = "find .git -type f | sort | xargs cksum"
			after, gitChecksums := f.dumpTree(), f.runShell(checksumScript)
			t.Cleanup(func() { f.runShell("chmod -R u+w .") })
			f.runWithAnswer("/undo", choiceYes)
			f.assertTree(before)
			f.runWithAnswer("/redo", choiceYes)
			f.assertTree(after)
			if f.runShell(checksumScript) != gitChecksums {
				t.Error("a file in .git changed")
			}
		})
	}
}

func TestUndoRestoresFileChangedByToolsAndCommands(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	before := f.dumpTree()
	f.runTurn(func() {
		f.runWriteTool("dirty", "1")
		f.runBashTool("echo 2 | tee -a dirty clean run")
		for _, path := range []string{"clean", "secret", "new", "run", "dir/deep"} {
			f.runWriteTool(path, "3")
		}
		f.runBashTool("echo 4 | tee -a dirty clean new; echo deep > dir/deep")
		f.runWriteTool("clean", "5")
	})
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestOversizedPathsAreReported(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript + "; echo data >> .gitignore; mkdir data; touch huge data/huge; echo only > data/small")
	requireNoError(t, os.Truncate(f.Workspace.Abs("huge"), 5<<30))
	requireNoError(t, os.Truncate(f.Workspace.Abs("data/huge"), 5<<30))
	f.runTurn(func() {
		f.waitForClockTick()
		f.runBashTool("echo x > huge; perl -e 'rename shift, shift' data renamed")
	})
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "✗ huge", "Changes in data are not recorded", "! renamed/small")
	assertContains(t, f.runShell("cat huge renamed/small"), "x\nonly\n")
}

// waitForClockTick returns once every existing file's timestamps are certainly in the past.
func (f *fixture) waitForClockTick() {
	for stat := readSample(f.WriteFile("../clock", ""), 0).stat; !isBefore(stat.ChangeTime, time.Now()); {
		runtime.Gosched()
	}
}

func TestConvertedFilesAreRestoredExactly(t *testing.T) {
	const commitCRLF = `printf 'a\r\nb\r\n' > f; touch -t 202001010000 f; git add .; git commit -qm f`
	for name, setup := range map[string]string{
		"autocrlf=input":   "git config core.autocrlf input; " + commitCRLF,
		"autocrlf=true":    "git config core.autocrlf true; " + commitCRLF,
		"text=auto":        "echo '* text=auto' > .gitattributes; " + commitCRLF,
		"eol":              "echo 'f eol=crlf' > .gitattributes; " + commitCRLF,
		"filter":           "echo 'f filter=upper' > .gitattributes; git config filter.upper.clean 'tr a-z A-Z'; " + commitCRLF,
		"skip-worktree":    commitCRLF + "; git update-index --skip-worktree f; echo local > f",
		"assume-unchanged": commitCRLF + "; git update-index --assume-unchanged f; echo local > f",
		"tracked, ignored": commitCRLF + "; echo f > .gitignore",
		"submodule":        "git init -q sub; (cd sub; " + commitCRLF + "); ln -s sub/f f; git add . 2>&1; git commit -qm sub",
		"no repository":    "rm -r .git; echo text > f",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.runShell("git init -q; echo 'echo changed >> f' > script; " + setup)
			f.waitForClockTick()
			before := f.dumpTree()
			f.runTurn(func() { f.runBashTool("sh script") })
			f.runWithAnswer("/undo", choiceYes)
			f.assertTree(before)
		})
	}
}

func TestUndoRestoresFilesAfterRepositoryDeletion(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	f.waitForClockTick()
	before := f.dumpTree()
	f.runTurn(func() {
		f.runBashTool("rm -rf .git")
		f.runBashTool("echo x > clean; echo x > new")
	})
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestHomeRepositoryHasNoProjectSnapshot(t *testing.T) {
	f := newFixture(t)
	f.runShell("git init -q ..; echo private > ../unrelated; echo old > f; echo 'echo new > f' > script")
	f.plugin.workspace.Root = f.Workspace.Home
	before := f.dumpTree()
	f.runTurn(func() { f.runBashTool("sh script") })
	if f.plugin.getTracker(f.Session).project.hasSnapshot() {
		t.Error("the home directory has a snapshot")
	}
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestProjectSnapshotShowsProgress(t *testing.T) {
	f := newFixture(t)
	building := &project{done: make(chan struct{}), skipDelay: func() {}}
	result := make(chan error)
	go func() { result <- building.waitUntilBuilt(t.Context(), f.Session) }()
	for state, _ := f.Session.State(); len(state.LiveViews) == 0; state, _ = f.Session.State() {
		runtime.Gosched()
	}
	close(building.done)
	requireNoError(t, <-result)
	if state, _ := f.Session.State(); len(state.LiveViews) > 0 {
		t.Errorf("the progress remains: %s", state.LiveViews[0].View.PlainText())
	}
}

func TestUndoDoesNotWriteThroughANewHardLink(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript + "; ln loose twin; cp clean copy; chmod 600 copy")
	before := f.dumpTree()
	f.runTurn(func() { f.runBashTool("ln -f dirty twin; echo more >> dirty; ln -f clean copy") })
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestNamedFilesOutsideTheProjectAreRestored(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript + "; echo old > ../outside; echo private > ../key")
	f.runTurn(func() { f.runBashTool("cd ..; perl -pi -e s/old/new/ outside key") })
	assertContains(t, f.runShell("cat ../outside"), "new")
	f.runWithAnswer("/undo", choiceYes)
	assertContains(t, f.runShell("cat ../outside"), "old")
	dir, _ := f.Session.ArtifactDir()
	copies, _ := filepath.Glob(dir + "/snapshots/*/named.*")
	if len(copies) > 0 || f.plugin.getTracker(f.Session).ledger.hasContent(computeHash([]byte("private\n"))) {
		t.Errorf("the copy of an unchanged file remains after the turn: %v", copies)
	}
}

func TestUndoPreservesChangesMadeOutsideWritingCommands(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	f.runTurn(func() {
		f.runBashTool("echo x > clean")
		f.runShell("echo between | tee between dirty; rm loose")
		use := f.proposeCall(sdk.Subjects{Commands: []string{"cat run; sleep 3"}})
		f.startCall(use)
		f.runShell("echo during > run")
		f.finishCall(use)
		f.runBashTool("echo x > dirty")
		f.runShell("echo after > after")
	})
	f.runWithAnswer("/undo", choiceYes)
	assertContains(t, f.runShell("test ! -e loose; cat clean between dirty run after"),
		"clean\nbetween\nbetween\nduring\nafter\n")
}

func TestCrashRecoveryMarksLaterChanges(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	f.runTurn(func() {
		f.startCall(f.proposeCall(sdk.Subjects{Commands: []string{"make"}}))
		f.runShell("rm loose; echo mine > dirty")
		tracker := f.plugin.getTracker(f.Session)
		logPath := tracker.namedSnapshot.log.Name()
		tracker.runningCalls[0].stopHeartbeat()
		requireNoError(t, os.Chtimes(logPath, time.Time{}, time.Now().Add(-time.Hour)))
		f.reopenSession()
	})
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "! dirty", "after weft stopped")
	assertContains(t, f.runShell("cat loose dirty"), "loose\nmine\n")
}

func TestBackgroundJobChangesAreRecorded(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	f.runTurn(func() {
		use := f.proposeCall(sdk.Subjects{Commands: []string{"make watch"}})
		f.startCall(use)
		f.Session.UpdateInvocation(sdk.Invocation{ID: "job", Background: true})
		_, err := f.plugin.afterTool(t.Context(), f.Session, use, sdk.ToolResult{JobID: "1"})
		requireNoError(t, err)
		f.finishCall(use)
		f.runShell("echo job > clean")
		f.runWriteTool("clean", "tool")
		f.runShell("echo job > loose")
	})
	f.runShell("echo unknown > dirty")
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "! dirty", "background job")
	assertContains(t, f.runShell("cat clean loose dirty"), "clean\nloose\nunknown\n")
	f.runWithAnswer("/redo", choiceYes)
	assertContains(t, f.runShell("cat clean loose"), "tooljob\n")
}

func TestFailedSnapshotRefusesTheCall(t *testing.T) {
	f := newFixture(t)
	dir, _ := f.Session.ArtifactDir()
	f.WriteFile(filepath.Join(dir, snapshotsDirName), "not a directory")
	f.beginTurn()
	for choice, isRefused := range map[string]bool{choiceNo: true, choiceYes: false} {
		f.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: choice} }
		err := f.plugin.beforeRun(t.Context(), f.Session, f.proposeCall(sdk.Subjects{Commands: []string{"make"}}))
		if (err != nil) != isRefused {
			t.Errorf("beforeRun returned %v after the choice %q", err, choice)
		}
	}
}

func TestOpenRepositoryPreservesEnvironmentConfig(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	workspace := f.Workspace
	workspace.Env = append(workspace.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory",
		"GIT_CONFIG_VALUE_0="+workspace.Root)
	repository, err := openRepository(t.Context(), workspace, workspace.Root)
	requireNoError(t, err)
	settings, err := repository.Run(t.Context(), "", "config", "--list")
	requireNoError(t, err)
	assertContains(t, string(settings), "safe.directory="+workspace.Root, "core.hookspath=/dev/null")
}

func TestRepositoryConfiguredProgramsDoNotRun(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript + `; echo '* filter=spy' > .gitattributes; git config filter.spy.required true
		for key in filter.spy.clean filter.spy.smudge core.fsmonitor; do git config $key 'touch ../ran; cat'; done; touch clean`)
	f.runTurn(func() { f.runBashTool("echo CLEAN > clean; echo x > loose") })
	f.runWithAnswer("/undo", choiceYes)
	assertContains(t, f.runShell("test ! -e ../ran; cat loose"), "loose")
}

func TestLaterCommandsStartNoGitProcess(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript + "; git config --global trace2.normalTarget ~/trace")
	f.runTurn(func() { f.runBashTool("echo first > loose") })
	f.runShell("test -s ~/trace; : > ~/trace")
	f.runTurn(func() {
		f.runWriteTool("clean", "x")
		for i := range 5 {
			f.runBashTool(fmt.Sprintf("echo %d > loose", i))
		}
	})
	f.runShell("test ! -s ~/trace")
}

func BenchmarkWrite(b *testing.B) {
	f := newFixture(b)
	f.beginTurn()
	for b.Loop() {
		f.runWriteTool("a", fmt.Sprintf("%10000d", f.callCount))
	}
}

// BenchmarkCommand measures the two scans around a command that may write, and reports the time of the initial snapshot.
func BenchmarkCommand(b *testing.B) {
	for _, fileCount := range []int{10, 1000, 30_000} {
		b.Run(fmt.Sprint(fileCount), func(b *testing.B) {
			f := newFixture(b)
			for i := range fileCount {
				f.WriteFile(fmt.Sprintf("d%d/f%d", i/100, i), "")
			}
			f.runShell("git init -q; git add .; git commit -qm first")
			f.beginTurn()
			use := f.proposeCall(sdk.Subjects{Commands: []string{"make"}})
			runCall := func() {
				requireNoError(b, f.plugin.beforeRun(b.Context(), f.Session, use))
				requireNoError(b, f.plugin.afterRun(b.Context(), f.Session, use))
			}
			startTime := time.Now()
			runCall()
			firstCallDuration := time.Since(startTime)
			for b.Loop() {
				runCall()
			}
			b.ReportMetric(firstCallDuration.Seconds()*1000, "ms-first-call")
		})
	}
}
