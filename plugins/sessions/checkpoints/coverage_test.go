package checkpoints

import "testing"

func TestUndoRestoresPathThatGitStoppedIgnoring(t *testing.T) {
	const setup = `git init -q; printf '*.loc\nbuild/\n' > .gitignore; echo excluded > .git/info/exclude
		git config core.excludesFile "$PWD/.git/global"; echo global > .git/global
		git add .; git commit -qm first; git checkout -qb other; mkdir build; echo old > build/generated
		git add -f build; git commit -qm second; git checkout -q -; for f in a.loc excluded global; do echo old > $f; done`
	for _, testCase := range []struct{ name, userScript, command string }{
		{"force add", "git add -f a.loc; git commit -qm third; echo edit >> a.loc", "git reset -q --hard"},
		{"branch switch", "git checkout -q other; echo edit >> build/generated", "git reset -q --hard"},
		{"branch switch by the command", "true", "git checkout -q other"},
		{"gitignore", ": > .gitignore", "git stash -qu"},
		{"info/exclude", ": > .git/info/exclude", "git stash -qu"},
		{"core.excludesFile", ": > .git/global", "git stash -qu"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.runShell(setup)
			f.runTurn(func() { f.runBashTool("touch first") })
			f.runShell(testCase.userScript)
			expected := f.dumpTree()
			f.runTurn(func() { f.runBashTool(testCase.command) })
			f.runWithAnswer("/undo", choiceYes)
			f.assertTree(expected)
		})
	}
}

func TestUndoRestoresFilesUnderNamedDirectory(t *testing.T) {
	const setup = `git init -q; echo '*.loc' > .gitignore; mkdir d e ../out; echo text | tee d/t e/t; git add .
		git commit -qm first; echo old | tee d/x.loc top.loc ../out/x`
	for _, command := range []string{
		"find d -delete",
		"find ../out -type f -delete",
		"find . -name x.loc | xargs rm",
		"find -name x.loc -exec rm {} +",
		"pushd d; perl -pi -e s/old/new/ x.loc ../top.loc",
		"sort -otop.loc d/t",
		"sort -uotop.loc d/t",
		"git mv d moved",
		"git mv d e",
		`perl -e 'unlink glob "$ARGV[0]/*"' ../out`,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.runShell(setup)
			expected := f.dumpTree()
			f.runTurn(func() { f.runBashTool(command) })
			f.runWithAnswer("/undo", choiceYes)
			f.assertTree(expected)
			assertContains(t, f.runShell("cat ../out/x"), "old")
		})
	}
}

func TestBuildCommandsDoNotCopyDependencies(t *testing.T) {
	f := newFixture(t)
	f.runShell("git init -q; echo node_modules > .gitignore; mkdir node_modules; echo text > node_modules/index.js")
	f.runTurn(func() {
		f.runBashTool("true || go test ./... || npm test || npx eslint . || git add .")
		if size := f.plugin.getTracker(f.Session).namedSnapshot.packSize; size != 0 {
			t.Errorf("packSize = %d, expected 0", size)
		}
	})
}

func TestUndoRestoresCleanFilesAfterScriptDeletesRepository(t *testing.T) {
	for _, testCase := range []struct{ name, setup, script string }{
		{"loose objects", "git init -q; git add .; git commit -qm first", "rm -rf .git"},
		{"packed objects", "git init -q; git add .; git commit -qm first; git gc -q", "rm -rf .git; git init -q"},
		{"sha256", "git init -q --object-format=sha256; git add .; git commit -qm first", "rm -rf .git"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.WriteFile("reset.sh", testCase.script+"; echo new > clean")
			f.runShell("echo old > clean; " + testCase.setup)
			f.waitForClockTick()
			expected := f.dumpTree()
			f.runTurn(func() { f.runBashTool("sh reset.sh") })
			f.runWithAnswer("/undo", choiceYes)
			f.assertTree(expected)
		})
	}
}
