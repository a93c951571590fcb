package router

import (
	"context"
	"sync"
)

// A keyLock serializes work on one key without blocking work on any other.
// The zero value is ready to use.
type keyLock[K comparable] struct {
	mu   sync.Mutex
	held map[K]chan struct{} // each channel is closed on unlock
}

// lock blocks until it acquires the lock for key. It returns ctx.Err() if ctx ends first.
func (l *keyLock[K]) lock(ctx context.Context, key K) (unlock func(), err error) {
	for {
		released, acquired := l.tryLock(key)
		if acquired {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, key)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *keyLock[K]) tryLock(key K) (released chan struct{}, acquired bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if released, isHeld := l.held[key]; isHeld {
		return released, false
	}
	if l.held == nil {
		l.held = map[K]chan struct{}{}
	}
	l.held[key] = make(chan struct{})
	return l.held[key], true
}
