package mcp

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxListItems = 5000
	// minRefreshInterval limits the refresh rate for a server that sends change notifications continuously.
	minRefreshInterval = 250 * time.Millisecond
)

// A cachedList caches a server's tools, prompts or resources.
type cachedList[T any] struct {
	fetch     func(ctx context.Context) ([]T, error)
	items     atomic.Pointer[[]T]
	isFresh   atomic.Bool
	fetchLock chan struct{} // a semaphore that is held during fetch
	changed   chan struct{}
}

func (c *cachedList[T]) setFetcher(fetch func(context.Context) ([]T, error)) {
	c.fetch, c.fetchLock, c.changed = fetch, make(chan struct{}, 1), make(chan struct{}, 1)
}

// cachedItems returns the last fetched items without blocking.
func (c *cachedList[T]) cachedItems() []T {
	if items := c.items.Load(); items != nil {
		return *items
	}
	return nil
}

// getItems returns the cached items, and fetches them first if they are stale.
func (c *cachedList[T]) getItems(ctx context.Context) ([]T, error) {
	select {
	case c.fetchLock <- struct{}{}:
		defer func() { <-c.fetchLock }()
	case <-ctx.Done():
		return c.cachedItems(), ctx.Err()
	}
	if c.isFresh.Swap(true) {
		return c.cachedItems(), nil
	}
	items, err := c.fetch(ctx)
	if err != nil {
		c.isFresh.Store(false)
		return c.cachedItems(), err
	}
	c.items.Store(&items)
	return items, nil
}

func (c *cachedList[T]) markStale() {
	c.isFresh.Store(false)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// refreshInBackground fetches the list after each change notification, until conn ends.
func (c *cachedList[T]) refreshInBackground(conn *connection, kind string) {
	conn.server.plugin.host.Go(func(context.Context) {
		for conn.lifetimeCtx.Err() == nil {
			ctx, cancel := context.WithTimeout(conn.lifetimeCtx, startupTimeout)
			if _, err := c.getItems(ctx); err != nil && conn.lifetimeCtx.Err() == nil {
				conn.server.appendLog("list %s: %v", kind, err)
			}
			cancel()
			conn.server.plugin.refreshScreens()
			select {
			case <-time.After(minRefreshInterval):
			case <-conn.lifetimeCtx.Done():
			}
			select {
			case <-c.changed:
			case <-conn.lifetimeCtx.Done():
			}
		}
	})
}

func (conn *connection) serverCapabilities() *mcp.ServerCapabilities {
	return cmp.Or(conn.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

func (conn *connection) watchLists() {
	conn.tools.refreshInBackground(conn, "tools")
	if conn.serverCapabilities().Prompts != nil {
		conn.prompts.refreshInBackground(conn, "prompts")
	}
	if conn.serverCapabilities().Resources != nil {
		conn.resources.refreshInBackground(conn, "resources")
	}
}

// collectPages reads every page. It fails after maxListItems, in case the server's cursor cycles.
func collectPages[T any](pages iter.Seq2[*T, error]) (all []*T, _ error) {
	for item, err := range pages {
		switch {
		case err != nil:
			return nil, err
		case len(all) == maxListItems:
			return all, fmt.Errorf("server list exceeds %d items", maxListItems)
		case item != nil:
			all = append(all, item)
		}
	}
	return all, nil
}
