package sdk

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// A SessionMap holds a plugin's in-memory state for each open session, and deletes
// it when that session closes. A session that is reopened gets a new value.
// The zero value is ready to use, and its methods may be called from any goroutine.
type SessionMap[T any] struct {
	// New, if set, creates a session's value; otherwise it is new(T). It must not call the map.
	New func(s Session) *T
	// Cleanup, if set, runs on its own goroutine after the session has closed.
	Cleanup func(value *T)

	mu     sync.Mutex
	values map[<-chan struct{}]*T // by the Done channel of the session's context
}

// Get returns the value of s, and creates it on first use.
func (m *SessionMap[T]) Get(s Session) *T {
	ctx := s.Context()
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, found := m.values[ctx.Done()]; found {
		return value
	}
	value := new(T)
	if m.New != nil {
		value = m.New(s)
	}
	if m.values == nil {
		m.values = map[<-chan struct{}]*T{}
	}
	m.values[ctx.Done()] = value
	context.AfterFunc(ctx, func() {
		m.mu.Lock()
		delete(m.values, ctx.Done())
		m.mu.Unlock()
		if m.Cleanup != nil {
			m.Cleanup(value)
		}
	})
	return value
}

// Values returns the values of all open sessions, in no particular order.
func (m *SessionMap[T]) Values() []*T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.values))
}
