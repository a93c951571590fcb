package shellproc

import (
	"errors"
	"fmt"
	"sync"
)

// panicCollector converts panics in a command's goroutines to its [Exit.Err].
type panicCollector struct {
	mu        sync.Mutex
	recovered error
}

func (c *panicCollector) wrapWithRecover(work func()) func() {
	return func() {
		defer func() {
			if cause := recover(); cause != nil {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.recovered = errors.Join(c.recovered, fmt.Errorf("panic while monitoring the command: %v", cause))
			}
		}()
		work()
	}
}

func (c *panicCollector) err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recovered
}
