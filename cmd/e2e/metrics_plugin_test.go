package e2e

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"syscall"
	"time"

	"weft/cmd/internal/cli"
	"weft/kernel/sdk"
)

// metricsVariant is the program name under which the test binary runs as weft with metricsPlugin.
const metricsVariant = "weft-metrics"

func pluginsWithMetrics() []sdk.Plugin { return append(cli.BundledPlugins(), metricsPlugin{}) }

// processMetrics is a sample of a process's current and cumulative resource usage.
type processMetrics struct {
	Goroutines, Descriptors   int
	HeapBytes, AllocatedBytes uint64
	CPUTime                   time.Duration
}

// metricsPlugin provides "/metrics FILE", which writes a processMetrics sample to FILE.
type metricsPlugin struct{}

func (metricsPlugin) Manifest() sdk.Manifest { return sdk.Manifest{ID: "test.metrics", SDK: "*"} }

func (metricsPlugin) Register(r *sdk.Registrar) error {
	r.Command(
		sdk.Command{
			Spec: sdk.CommandSpec{Name: "metrics", Args: "FILE"},
			Run: func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
				return sdk.CommandOutcome{}, writeMetrics(call.Args)
			},
		},
	)
	return nil
}

func writeMetrics(path string) error {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return err
	}
	runtime.GC()
	runtime.GC() // The first collection only moves sync.Pool contents to the victim cache.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	open, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer open.Close()
	descriptors, err := open.Readdirnames(0)
	if err != nil {
		return err
	}
	data, err := json.Marshal(processMetrics{
		Goroutines: runtime.NumGoroutine(), Descriptors: len(descriptors), HeapBytes: memory.HeapAlloc, AllocatedBytes: memory.TotalAlloc,
		CPUTime: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
