package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/session"
)

// controllerTable records which client controls each running invocation.
type controllerTable struct {
	mu           sync.Mutex
	byInvocation map[invocationKey]*Client
}

type invocationKey struct{ sessionID, id string }

func (c *controllerTable) releaseControl(client *Client, sessionID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byInvocation, func(key invocationKey, controller *Client) bool {
		return controller == client && key.sessionID == sessionID
	})
}

// findViewportAdapter returns the adapter of inv's own plugin that accepts input for inv.
func findViewportAdapter(plugins *registry.Registry, inv sdk.Invocation) (registry.Owned[sdk.Adapter], bool) {
	for _, a := range plugins.Adapters() {
		if a.Owner.ID == inv.Plugin && a.Value.Viewport != nil && slices.Contains(a.Value.Spec.Schemas, inv.Schema) {
			return a, true
		}
	}
	return registry.Owned[sdk.Adapter]{}, false
}

func listInvocations(s *session.Session) (running []sdk.Invocation, err error) {
	err = s.Read(func(state *sdk.State) { running = slices.Clone(state.Invocations) })
	return running, err
}

// Propose implements [sdk.Client].
func (c *Client) Propose(_ context.Context, id string, transcript sdk.Size) ([]sdk.ViewportInput, error) {
	return withAttachment(c, id, func(a attachment) (inputs []sdk.ViewportInput, err error) {
		a.subscription.SetTranscript(transcript)
		running, err := listInvocations(a.session)
		for _, inv := range running {
			if adapter, ok := findViewportAdapter(a.host.plugins, inv); ok && inv.Artifact != "" {
				_ = adapter.Owner.Do(func() error { // Do reports a panic
					inputs = append(inputs, adapter.Value.Viewport.Propose(inv, transcript)...)
					return nil
				})
			}
		}
		return inputs, err
	})
}

// SendInput implements [sdk.Client].
func (c *Client) SendInput(_ context.Context, id string, batch []sdk.ViewportInput) error {
	if len(batch) > sdk.MaxInputBatch {
		return fmt.Errorf("viewport input batch exceeds the limit of %d inputs: got %d", sdk.MaxInputBatch, len(batch))
	}
	// Lock before the attachment lookup, so that a client cannot acquire control while it detaches.
	controllers := &c.project.controllers
	controllers.mu.Lock()
	defer controllers.mu.Unlock()
	if controllers.byInvocation == nil {
		controllers.byInvocation = map[invocationKey]*Client{}
	}
	_, err := withAttachment(c, id, func(a attachment) (zero struct{}, _ error) {
		running, err := listInvocations(a.session)
		if err != nil {
			return zero, err
		}
		maps.DeleteFunc(controllers.byInvocation, func(key invocationKey, _ *Client) bool {
			return key.sessionID == id && !slices.ContainsFunc(running, func(inv sdk.Invocation) bool {
				return inv.ID == key.id
			})
		})
		var firstErr error
		failed := map[string]bool{} // after a failed input, later inputs for the same invocation are skipped
		for _, input := range batch {
			if failed[input.Invocation] {
				continue
			}
			if err := c.deliverInput(a, running, input); err != nil {
				failed[input.Invocation] = true
				if firstErr == nil {
					firstErr = err
				}
			}
		}
		return zero, firstErr
	})
	return err
}

func (c *Client) deliverInput(a attachment, running []sdk.Invocation, input sdk.ViewportInput) error {
	s := a.session
	i := slices.IndexFunc(running, func(inv sdk.Invocation) bool { return inv.ID == input.Invocation })
	if i < 0 {
		return services.NewNotFoundError("running invocation", input.Invocation)
	}
	controllers, key := c.project.controllers.byInvocation, invocationKey{s.ID(), input.Invocation}
	if controller := controllers[key]; controller != nil && controller != c {
		return sdk.ErrNotController
	}
	adapter, ok := findViewportAdapter(a.host.plugins, running[i])
	if !ok {
		return services.NewNotFoundError("viewport for the invocation", input.Invocation)
	}
	err := adapter.Owner.Do(func() error { return adapter.Value.Viewport.Accept(s.PluginHandle(adapter.Owner.ID), input) })
	if err == nil {
		controllers[key] = c
	}
	return err
}
