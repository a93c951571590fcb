package shellproc

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// waitTimeout is the time after which a waiting test fails.
const waitTimeout = 20 * time.Second

// A testProcess is a command under test, with what it has written.
type testProcess struct {
	*Process
	t      testing.TB
	mu     sync.Mutex
	output bytes.Buffer
}

func startOnPTY(t testing.TB, command string) *testProcess {
	return startTestProcess(t, Spec{Command: command, Terminal: &Size{Columns: 80, Rows: 24}})
}

func startTestProcess(t testing.TB, spec Spec) *testProcess {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r, response := &testProcess{t: t}, spec.Output
	spec.Shell, spec.Dir = FindShell(os.Getenv("PATH")), t.TempDir()
	spec.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + spec.Dir, "TERM=xterm", "HELPER=" + self}
	spec.Output = func(data []byte) []byte {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.output.Write(data)
		if response == nil {
			return nil
		}
		return response(data)
	}
	var runner Runner
	t.Cleanup(runner.Stop)
	r.Process, err = runner.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *testProcess) outputText() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

func (r *testProcess) waitUntil(description string, condition func() bool) {
	r.t.Helper()
	if !pollUntil(waitTimeout, condition) {
		r.t.Fatalf("timed out waiting for %s; the output is %.2000q", description, r.outputText())
	}
}

func (r *testProcess) waitForText(text string) {
	r.t.Helper()
	r.waitUntil(text, func() bool { return strings.Contains(r.outputText(), text) })
}

func (r *testProcess) sendKeys(keys string) {
	r.t.Helper()
	if err := r.WriteInput([]byte(keys)); err != nil {
		r.t.Fatal(err)
	}
}

func requirePrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is missing")
		}
	}
}

func TestOutputPanicBecomesExitError(t *testing.T) {
	r := startTestProcess(t, Spec{Command: "printf '%0200000d' 0", Output: func([]byte) []byte { panic("broken reader") }})
	r.waitUntil("command exit", r.hasEnded)
	if err := r.Exit().Err; err == nil || !strings.Contains(err.Error(), "broken reader") {
		t.Errorf("the exit's error is %v", err)
	}
}

func TestChildKilledAfterForkDoesNotEndCommand(t *testing.T) {
	// The children are short-lived, since bash can lose so early a signal.
	r := startOnPTY(t, "for i in {1..30}; do sleep 0.05 & kill $!; wait; done; echo finished; exit 3")
	if exit := r.Exit(); exit.Status != 3 || !strings.Contains(r.outputText(), "finished") || r.Orphans() {
		t.Errorf("the exit is %+v, and the output %q", exit, r.outputText())
	}
}

func BenchmarkFlood(b *testing.B) {
	requirePrograms(b, "seq")
	var runner Runner
	defer runner.Stop()
	reads := 0
	spec := Spec{
		Shell: FindShell(os.Getenv("PATH")), Command: "seq 1 3000000", Dir: b.TempDir(), Env: os.Environ(),
		Terminal: &Size{Columns: 80, Rows: 24}, Output: func([]byte) []byte { reads++; return nil },
	}
	for b.Loop() {
		p, err := runner.Start(spec)
		if err != nil {
			b.Fatal(err)
		}
		<-p.Done()
	}
	b.ReportMetric(float64(reads)/float64(b.N), "reads/op")
}
