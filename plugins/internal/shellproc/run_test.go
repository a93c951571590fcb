package shellproc

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

func runScript(t *testing.T, script string, options RunOptions) Result {
	t.Helper()
	var runner Runner
	defer runner.Stop()
	spec := Spec{Args: []string{"/bin/sh", "-c", script}, Dir: t.TempDir(), Env: os.Environ()}
	result, err := runner.Run(t.Context(), spec, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestRunCapturesAndTruncatesEachStream(t *testing.T) {
	actual := runScript(
		t,
		"cat; printf ab >&2; exit 3",
		RunOptions{Input: []byte("123456"), SeparateStderr: true, MaxOutputBytes: 4},
	)
	if actual.Status != 3 || string(actual.Stdout.Data) != "1234" || actual.Stdout.DroppedBytes != 2 ||
		string(actual.Stderr.Data) != "ab" {
		t.Errorf("unexpected result %+v", actual)
	}
}

func TestRunTerminatesCommandAtTimeout(t *testing.T) {
	actual := runScript(t, "sleep 600", RunOptions{Input: make([]byte, 1<<20), Timeout: time.Millisecond})
	if !errors.Is(actual.CancelCause, context.DeadlineExceeded) {
		t.Errorf("CancelCause is %v, expected a timeout", actual.CancelCause)
	}
}
