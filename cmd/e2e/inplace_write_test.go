package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestUndoRestoresHardLinkedFileAfterCrash(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Read", `{"file_path": "linked"}`), writeFileReply("linked", "NEW CONTENT\n"))
	env.WriteFile("linked", "old content\n")
	path := filepath.Join(env.ProjectDir, "linked")
	requireNoError(t, os.Link(path, filepath.Join(env.ProjectDir, "alias")))

	// The lock blocks the Write call after its checkpoint, so that the test can write a part of its content.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	requireNoError(t, err)
	requireNoError(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	term := env.OpenTUI("--permission-mode", "acceptEdits", "go")
	env.WaitForDataFile("sessions/*/snapshots/*/named.log", "linked")
	_, err = file.WriteString("NEW C")
	requireNoError(t, err)
	term.Kill()
	requireNoError(t, file.Close())

	term = env.OpenTUI("--continue")
	term.SubmitLine("/undo")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("1 file restored")
	env.AssertFiles(map[string]string{"linked": "old content\n", "alias": "old content\n"})
}
