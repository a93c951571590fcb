package adapters

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"weft/adapters/cache"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	// adapterTimeout limits one render request.
	adapterTimeout = time.Second
	// After maxConsecutiveTimeouts, an adapter gets no more requests.
	maxConsecutiveTimeouts = 3
	// maxSlots limits the views that adapters render in one paint.
	maxSlots = 128
)

var errAdapterTimeout = fmt.Errorf("no response within %v", adapterTimeout)

// A RenderFunc sends a request to one adapter, as [sdk.Client.Render] does.
type RenderFunc func(ctx context.Context, adapter string, req sdk.RenderRequest) (sdk.Rendering, error)

// A Chooser delegates views to plugin adapters. It never calls one during a paint:
// the paint only queues a [Job], which the caller runs in the background.
type Chooser struct {
	specs         []sdk.AdapterSpec
	slots         *cache.Cache[string, *slot]
	paintedSlots  map[string]bool // the slots used by the current paint
	jobs          []*Job
	timeoutCounts map[string]int
	hasWarned     map[string]bool
}

// A slot holds the last adapter response for one position on screen.
type slot struct {
	key           renderKey
	rows          []view.Row
	hasRendering  bool // false if every adapter declined or failed
	hasPendingJob bool
}

type renderKey struct {
	view     view.View
	schema   string
	width    int
	expanded bool
	theme    string
}

// NewChooser returns a chooser for the adapters in specs.
func NewChooser(specs []sdk.AdapterSpec) *Chooser {
	specs = slices.Clone(specs)
	slices.SortStableFunc(specs, func(a, b sdk.AdapterSpec) int { return cmp.Compare(b.Priority, a.Priority) })
	return &Chooser{specs: specs, slots: cache.New[string, *slot](2 * maxSlots), paintedSlots: map[string]bool{}, timeoutCounts: map[string]int{}, hasWarned: map[string]bool{}}
}

func viewSchema(v view.View) string {
	switch {
	case v.Custom != nil:
		return v.Custom.Schema
	case v.Code != nil:
		return sdk.SchemaCode
	case v.Diff != nil:
		return sdk.SchemaDiff
	case v.Terminal != nil:
		return sdk.SchemaTerminal
	}
	return ""
}

func (c *Chooser) findAdapters(schema string) (specs []sdk.AdapterSpec) {
	for _, spec := range c.specs {
		if schema != "" && slices.Contains(spec.Schemas, schema) && c.timeoutCounts[spec.ID] < maxConsecutiveTimeouts {
			specs = append(specs, spec)
		}
	}
	return specs
}

// HasAdapterFor reports whether an adapter claims any node of v. If so, the caller
// must not cache the rendered lines. c may be nil.
func (c *Chooser) HasAdapterFor(v view.View) bool {
	return c != nil && len(c.specs) > 0 && !v.Find(func(v view.View) bool { return len(c.findAdapters(viewSchema(v))) > 0 }).IsZero()
}

// lookUpRows returns the last successful rendering for opts.Slot, and queues a job
// if that is stale. Each slot has at most one pending job.
func (c *Chooser) lookUpRows(v view.View, opts Options, theme *themes.Theme) ([]view.Row, bool) {
	if c == nil || opts.EscapeControls {
		return nil, false
	}
	key := renderKey{v, viewSchema(v), opts.Width, opts.FoldLimit == 0, theme.Fingerprint()}
	specs := c.findAdapters(key.schema)
	if len(specs) == 0 {
		return nil, false
	}
	slotKey := opts.Slot + "\x00" + key.schema
	if !c.paintedSlots[slotKey] && len(c.paintedSlots) == maxSlots {
		return nil, false // more slots would evict each other and be requested forever
	}
	c.paintedSlots[slotKey] = true
	s := c.slots.Get(slotKey, func() *slot { return new(slot) })
	if s.key != key && !s.hasPendingJob {
		s.hasPendingJob, c.jobs = true, append(c.jobs, &Job{slot: s, key: key, specs: specs})
	}
	return s.rows, s.hasRendering
}

// TakeJobs ends a paint, and dequeues its jobs.
func (c *Chooser) TakeJobs() (jobs []*Job) {
	clear(c.paintedSlots)
	jobs, c.jobs = c.jobs, nil
	return jobs
}

// A Job requests one rendering from the adapters.
type Job struct {
	slot  *slot
	key   renderKey
	specs []sdk.AdapterSpec

	rows   []view.Row
	errors []error // one per adapter tried; nil for the one that succeeded
}

// Run tries the adapters in priority order. It may be called on any goroutine.
func (j *Job) Run(ctx context.Context, render RenderFunc) {
	req := j.buildRequest()
	for _, spec := range j.specs {
		ctx, cancel := context.WithTimeout(ctx, adapterTimeout)
		rendering, err := render(ctx, spec.ID, req)
		if err == nil {
			err = CheckRendering(rendering, spec.Process)
		} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = errAdapterTimeout
		}
		cancel()
		j.errors = append(j.errors, err)
		if err == nil {
			j.rows = rendering.Rows
			return
		}
	}
}

func (j *Job) buildRequest() sdk.RenderRequest {
	req := sdk.RenderRequest{Schema: j.key.schema, Version: 1, Width: j.key.width, Expanded: j.key.expanded, Theme: j.key.theme}
	switch v := j.key.view; { // views are plain data, so encoding cannot fail
	case v.Custom != nil:
		req.Version, req.Payload = v.Custom.Version, v.Custom.Payload
	case v.Code != nil:
		req.Payload, _ = json.Marshal(v.Code)
	case v.Diff != nil:
		req.Payload, _ = json.Marshal(v.Diff)
	default:
		req.Payload, _ = json.Marshal(v.Terminal)
	}
	return req
}

// FinishJob stores the result of j, which has run. It returns a warning for each
// adapter's first error.
func (c *Chooser) FinishJob(j *Job) (notices []sdk.Notification) {
	*j.slot = slot{key: j.key, rows: j.rows, hasRendering: slices.Contains(j.errors, nil)}
	for i, err := range j.errors {
		id := j.specs[i].ID
		c.timeoutCounts[id]++
		if !errors.Is(err, errAdapterTimeout) {
			c.timeoutCounts[id] = 0
		}
		if err != nil && !errors.Is(err, sdk.ErrDeclined) && !c.hasWarned[id] {
			c.hasWarned[id] = true
			notices = append(notices, sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("skipped adapter %s: %w", id, err)))
		}
	}
	return notices
}

// renderCustom renders a custom view that no adapter rendered: natively if its
// schema is built in, or else as its fallback view.
func (r *Renderer) renderCustom(c *view.Custom, opts Options) []styled.Line {
	var v view.View
	var err error
	switch c.Schema {
	case sdk.SchemaCode:
		err = json.Unmarshal(c.Payload, &v.Code)
	case sdk.SchemaDiff:
		err = json.Unmarshal(c.Payload, &v.Diff)
	case sdk.SchemaTerminal:
		err = json.Unmarshal(c.Payload, &v.Terminal)
	}
	if err == nil && c.Version == 1 && v.Validate() == nil {
		if lines := r.renderNative(v, opts); len(lines) > 0 {
			return lines
		}
	}
	if c.Fallback.IsZero() {
		return r.renderNative(view.NewText(view.RoleMuted, view.View{Custom: c}.PlainText()), opts)
	}
	return r.Render(c.Fallback, opts.forChild(0))
}
