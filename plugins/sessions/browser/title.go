package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/sessionlist"
)

func (p *Plugin) runRenameCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	title := sessionlist.FormatLine(call.Args, sessionlist.MaxTitleRunes)
	if title == "" {
		return sdk.CommandOutcome{}, sdk.WithHint(errors.New("a title cannot be empty"), "use /rename TITLE")
	}
	p.titleMu.Lock()
	defer p.titleMu.Unlock()
	if err := call.Session.Rename(title); err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{Message: fmt.Sprintf("Renamed to “%s”.", title)}, nil
}

// updateAutomaticTitle derives a title from the first prompt if s has none, and removes that title if
// the prompt is rewound.
func (p *Plugin) updateAutomaticTitle(s sdk.Session, f sdk.Frame) {
	if f.Prompt == nil && f.Rewind == nil {
		return
	}
	p.titleMu.Lock()
	defer p.titleMu.Unlock()
	if f.Rewind != nil {
		if frames, _, err := p.repository.Read(s.ID()); err == nil {
			if title := sessionlist.ResolveTitle(frames); title != sdk.Fold(frames).Title {
				p.setAutomaticTitle(s, title)
			}
		}
	}
	state, err := s.State()
	first := slices.IndexFunc(state.Items, func(item sdk.Item) bool { return item.Prompt != nil })
	if err != nil || state.Title != "" || first < 0 {
		return
	}
	if title := sessionlist.AutomaticTitle(state.Items[first].Prompt); title != "" {
		p.setAutomaticTitle(s, title)
	}
}

// setAutomaticTitle only logs a failure: the turn reports disk errors, the next
// prompt retries, and an export resolves the title independently.
func (p *Plugin) setAutomaticTitle(s sdk.Session, title string) {
	if err := s.Rename(title); err != nil {
		p.logger.Warn("set automatic title", "session", s.ID(), "error", err)
	}
}
