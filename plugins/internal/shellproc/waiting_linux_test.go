package shellproc

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestTerminalReadIsDetectedAsInputWait(t *testing.T) {
	for name, test := range map[string]struct{ program, command string }{
		"read":             {"bash", "read -r"},
		"read with a time": {"bash", "read -r -t 60"},
		"password":         {"bash", "read -rs </dev/tty"},
		"cat":              {"cat", "cat"},
		"beside a build":   {"cat", "while :; do :; done & cat"},
		"job control":      {"bash", "set -m; (read -r); :"},
		"git add -p":       {"git", "git init -q; echo a >f; git add f; echo b >f; git add -p"},
		"less":             {"less", "echo text | less"},
		"vim":              {"vim", "vim -u NONE"},
		"python":           {"python3", "python3"},
		"node":             {"node", "node"},
		"go":               {"bash", `"$HELPER" read`},
		"go's poller":      {"bash", `"$HELPER" runtime`},
		"select":           {"bash", `"$HELPER" select`},
		"poll":             {"bash", `"$HELPER" poll`},
		"epoll":            {"bash", `"$HELPER" epoll`},
		"poll on an epoll": {"bash", `"$HELPER" nested`},
		"a late thread":    {"bash", `"$HELPER" many-threads`},
		"closed, reading":  {"bash", `"$HELPER" closed-read`},
		"closed, polling":  {"bash", `stty -echo; "$HELPER" closed-poll`},
	} {
		t.Run(name, func(t *testing.T) {
			requirePrograms(t, test.program)
			r := startOnPTY(t, test.command)
			r.waitUntil("an input wait", r.WaitsForInput)
			r.Terminate()
			r.waitUntil("command exit", r.hasEnded)
			if r.WaitsForInput() {
				t.Error("WaitsForInput() = true after exit")
			}
		})
	}
}

// isSleeping reports whether every thread of the command sleeps.
func (r *testProcess) isSleeping() bool {
	_, runnable := sampleCPUTimes(r.listMembers(), r.listMembers)
	return !runnable
}

func TestSleepIsNotDetectedAsInputWait(t *testing.T) {
	for name, test := range map[string]struct{ program, command, readyText string }{
		"sleep":            {"sleep", "echo ready; sleep 60", "ready"},
		"sleep, no echo":   {"sleep", "stty raw -echo; echo ready; sleep 60", "ready"},
		"pipeline":         {"cat", "(echo ready; sleep 60) | cat", "ready"},
		"make":             {"make", `printf 'all:\n\t@echo ready; sleep 60' >Makefile; make -j2`, "ready"},
		"server":           {"bash", `"$HELPER" server`, "ready"},
		"node's timer":     {"node", `node -e 'console.log("ready"); setTimeout(() => {}, 6e4)'`, "ready"},
		"poll for hang-up": {"bash", `"$HELPER" hangup`, "ready"},
		"background poll":  {"bash", `set -m; "$HELPER" poll & sleep 60`, "ready"},
		"closed":           {"bash", `"$HELPER" closed-idle`, "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			requirePrograms(t, test.program)
			r := startOnPTY(t, test.command)
			r.waitForText(test.readyText)
			for range 20 {
				r.waitUntil("all threads to sleep", r.isSleeping)
				r.meter.cpuTimes = nil // discard startup CPU time, which would mask a false positive
				if r.WaitsForInput() {
					t.Fatal("WaitsForInput() = true, expected false")
				}
			}
			if r.hasEnded() {
				t.Fatalf("command exited early: %s", r.outputText())
			}
		})
	}
}

func TestBusyReaderIsNotDetectedAsInputWait(t *testing.T) {
	for name, test := range map[string]struct{ program, command string }{
		"child":           {"bash", "(echo ready; while :; do :; done) & read -r"},
		"another session": {"setsid", `setsid bash -c 'echo ready; while kill -0 $PPID; do :; done' & read -r`},
		"thread":          {"bash", `"$HELPER" spin`},
	} {
		t.Run(name, func(t *testing.T) {
			requirePrograms(t, test.program)
			r := startOnPTY(t, test.command)
			if _, err := os.Stat("/proc/thread-self/children"); err != nil && test.program == "setsid" {
				t.Skip("this kernel does not list children")
			}
			r.waitForText("ready")
			r.waitUntil("the read", func() bool { return hasBlockedReader(r.stream.name) })
			r.waitUntil("the work measured", func() bool {
				if r.WaitsForInput() {
					t.Fatal("WaitsForInput() = true, expected false")
				}
				return r.meter.busy
			})
		})
	}
}

func TestInputDetectionConsumesNoInput(t *testing.T) {
	r, unblock := startBlockedCommand(t, `stty -raw; read -r line; echo "got $line"`, nil)
	r.sendKeys("typed ahead\n")
	if r.WaitsForInput() {
		t.Error("WaitsForInput() = true while the command reads a pipe")
	}
	unblock()
	r.waitForText("got typed ahead")
}

func TestCPUMeterDetectsWorkBetweenSamples(t *testing.T) {
	var m cpuMeter
	var actual []bool
	for _, sample := range []struct{ at, cpu time.Duration }{{0, 5000}, {1000, 5500}, {1010, 5500}, {2000, 5520}} {
		used := map[int]time.Duration{1: sample.cpu * time.Millisecond}
		actual = append(actual, m.hasUsedCPU(used, time.Unix(0, 0).Add(sample.at*time.Millisecond)))
	}
	if expected := []bool{false, true, true, false}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func BenchmarkWaitsForInput(b *testing.B) {
	for _, test := range []struct{ name, command, readyText string }{
		{"sleep", "echo ready; sleep 600", "ready"},
		{"read", "echo ready; read -r", "ready"},
		{"epoll", `"$HELPER" epoll`, "ready"},
		{"1000 threads", `"$HELPER" many-threads`, "threads started"},
		{"200 processes", "for i in {1..200}; do sleep 600 & done; echo ready; wait", "ready"},
	} {
		b.Run(test.name, func(b *testing.B) {
			r := startOnPTY(b, test.command)
			r.waitForText(test.readyText)
			r.waitUntil("all threads to sleep", r.isSleeping)
			for b.Loop() {
				r.WaitsForInput()
			}
		})
	}
}
