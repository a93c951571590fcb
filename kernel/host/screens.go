package host

import (
	"context"
	"crypto/rand"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/kernel/services"
	"weft/kernel/session"
)

// An openScreen is a screen instance that one client has opened.
type openScreen struct {
	session *session.Session
	owner   *registry.Instance
	ctx     context.Context
	close   context.CancelFunc

	mu      sync.Mutex // serializes calls to the handler
	handler sdk.ScreenHandler
}

// Render implements [sdk.Client].
func (c *Client) Render(ctx context.Context, id string, req sdk.RenderRequest) (sdk.Rendering, error) {
	adapters := c.latestHost.Load().plugins.Adapters()
	adapter, ok := registry.Find(adapters, func(a sdk.Adapter) bool { return a.Spec.ID == id })
	if !ok || adapter.Value.Render == nil {
		return sdk.Rendering{}, sdk.ErrDeclined
	}
	rendering, err := registry.CallWithGrace(ctx, adapter.Owner, 0, func() (sdk.Rendering, error) {
		return adapter.Value.Render(ctx, req)
	})
	if adapter.Owner.Disabled() {
		return sdk.Rendering{}, sdk.ErrDeclined
	}
	return rendering, err
}

// OpenScreen implements [sdk.Client].
func (c *Client) OpenScreen(ctx context.Context, sessionID string, ref sdk.ScreenRef) (string, error) {
	return withAttachment(c, sessionID, func(a attachment) (string, error) {
		screen, ok := registry.Find(a.host.plugins.Screens(), func(s sdk.Screen) bool { return s.ID == ref.ID })
		if !ok {
			return "", services.NewNotFoundError("screen", ref.ID)
		}
		id, opened := rand.Text(), &openScreen{session: a.session, owner: screen.Owner}
		opened.ctx, opened.close = context.WithCancel(context.WithoutCancel(ctx))
		call := sdk.ScreenContext{
			Session: a.session.PluginHandle(screen.Owner.ID), Args: ref.Args,
			Refresh: func() { a.session.Broadcast(sdk.Frame{Refresh: &sdk.Refresh{Screen: id}}) },
			Input:   func(batch ...sdk.ViewportInput) error { return c.SendInput(opened.ctx, sessionID, batch) },
		}
		var err error
		opened.handler, err = registry.CallWithGrace(ctx, screen.Owner, 0, func() (sdk.ScreenHandler, error) {
			return screen.Value.Open(opened.ctx, call)
		})
		if err != nil {
			opened.close()
			return "", err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.screens[id] = opened
		return id, nil
	})
}

// SendEvent implements [sdk.Client].
func (c *Client) SendEvent(ctx context.Context, id string, event sdk.ScreenEvent) (sdk.Scene, error) {
	c.mu.Lock()
	s, ok := c.screens[id]
	c.mu.Unlock()
	if !ok {
		return sdk.Scene{}, services.NewNotFoundError("open screen", id)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	scene, err := registry.CallWithGrace(ctx, s.owner, 0, func() (sdk.Scene, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.handler(event)
	})
	scene.View = s.session.ValidateView(s.owner.ID, scene.View)
	if scene.Rows != nil {
		rows := view.View{Terminal: &view.Terminal{Rows: scene.Rows.Rows}}
		if validated := s.session.ValidateView(s.owner.ID, rows); validated != rows {
			scene.View, scene.Rows = validated, nil
		}
	}
	return scene, err
}

// CloseScreen implements [sdk.Client].
func (c *Client) CloseScreen(_ context.Context, id string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.screens[id]; ok {
		s.close()
		delete(c.screens, id)
	}
	return nil
}
