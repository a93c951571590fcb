package instructions

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withWorkingDir(dir string) sdktest.Option {
	return func(r *sdk.Registrar) { r.Workspace.Dir = filepath.Join(r.Workspace.Root, dir) }
}

// extractFileTexts returns the files' texts, in order, joined by "|".
func extractFileTexts(sent string) string {
	var texts []string
	for _, part := range strings.Split(sent, "<file ")[1:] {
		_, text, _ := strings.Cut(part, ">\n")
		text, _, _ = strings.Cut(text, "\n</file>")
		texts = append(texts, text)
	}
	return strings.Join(texts, "|")
}

func assertFilesSent(t *testing.T, p *sdktest.LoadedPlugin, expected string) {
	t.Helper()
	if actual := extractFileTexts(p.Contribute("files")); actual != expected {
		t.Errorf("sent %.200q, expected %.200q", actual, expected)
	}
}

func assertNotification(t *testing.T, p *sdktest.LoadedPlugin, expected string) {
	t.Helper()
	if frames := p.Session.Frames(); len(frames) != 1 || !strings.Contains(frames[0].Notification.Text, expected) {
		t.Errorf("%d notifications, expected one with %q", len(frames), expected)
	}
}

func TestPromptIsShortAndExplainsReminders(t *testing.T) {
	text := sdktest.Load(t, New()).Contribute("prompt")
	if words := len(strings.Fields(text)); words > 450 || !strings.Contains(text, "<system-reminder>") {
		t.Errorf("%d words:\n%s", words, text)
	}
}

func TestEnvironmentDescribesWorkspace(t *testing.T) {
	p := sdktest.Load(t, New(), withWorkingDir("src"))
	text := p.Contribute("environment")
	for _, expected := range []string{
		"directory: " + p.Workspace.Dir + "\n", "root: " + p.Workspace.Root + "\n", "repository: no", runtime.GOOS,
	} {
		if !strings.Contains(text, expected) {
			t.Errorf("no %q in:\n%s", expected, text)
		}
	}
	p.WriteFile("../.git", "gitdir: ../main/.git/worktrees/a") // as in a worktree
	if text := p.Contribute("environment"); !strings.Contains(text, "repository: yes") {
		t.Error(text)
	}
}

func TestDateIsOnlyTimeDependentContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := sdktest.Load(t, New())
		p.WriteFile("AGENTS.md", "Be brief.")
		for _, c := range p.ContextContributors {
			before := p.Contribute(c.ID)
			time.Sleep(24 * time.Hour) // on the fake clock
			if after := p.Contribute(c.ID); (after != before) != (c.ID == "date") {
				t.Errorf("%s went from %q to %q", c.ID, before, after)
			}
		}
	})
}

func TestFilesAreOrderedByScope(t *testing.T) {
	p := sdktest.Load(t, New(), withWorkingDir("a/b"))
	if text := p.Contribute("files"); text != "" {
		t.Errorf("with no files: %q", text)
	}
	for path, text := range map[string]string{
		"~/config/AGENTS.md": "own", "../../AGENTS.md": "root",
		"../../CLAUDE.md": "claude", "../CLAUDE.md": "a", "AGENTS.md": "b",
		"~/AGENTS.md": "above", "../../c/AGENTS.md": "beside", "c/AGENTS.md": "below",
	} {
		p.WriteFile(path, text)
	}
	assertFilesSent(t, p, "own|root|claude|a|b")
	p.WriteFile("AGENTS.md", "edited")
	assertFilesSent(t, p, "own|root|claude|a|edited")
}

func TestDuplicateFilesAreSentOnce(t *testing.T) {
	for _, names := range [][2]string{{agentsFileName, claudeFileName}, {claudeFileName, agentsFileName}} {
		source, other := names[0], names[1]
		p := sdktest.Load(t, New())
		p.WriteFile(source, "rules\n")
		for _, content := range []string{"@" + source + "\n", "@./" + source, "rules\r\n"} {
			p.WriteFile(other, content)
			assertFilesSent(t, p, "rules")
		}
		requireNoError(t, os.Remove(p.Workspace.Abs(other)))
		requireNoError(t, os.Symlink(source, p.Workspace.Abs(other)))
		assertFilesSent(t, p, "rules")
	}
	p := sdktest.Load(t, New())
	p.WriteFile(agentsFileName, "rules")
	p.WriteFile(claudeFileName, "@AGENTS.md\nmore")
	assertFilesSent(t, p, "rules|@AGENTS.md\nmore")
}

func TestEncodingsAreNormalized(t *testing.T) {
	p := sdktest.Load(t, New())
	for content, expected := range map[string]string{
		"\ufeffé\r\nb\r\n":                  "é\nb",
		"\xff\xfe\xe9\x00\r\x00\n\x00b\x00": "é\nb",
		"\xfe\xff\x00\xe9\x00\r\x00\n\x00b": "é\nb",
		"caf\xe9 au lait":                   "caf\ufffd au lait",
		"\ufeff \r\n\t\n":                   "",
		"":                                  "",
	} {
		p.WriteFile(agentsFileName, content)
		assertFilesSent(t, p, expected)
	}
	if frames := p.Session.Frames(); len(frames) > 0 {
		t.Errorf("notice: %+v", frames[0].Notification)
	}
}

func TestInvalidFileIsSkippedWithOneWarning(t *testing.T) {
	for reason, create := range map[string]func(path string) error{
		"not a regular file":  func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"larger than":         func(path string) error { return os.WriteFile(path, make([]byte, maxFileBytes+1), 0o600) },
		"not text":            func(path string) error { return os.WriteFile(path, []byte("a\x00b\x00"), 0o600) },
		"outside the project": func(path string) error { return os.Symlink("../private", path) },
		"too many links":      func(path string) error { return os.Symlink(agentsFileName, path) },
	} {
		t.Run(reason, func(t *testing.T) {
			p := sdktest.Load(t, New())
			p.WriteFile("../private", "secret")
			p.WriteFile(claudeFileName, "fine")
			requireNoError(t, create(p.Workspace.Abs(agentsFileName)))
			assertFilesSent(t, p, "fine")
			assertFilesSent(t, p, "fine")
			assertNotification(t, p, reason)
		})
	}
}

func TestUserFileMayLinkOutsideProject(t *testing.T) {
	p := sdktest.Load(t, New())
	requireNoError(t, os.Mkdir(p.Workspace.ConfigDir, 0o700))
	requireNoError(
		t, os.Symlink(p.WriteFile("~/dotfiles/agents.md", "own"), filepath.Join(p.Workspace.ConfigDir, agentsFileName)),
	)
	assertFilesSent(t, p, "own")
}

func TestLongFileIsTruncatedAtRuneBoundary(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile(agentsFileName, strings.Repeat("語", maxSentBytes))
	requireNoError(t, os.Symlink(agentsFileName, p.Workspace.Abs(claudeFileName)))
	assertFilesSent(t, p, strings.Repeat("語", maxSentBytes/utf8.RuneLen('語'))+truncationMarker)
	assertNotification(t, p, "AGENTS.md is over 64 KiB")
}

func BenchmarkEveryContext(b *testing.B) {
	p := sdktest.Load(b, New(), withWorkingDir("a/b"))
	p.WriteFile("../../AGENTS.md", strings.Repeat("Run the tests before you commit.\n", 250))
	for b.Loop() {
		for _, c := range p.ContextContributors {
			p.Contribute(c.ID)
		}
	}
}

func TestRemovingLastFileRevokesInstructions(t *testing.T) {
	p := sdktest.Load(t, New())
	if text := p.Contribute("files"); text != "" {
		t.Errorf("without files, text = %q", text)
	}
	path := p.WriteFile(agentsFileName, "Use tabs.")
	p.Session.Append(sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: pluginID + "/files", Text: p.Contribute("files")}})
	requireNoError(t, os.Remove(path))
	if text := p.Contribute("files"); text != filesRemoved {
		t.Errorf("text = %q, expected %q", text, filesRemoved)
	}
}
