package shellproc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// startBlockedCommand starts a command that does not read its terminal until unblock is called, and
// then runs next.
func startBlockedCommand(t *testing.T, next string, response func([]byte) []byte) (r *testProcess, unblock func()) {
	fifoPath := filepath.Join(t.TempDir(), "fifo")
	if err := unix.Mkfifo(fifoPath, 0o600); err != nil {
		t.Fatal(err)
	}
	r = startTestProcess(t, Spec{
		Command:  fmt.Sprintf("stty raw -echo; echo ready; read -r <%q; %s", fifoPath, next),
		Terminal: &Size{Columns: 80, Rows: 24}, Output: response,
	})
	r.waitForText("ready\n")
	return r, func() {
		if err := os.WriteFile(fifoPath, []byte("\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWriteInputAnswersPromptAndInterrupts(t *testing.T) {
	r := startOnPTY(t, `read -r name; echo "hello $name"; read -r`)
	r.sendKeys("we")
	r.sendKeys("ft\r")
	r.waitForText("hello weft")
	r.sendKeys("\x03")
	r.waitUntil("command exit", r.hasEnded)
	if exit := r.Exit(); exit.Signal != unix.SIGINT {
		t.Errorf("the exit is %+v", exit)
	}
}

func TestInputQueueIsOrderedAndBounded(t *testing.T) {
	r, unblock := startBlockedCommand(t, "cat", nil)
	var expected strings.Builder
	for i := 0; expected.Len() < maxQueuedBytes-16; i++ {
		keys := fmt.Sprint(i, " ")
		r.sendKeys(keys)
		expected.WriteString(keys)
	}
	if err := r.WriteInput(bytes.Repeat([]byte("x"), maxQueuedBytes/2)); !errors.Is(err, ErrInputFull) {
		t.Fatalf("typing past the bound gave %v", err)
	}
	unblock()
	r.waitUntil("the paste", func() bool { return len(r.outputText()) >= expected.Len() })
	r.sendKeys("end")
	r.waitForText("end")
	if r.outputText() != "ready\n"+expected.String()+"end" {
		t.Error("the command did not read what was typed")
	}
}

func TestResponsesAndKeysAreNotInterleaved(t *testing.T) {
	response, paste := "<"+strings.Repeat("a", 100_000)+">", strings.Repeat("k", 100_000)
	r, unblock := startBlockedCommand(t, "printf '?'; cat", func(data []byte) []byte {
		if bytes.Contains(data, []byte("?")) {
			return []byte(response)
		}
		return nil
	})
	r.sendKeys(paste)
	unblock()
	r.waitForText("<")
	r.sendKeys("end")
	r.waitForText("end")
	if r.outputText() != "ready\n?"+paste+response+"end" {
		t.Error("keys and an answer were mixed")
	}
}

func TestUnreadResponsesDoNotFillInputQueue(t *testing.T) {
	r := startTestProcess(t, Spec{
		Command:  "stty raw -echo; printf '%04000000d' 0; echo asked; sleep 60",
		Terminal: &Size{Columns: 80, Rows: 24}, Output: bytes.Clone,
	})
	r.waitForText("asked")
	if err := r.WriteInput(make([]byte, maxQueuedBytes/2)); err != nil {
		t.Error(err)
	}
}

func TestExitDiscardsPendingInput(t *testing.T) {
	r, unblock := startBlockedCommand(t, "exit", nil)
	r.sendKeys(strings.Repeat("x", maxQueuedBytes))
	unblock()
	r.waitUntil("command exit", r.hasEnded)
	if err := r.WriteInput([]byte("x")); !errors.Is(err, ErrEnded) {
		t.Errorf("typing after the end gave %v", err)
	}
}
