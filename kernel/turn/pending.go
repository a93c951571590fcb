package turn

import (
	"context"
	"slices"
)

// pendingWrites caches the paths that a reply's calls write, as resolved against dir.
type pendingWrites struct {
	dir     string
	paths   []string
	offsets []int // by call index: the start in paths of the writes of all later calls
}

// listPendingWrites returns the paths that the calls after calls[index] write. It
// inspects each call once, and again only if the working directory changes.
func (t *turn) listPendingWrites(ctx context.Context, cache *pendingWrites, calls []*call, index int) []string {
	dir := calls[index].Dir
	if cache.offsets == nil || cache.dir != dir {
		*cache = pendingWrites{dir: dir, offsets: make([]int, len(calls))}
		for later := index + 1; later < len(calls); later++ {
			cache.paths = append(cache.paths, t.inspectWrites(ctx, *calls[later], dir)...)
			cache.offsets[later] = len(cache.paths)
		}
	}
	return slices.Clip(cache.paths[cache.offsets[index]:])
}

// inspectWrites returns the paths that c would write from dir, or nil if c is invalid.
func (t *turn) inspectWrites(ctx context.Context, c call, dir string) []string {
	tool, err := t.tools.Route(c.Tool)
	if err != nil || c.routingErr != nil {
		return nil
	}
	c.tool, c.Dir = tool, dir
	if err := t.inspectCall(ctx, &c); err != nil {
		return nil
	}
	return c.Subjects.Writes
}
