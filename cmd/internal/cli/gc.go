package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// startupGCPercent moves the first collection from a 4 MB heap, which startup exceeds, to 6 MB.
const startupGCPercent = 150

// deferFirstGC keeps garbage collection off the path to the first frame, where it costs about
// 2 ms. The default percentage returns after the first collection. An explicit GOGC takes precedence.
func deferFirstGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	defaultPercent := debug.SetGCPercent(startupGCPercent)
	// The allocation is unreachable at once, so the first collection runs its cleanup.
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, defaultPercent)
}
