package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/toolcatalog"
)

const contextTimeout = 10 * time.Second

// preparePreamble retains the system prompt that the model has seen, and sends changes as context messages.
// Only a different tool set or provider family appends a new preamble.
func (t *turn) preparePreamble(ctx context.Context, setup Setup) (err error) {
	var current *sdk.Preamble
	if err := t.session.Read(func(s *sdk.State) { current = s.Preamble }); err != nil {
		return err
	}
	t.tools, err = t.catalog.Pin(ctx, toolcatalog.Request{
		Choice: setup.Tools, Model: t.target.Model, AllowsTool: t.profile.AllowsTool,
		IsDenied: newDeniedToolFilter(t.plugins), Timeout: setup.ToolsTimeout, SentPreamble: current,
		Retry: stream{ctx, t.session}.Retry,
	})
	if err != nil {
		return err
	}
	next := sdk.Preamble{
		Family: t.target.provider.Value.Family, System: t.collectContext(ctx, sdk.PlacementSystem),
		Tools: t.tools.Specs, Sources: t.tools.Sources,
	}
	if ctx.Err() != nil {
		return ctx.Err() // the collected context may be incomplete
	}
	if current != nil && current.Family == next.Family && slices.EqualFunc(current.Tools, next.Tools, isSameSpec) {
		return t.appendChangedContext(next.System)
	}
	for _, text := range t.tools.Warnings {
		t.session.Notify(sdk.Notification{Level: sdk.LevelWarning, Text: text})
	}
	return t.session.Append(sdk.Frame{Preamble: &next})
}

func isSameSpec(a, b sdk.ToolSpec) bool {
	// A store may escape JSON in another way.
	schemaA, _ := json.Marshal(a.Schema)
	schemaB, _ := json.Marshal(b.Schema)
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(schemaA, schemaB)
}

func (t *turn) collectContext(ctx context.Context, placement sdk.Placement) []sdk.ContextMessage {
	contributors := slices.DeleteFunc(t.plugins.ContextContributors(),
		func(c registry.Owned[sdk.ContextContributor]) bool {
			return c.Value.Placement != placement
		})
	slices.SortStableFunc(contributors, func(a, b registry.Owned[sdk.ContextContributor]) int {
		return cmp.Compare(a.Value.Order, b.Value.Order)
	})
	var messages []sdk.ContextMessage
	for _, c := range contributors {
		source := c.Owner.ID + "/" + c.Value.ID
		text, err := registry.CallWithTimeout(ctx, c.Owner, cmp.Or(c.Value.Timeout, contextTimeout),
			func(ctx context.Context) (string, error) {
				return c.Value.Contribute(ctx, t.session.PluginHandle(c.Owner.ID))
			})
		if err != nil && ctx.Err() == nil && !c.Owner.Disabled() && !errors.Is(err, sdk.ErrReported) &&
			!t.failedContexts[source] {
			t.failedContexts[source] = true
			t.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("%s: %w", c.Owner.ID, err)))
		}
		if strings.TrimSpace(text) != "" {
			messages = append(messages, sdk.ContextMessage{Source: source, Text: strings.ToValidUTF8(text, "\uFFFD")})
		}
	}
	return messages
}

// appendChangedContext appends the messages that differ from their source's previous text.
func (t *turn) appendChangedContext(messages []sdk.ContextMessage) error {
	if len(messages) == 0 {
		return nil
	}
	err := t.session.Read(func(s *sdk.State) {
		messages = slices.DeleteFunc(messages, func(n sdk.ContextMessage) bool { return s.LastSent(n.Source) == n.Text })
	})
	if err != nil {
		return err
	}
	return t.appendContext(messages)
}

func (t *turn) appendContext(messages []sdk.ContextMessage) error {
	frames := make([]sdk.Frame, len(messages))
	for i := range messages {
		frames[i].ContextMessage = &messages[i]
	}
	return t.session.Append(frames...)
}
