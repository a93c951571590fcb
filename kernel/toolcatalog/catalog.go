// Package toolcatalog discovers tools, and creates the immutable snapshot of them that one turn uses.
package toolcatalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
)

// DefaultTimeout is how long one source has to list its tools.
const DefaultTimeout = 5 * time.Second

// A turn without any tool retries discovery coldRetries times, with a delay that doubles from
// coldRetryDelay.
const (
	maxColdStartRetries = 4
	coldStartRetryDelay = 500 * time.Millisecond
)

// A Catalog stores the discovery state of each tool source of one host.
type Catalog struct {
	plugins *registry.Registry
	notify  func(sdk.Notification)

	mu      sync.Mutex
	sources map[sourceKey]*source
}

type sourceKey struct {
	owner *registry.Instance
	id    string
}

// New returns the catalog of plugins.
func New(plugins *registry.Registry, notify func(sdk.Notification)) *Catalog {
	return &Catalog{plugins: plugins, notify: notify, sources: map[sourceKey]*source{}}
}

// A Request specifies the tools of a turn.
type Request struct {
	Choice config.Selection
	Model  sdk.Model
	// AllowsTool, if set, further restricts the tools that Choice enables.
	AllowsTool func(tool string) bool
	// IsDenied reports the tools to omit from the model's definitions. They are still routed, so that
	// authorization can report the reason.
	IsDenied func(tool string) bool
	// Timeout applies to each source separately.
	Timeout time.Duration
	// SentPreamble is the preamble of the previous model request, or nil.
	SentPreamble *sdk.Preamble
	// Retry is called before each retry delay on a cold start.
	Retry func(sdk.Retry)
}

// Pin returns a turn's snapshot. It fails if ctx ends, or if discovery keeps failing and there is no tool.
func (c *Catalog) Pin(ctx context.Context, req Request) (*Snapshot, error) {
	if req.Choice.Empty() {
		return buildSnapshot(req, nil, nil), nil
	}
	for attempt := 0; ; attempt++ {
		s := buildSnapshot(req, c.plugins.Tools(), c.discoverAll(ctx, c.syncSources(), req.Timeout, attempt > 0))
		transient := s.listTransientFailures()
		if ctx.Err() != nil || len(s.tools) > 0 || len(transient) == 0 {
			return s, ctx.Err()
		}
		cause := fmt.Errorf("no tools could be listed: %w", transient[0].err)
		if attempt == maxColdStartRetries {
			return nil, cause
		}
		delay := coldStartRetryDelay << attempt
		c.plugins.Logger.Warn("retrying tool discovery", "error", cause, "attempt", attempt+1)
		req.Retry(sdk.Retry{Reason: cause.Error(), Attempt: attempt + 1, MaxAttempts: maxColdStartRetries,
			Until: time.Now().Add(delay)})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Recover retries the sources that failed transiently, if toolNames includes a tool that s lacks. It retries
// once per snapshot, and does not change the routing of existing tools.
func (c *Catalog) Recover(ctx context.Context, s *Snapshot, toolNames []string) *Snapshot {
	failed := s.listTransientFailures()
	if s.recovered || len(failed) == 0 || !slices.ContainsFunc(toolNames,
		func(name string) bool { return s.tools[name] == nil }) {
		return s
	}
	retries := make([]listing, len(failed))
	for i, l := range failed {
		retries[i] = listing{source: l.source, discovery: l.discovery}
	}
	return s.withRetried(c.discoverAll(ctx, retries, s.request.Timeout, true))
}

// A listing is one source's result in one discovery pass.
type listing struct {
	source    *source
	discovery registry.Owned[sdk.Discovery]
	tools     []sdk.Tool
	err       error
}

func (l listing) sourceName() string { return l.discovery.Owner.ID + "/" + l.discovery.Value.ID }

// syncSources returns an empty listing for each current source, and deletes the state of removed sources.
func (c *Catalog) syncSources() (listings []listing) {
	discoveries := c.plugins.Discoveries()
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.sources, func(key sourceKey, _ *source) bool {
		return !slices.ContainsFunc(discoveries, func(d registry.Owned[sdk.Discovery]) bool {
			return key == sourceKey{d.Owner, d.Value.ID}
		})
	})
	for _, d := range discoveries {
		key := sourceKey{d.Owner, d.Value.ID}
		if c.sources[key] == nil {
			c.sources[key] = &source{reportError: func(err error) { c.reportFailure(d.Value.ID, err) }}
		}
		listings = append(listings, listing{source: c.sources[key], discovery: d})
	}
	return listings
}

func (c *Catalog) discoverAll(ctx context.Context, listings []listing, timeout time.Duration, force bool) []listing {
	var group sync.WaitGroup
	for i, l := range listings {
		group.Go(func() { listings[i].tools, listings[i].err = l.source.listTools(ctx, l.discovery, timeout, force) })
	}
	group.Wait()
	return listings
}

func (c *Catalog) reportFailure(id string, err error) {
	if !errors.Is(err, sdk.ErrReported) {
		warning := sdk.NewErrorNotification(sdk.LevelWarning, err)
		warning.Text = fmt.Sprintf("The tools of %s are unavailable: %s", id, strings.TrimSpace(warning.Text))
		c.notify(warning)
	}
}
