package replay

import (
	"fmt"
	"sync/atomic"

	"github.com/sourcegraph/conc/panics"
)

// A taskGroup runs a screen's background tasks. A panic in a task becomes the screen's error instead
// of crashing the program.
type taskGroup struct {
	refresh   func()
	recovered atomic.Pointer[panics.Recovered]
}

// startTask runs task on a new goroutine, and calls refresh when it returns.
func (t *taskGroup) startTask(task func()) {
	go func() {
		t.recovered.CompareAndSwap(nil, panics.Try(task))
		t.refresh()
	}()
}

func (t *taskGroup) err() error {
	if failed := t.recovered.Load(); failed != nil {
		return fmt.Errorf("replay failed: %v", failed.Value)
	}
	return nil
}
