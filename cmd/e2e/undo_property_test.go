package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"weft/cmd/internal/testenv"

	"github.com/aymanbagabas/go-udiff"
)

const undoSeedCount = 8

// An undoGenerator produces a repository and a turn's tool calls from one seed.
type undoGenerator struct{ *rand.Rand }

func (g undoGenerator) pickOne(values ...string) string { return values[g.IntN(len(values))] }

// pickPath returns a quoted path that no ignore rule matches.
func (g undoGenerator) pickPath() string {
	return "'" + g.pickOne("a", "b.txt", "c d", "src", "src/e", "src/f.txt", "src/deep", "src/deep/g", "new/h") + "'"
}

func (g undoGenerator) pickContent() string {
	return fmt.Sprintf(g.pickOne(`'%d\n'`, `'%d\r\nx\r\n'`, `'%d\r\nx\n'`, `'%d\0\377'`, `'%d'`), g.IntN(1000))
}

// generateOperation returns a shell command. It may fail, as when a path is missing.
func (g undoGenerator) generateOperation() string {
	path, other, content := g.pickPath(), g.pickPath(), g.pickContent()
	return g.pickOne(
		"printf "+content+" > "+path, "printf "+content+" >> "+path, "rm -rf "+path, "mkdir -p "+path,
		"mv "+path+" "+other, "cp -R "+path+" "+other, "chmod "+g.pickOne("700", "750", "755")+" "+path,
		"ln -sfn "+g.pickOne("a", "src", "missing")+" "+path, "ln -f "+path+" "+other,
		"printf "+content+" >> "+g.pickOne("secret.env", "new.env", "build/out"), "rm -rf "+g.pickOne("secret.env", "build"),
		"find . -name '*.txt' -type f -exec sh -c 'echo formatted >> \"$0\"' {} ';'",
		"git "+g.pickOne("checkout -q -- .", "reset -q --hard", "stash -qu", "clean -qfdx -e .gitignore", "commit -qam more"),
	)
}

func (g undoGenerator) generateSetup() string {
	lines := []string{
		"git init -q; git config user.name t; git config user.email t@example.com; git config gc.auto 0; mkdir -p src/deep build empty",
		"git config core.autocrlf " + g.pickOne("false", "input", "true") + "; git config filter.digits.clean 'tr 0-9 a-j'",
		"echo '" + g.pickOne("", "* text=auto", "*.txt eol=crlf", "*.txt filter=digits") + "' > .gitattributes",
		`printf '*.env\nbuild/\n' > .gitignore`,
	}
	for _, path := range []string{"a", "b.txt", "'c d'", "src/e", "src/f.txt", "src/deep/g", "secret.env", "build/out"} {
		lines = append(
			lines,
			fmt.Sprintf("printf %s > %s; chmod %s %[2]s; touch -t 202001010000 %[2]s", g.pickContent(), path, g.pickOne("644", "600", "755")),
		)
	}
	lines = append(lines, "ln -s "+g.pickOne("a", "src/e", "missing")+" link; git add .; git commit -qm first",
		"git update-index "+g.pickOne("--skip-worktree", "--assume-unchanged", "--add")+" src/e")
	for range g.IntN(4) {
		lines = append(lines, g.generateOperation())
	}
	return strings.Join(lines, "\n") + "\nexit 0"
}

// generateReplies returns tool calls, of which the one at killIndex kills weft between two operations.
func (g undoGenerator) generateReplies(stepCount, killIndex int) (replies []testenv.Reply) {
	for i := range stepCount {
		if i != killIndex && g.IntN(3) == 0 {
			replies = append(replies, writeFileReply(g.pickOne("written", "made/by/tool", "src/tool.env", "build/tool"), "written\r\n"))
			continue
		}
		operations := []string{g.generateOperation(), g.generateOperation(), g.generateOperation()}
		if i == killIndex {
			operations = slices.Insert(operations, g.IntN(len(operations)+1), "kill -9 $(cat ../pid)")
		}
		// The open pipe shows that the command runs. None starts once ../killed exists.
		command := fmt.Sprintf("(test -e ../killed || { %s; }) 9> ../running; true", strings.Join(operations, "; "))
		input, _ := json.Marshal(map[string]string{"command": command})
		replies = append(replies, toolCallReply("Bash", string(input)))
	}
	return replies
}

// describeTree returns the path, mode and content of everything in dir outside .git.
func describeTree(t *testing.T, dir string) string {
	t.Helper()
	var description strings.Builder
	requireNoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.Name() == ".git":
			return fs.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, readErr := os.ReadFile(path)
			content, err = string(data), readErr
		}
		fmt.Fprintf(&description, "%s %s %q\n", strings.TrimPrefix(path, dir), info.Mode(), content)
		return err
	}))
	return description.String()
}

func TestUndoRestoresRandomTurns(t *testing.T) {
	t.Parallel()
	for seed := range uint64(undoSeedCount) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			checkUndoProperty(t, seed)
		})
	}
}

// checkUndoProperty ends a turn normally, or kills weft from inside a command, or kills it asynchronously.
func checkUndoProperty(t *testing.T, seed uint64) {
	const stepCount = 5
	generator := undoGenerator{rand.New(rand.NewPCG(seed, 0))}
	killIndex, isKilledAsynchronously := -1, seed%4 >= 2
	if seed%4 == 1 {
		killIndex = generator.IntN(stepCount)
	}
	setupScript, replies := generator.generateSetup(), generator.generateReplies(stepCount, killIndex)
	t.Logf("setup:\n%s", setupScript)
	for _, reply := range replies {
		t.Logf("%s %s", reply.Tool, reply.Input)
	}
	// The first reply waits for the pid file, and its call makes sure that there is a change to undo.
	firstReply := testenv.Reply{
		Text:   "starting",
		Deltas: make(chan string),
		Tool:   "Bash",
		Input:  json.RawMessage(`{"command":"chmod 711 ."}`),
	}
	env := newTestEnv(t, "weft", append([]testenv.Reply{firstReply}, replies...)...)
	setup := exec.Command("bash", "-c", setupScript)
	setup.Dir, setup.Env = env.ProjectDir, env.Vars
	requireNoError(t, setup.Run())
	requireNoError(t, syscall.Mkfifo(filepath.Join(env.HomeDir, "running"), 0o600))
	running, err := os.OpenFile(filepath.Join(env.HomeDir, "running"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	requireNoError(t, err)
	defer running.Close()
	expected := describeTree(t, env.ProjectDir)

	term := env.OpenTUI("--permission-mode", "bypassPermissions", "go")
	env.WriteFile("../pid", strconv.Itoa(term.Cmd.Process.Pid))
	close(firstReply.Deltas)
	switch {
	case isKilledAsynchronously:
		requestCount := 2 + generator.IntN(stepCount)
		term.WaitUntil("the request before the kill", func() bool { return env.Model.RequestCount() >= requestCount })
		time.Sleep(time.Duration(generator.IntN(20_000)) * time.Microsecond) // The delay is a generated input.
	case killIndex >= 0:
		term.WaitForExit()
	default:
		term.WaitForTurnEnd("ALL DONE")
	}
	env.WriteFile("../killed", "")
	term.Kill()
	_, err = io.ReadAll(running)
	requireNoError(t, err)

	term = env.OpenTUI("--continue")
	term.SubmitLine("/undo")
	term.WaitUntil("the dialog's input delay", func() bool { return term.OutputContains("wait…") })
	term.WaitForDialog("Undo the last turn")
	// A command that outlives weft is indistinguishable from the user, so its last changes may be marked.
	if seed%4 != 0 && strings.Contains(term.ScreenText(), "after weft stopped") {
		term.TypeKeys("o\r")
	} else {
		term.TypeKeys("y")
	}
	term.WaitForText("restored")
	term.WaitForTextGone("Undo the last turn")
	if actual := describeTree(t, env.ProjectDir); actual != expected {
		t.Errorf("the tree differs after /undo:\n%s\n%s", udiff.Unified("expected", "actual", expected, actual), term.ScreenText())
	}
}
