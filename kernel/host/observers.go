package host

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// maxPendingEvents is the queue length above which an observer loses OnFrame events.
const maxPendingEvents = 1024

// An observer delivers events to one plugin's observer hooks on its own goroutine, so that they cannot
// delay a session.
type observer struct {
	plugin *registry.Instance
	wakeup chan struct{}

	mu      sync.Mutex
	pending []*observerEvent
	// droppedCounts is the number of frames dropped from each session since the last report.
	droppedCounts map[*session.Session]int
}

type observerEvent struct {
	session        *session.Session
	frame          sdk.Frame
	opened, closed bool
	compacting     bool
	drained        chan struct{}
}

// An observerSet distributes events to the observers of a host's plugins. Its zero value is empty.
type observerSet struct{ observers atomic.Pointer[[]*observer] }

// startObservers starts an observer for each of plugins, and sends it an opened event for each open
// session.
func (set *observerSet) startObservers(plugins []*registry.Instance, sessions *sessionTable) {
	observers := slices.DeleteFunc(slices.Clone(set.listObservers()), func(o *observer) bool { return o.plugin.Disabled() })
	for _, p := range plugins {
		if p.Disabled() || !p.MayObserve() {
			continue
		}
		o := &observer{plugin: p, wakeup: make(chan struct{}, 1)}
		for _, s := range sessions.listSessions() {
			o.enqueue(&observerEvent{session: s, opened: true})
		}
		observers = append(observers, o)
		p.Go(o.deliverEvents)
	}
	set.observers.Store(&observers)
}

func (set *observerSet) listObservers() []*observer {
	if observers := set.observers.Load(); observers != nil {
		return *observers
	}
	return nil
}

func (set *observerSet) publishEvent(e observerEvent) {
	for _, o := range set.listObservers() {
		o.enqueue(&e)
	}
}

// isDroppable reports whether only OnFrame receives e.
func (e *observerEvent) isDroppable() bool {
	f := e.frame
	return f.Seq != 0 && f.TurnStart == nil && f.TurnEnd == nil && f.Compaction == nil
}

// enqueue never blocks.
func (o *observer) enqueue(e *observerEvent) {
	if o.plugin.Disabled() {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pending) >= maxPendingEvents && e.isDroppable() {
		if o.droppedCounts == nil {
			o.droppedCounts = map[*session.Session]int{}
		}
		o.droppedCounts[e.session]++
		return
	}
	o.pending = append(o.pending, e)
	select {
	case o.wakeup <- struct{}{}:
	default:
	}
}

// drainObservers waits until each observer has handled the events so far, or ctx ends.
func (set *observerSet) drainObservers(ctx context.Context) {
	for _, o := range set.listObservers() {
		marker := &observerEvent{drained: make(chan struct{})}
		o.enqueue(marker)
		select {
		case <-marker.drained:
		case <-o.plugin.Done():
		case <-ctx.Done():
		}
	}
}

func (o *observer) deliverEvents(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.wakeup:
		}
		o.mu.Lock()
		events, droppedCounts := o.pending, o.droppedCounts
		o.pending, o.droppedCounts = nil, nil
		o.mu.Unlock()
		o.reportDropped(droppedCounts)
		for _, e := range events {
			if ctx.Err() != nil {
				return
			}
			if e.drained != nil {
				close(e.drained)
				continue
			}
			for hook := range o.iterateHooks {
				e.callHook(hook, e.session.PluginHandle(o.plugin.ID))
			}
		}
	}
}

// iterateHooks yields the plugin's current hooks.
func (o *observer) iterateHooks(yield func(sdk.Hook) bool) {
	for _, contributions := range o.plugin.DynamicContributions() {
		for _, hook := range contributions.Hooks {
			if !yield(hook) {
				return
			}
		}
	}
}

// reportDropped warns in each session whose frames were dropped, if the plugin observes frames.
func (o *observer) reportDropped(droppedCounts map[*session.Session]int) {
	if len(droppedCounts) == 0 || !slices.ContainsFunc(slices.Collect(o.iterateHooks),
		func(h sdk.Hook) bool { return h.OnFrame != nil }) {
		return
	}
	for s, count := range droppedCounts {
		s.Notify(sdk.Notification{
			Level: sdk.LevelWarning, Text: fmt.Sprintf("The plugin %s is too slow and missed %d frame events.",
				o.plugin.ID, count),
			Hint: "the session's journal is complete; report this to the plugin's author",
		})
	}
}

func (e *observerEvent) callHook(hook sdk.Hook, s sdk.Session) {
	if e.opened || e.closed {
		if hook.OnSession != nil {
			hook.OnSession(s, e.opened)
		}
		return
	}
	if hook.OnCompact != nil && (e.compacting || e.frame.Compaction != nil) {
		hook.OnCompact(s, e.frame.Compaction)
	}
	if hook.OnFrame != nil && !e.compacting {
		hook.OnFrame(s, e.frame)
	}
	if hook.OnTurn != nil && (e.frame.TurnStart != nil || e.frame.TurnEnd != nil) {
		hook.OnTurn(s, e.frame.TurnEnd)
	}
}
