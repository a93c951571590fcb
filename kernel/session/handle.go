package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// PluginHandle returns the session as one plugin sees it.
func (s *Session) PluginHandle(plugin string) sdk.Session { return pluginHandle{s, plugin} }

// ValidateView returns v if it is safe to store and render, and otherwise a placeholder. It shows a warning
// for the first invalid view of each plugin.
func (s *Session) ValidateView(plugin string, v view.View) view.View {
	err := v.Validate()
	if err == nil {
		return v
	}
	if _, isReported := s.invalidViewPlugins.LoadOrStore(plugin, true); !isReported {
		s.Notify(sdk.NewErrorNotification(sdk.LevelWarning,
			fmt.Errorf("a view from %s cannot be shown: %w", plugin, err)))
	}
	if v.Custom != nil && v.Custom.Fallback.Validate() == nil && !v.Custom.Fallback.IsZero() {
		return v.Custom.Fallback
	}
	return view.NewText(view.RoleMuted, "(not shown: "+err.Error()+")")
}

// ClearLiveViews removes a plugin's live views and statuses.
func (s *Session) ClearLiveViews(plugin string) {
	s.runAsync(func() {
		for _, p := range slices.Concat(s.state.LiveViews, s.state.Statuses) {
			if p.Plugin == plugin {
				removal := &sdk.KeyedView{Plugin: plugin, Key: p.Key}
				s.publishFrame(sdk.Frame{LiveView: removal})
				s.publishFrame(sdk.Frame{Status: removal})
			}
		}
	})
}

type pluginHandle struct {
	s      *Session
	plugin string
}

func (h pluginHandle) ID() string { return h.s.ID() }

func (h pluginHandle) State() (state sdk.State, err error) {
	err = h.s.Read(func(current *sdk.State) { state = current.Clone() })
	return state, err
}

func (h pluginHandle) Ask(ctx context.Context, form sdk.Form) (sdk.Answer, error) {
	form.Body = h.s.ValidateView(h.plugin, form.Body)
	return h.s.Ask(ctx, form)
}

func (h pluginHandle) Notify(n sdk.Notification) { h.s.Notify(n) }

func (h pluginHandle) NotifyOnce(n sdk.Notification) {
	if _, shown := h.s.notified.LoadOrStore(n, true); !shown {
		h.s.Notify(n)
	}
}

func (h pluginHandle) Header() sdk.Header { return h.s.Header() }

func (h pluginHandle) Context() context.Context { return h.s.lifetimeCtx }

func (h pluginHandle) Authorize(ctx context.Context, req sdk.AuthorizeRequest) (sdk.Authorization, error) {
	req.Preview = h.s.ValidateView(h.plugin, req.Preview)
	return h.s.executor.Authorize(ctx, h.s, req)
}

func (h pluginHandle) EvaluatePolicies(ctx context.Context, req sdk.AuthorizeRequest) sdk.PolicyDecision {
	return h.s.executor.EvaluatePolicies(ctx, h.s, req)
}

func (h pluginHandle) SetPanel(key string, v view.View) error {
	return h.s.Append(sdk.Frame{Panel: h.newKeyedView(key, v)})
}

func (h pluginHandle) SetLiveView(key string, v view.View) {
	h.s.Broadcast(sdk.Frame{LiveView: h.newKeyedView(key, v)})
}

func (h pluginHandle) SetStatus(key string, v view.View) {
	h.s.Broadcast(sdk.Frame{Status: h.newKeyedView(key, v)})
}

func (h pluginHandle) newKeyedView(key string, v view.View) *sdk.KeyedView {
	return &sdk.KeyedView{Plugin: h.plugin, Key: key, View: h.s.ValidateView(h.plugin, v)}
}

func (h pluginHandle) UpdateInvocation(inv sdk.Invocation) {
	inv.Plugin = h.plugin
	h.s.Broadcast(sdk.Frame{Invocation: &inv})
}

func (h pluginHandle) AttachedClients() (a sdk.AttachedClients) {
	_ = h.s.runSync(func() error { a = h.s.describeClients(); return nil }) // a closed session returns the zero value
	return a
}

func (h pluginHandle) Save(key string, value sdk.SavedValue) error {
	return h.s.Append(sdk.Frame{Save: &sdk.SaveState{Plugin: h.plugin, Key: key, SavedValue: value}})
}

func (h pluginHandle) Load(key string) (saved sdk.SavedValue, ok bool) {
	// A closed session returns the zero value.
	_ = h.s.Read(func(state *sdk.State) { saved, ok = state.Saved[sdk.SavedKey(h.plugin, key)] })
	return saved, ok
}

func (h pluginHandle) Rename(title string) error {
	return h.s.Append(sdk.Frame{Title: &sdk.Title{Text: title}})
}

func (h pluginHandle) Rewind(to int64) error { return h.s.Rewind(to) }

func (h pluginHandle) Compact(ctx context.Context, focus string) error {
	err := h.s.runSync(func() error {
		if h.s.state.Turn != nil || h.s.currentActivity == nil {
			return errors.New("compact: Session.Compact may be called only by a command that is not instant")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return h.s.executor.Compact(ctx, h.s, focus)
}

func (h pluginHandle) ArtifactDir() (dir string, err error) {
	err = h.s.runSync(func() error {
		if h.s.journal == nil {
			if err := h.s.writeFrames(nil); err != nil {
				return err
			}
		}
		dir = h.s.store.ArtifactDir(h.ID())
		if dir == "" {
			return &sdk.Error{Message: "the store has no artifact directory for this session"}
		}
		return nil
	})
	return dir, err
}

func (h pluginHandle) RecordArtifact(path string, seq int64) error {
	dir, err := h.ArtifactDir()
	if err != nil {
		return err
	}
	relative := strings.TrimPrefix(filepath.Clean(path), dir+string(filepath.Separator))
	if !filepath.IsLocal(relative) || seq < sdk.CurrentGeneration {
		return fmt.Errorf("cannot record the artifact %q at seq %d: path must be inside %s, and seq at least -1",
			path, seq, dir)
	}
	return h.s.runSync(func() error {
		if seq == sdk.CurrentGeneration {
			seq = h.s.state.Generation
		}
		return h.s.journal.RecordArtifact(relative, seq)
	})
}

func (h pluginHandle) PublishConfig() { h.s.executor.PublishConfig(h.s) }
