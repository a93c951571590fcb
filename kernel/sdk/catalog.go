package sdk

import (
	"context"
	"encoding/json"
)

// A Discovery lists tools that are known only after I/O. The tool catalog calls Discover while a turn is
// prepared, with a timeout. An error that it returns promptly at the deadline replaces the timeout error.
//
// After [ErrMalformed], Discover is not called until its plugin is reloaded. Any other failure is retried. The
// first of consecutive failures is shown as a notification.
type Discovery struct {
	ID string // unique within its plugin; shown to the user
	// An increase of Revision resets the backoff from earlier failures. A [Source] increments it when an
	// unreachable server becomes available again.
	Revision int64
	Discover func(ctx context.Context) (ToolListing, error)
}

// A ToolListing is the result of a [Discovery].
type ToolListing struct {
	Tools       []Tool
	CachePolicy CachePolicy
}

// A CachePolicy controls how long a [ToolListing] is reused. RuntimeStable guarantees that the listing is constant
// while its plugin instance is loaded, regardless of settings, credentials and services. Any other listing is
// refreshed for each turn.
type CachePolicy struct {
	Version       int  `json:"version"` // the policy is ignored unless Version is 1
	RuntimeStable bool `json:"runtime_stable"`
}

// MaxDeferrable is the largest number of deferrable tools that are sent to the model directly.
const MaxDeferrable = 40

// A ToolFinder makes a tool replace the deferrable tools when there are more than [MaxDeferrable]. Otherwise
// the model does not get that tool. The turn's goroutine calls Forward; its error becomes the call's result.
type ToolFinder struct {
	// Describe, if set, replaces the tool's description.
	Describe func(deferred []ToolSpec) string
	// Forward, if set, turns a call into one of a deferred tool, ahead of hooks and policies.
	Forward func(input json.RawMessage) (tool string, toolInput json.RawMessage, err error)
}
