package shell

import (
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"

	"weft/kernel/sdk/sdktest"
)

func BenchmarkTrivial(b *testing.B) { benchmarkCommand(b, "echo hi") }

func BenchmarkFlood(b *testing.B) { benchmarkCommand(b, "seq 1 3000000") }

// benchmarkCommand alternates between the tool and a bare PTY whose output is discarded, so that both
// run under the same machine load.
func benchmarkCommand(b *testing.B, command string) {
	p := sdktest.Load(b, New())
	tool, call := p.Prepare(toolName, encodeInput(command))
	var bare, weft time.Duration
	for b.Loop() {
		start := time.Now()
		cmd := exec.Command("bash", "-c", command)
		cmd.Env = p.Workspace.Env
		master, err := pty.Start(cmd)
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, master)
		master.Close()
		if err := cmd.Wait(); err != nil {
			b.Fatal(err)
		}
		bare += time.Since(start)

		start = time.Now()
		if result, err := tool.Call(b.Context(), call); err != nil || result.IsError {
			b.Fatal(result.Text, err)
		}
		weft += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare.Seconds()*1000/float64(b.N), "bare-ms")
	b.ReportMetric(weft.Seconds()*1000/float64(b.N), "weft-ms")
	b.ReportMetric(float64(weft)/float64(bare), "weft/bare")
}
