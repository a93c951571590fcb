package headless

import (
	"context"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const (
	appendKey     = "run.append_system_prompt"
	appendFileKey = "run.append_system_prompt_file"

	maxAppendedBytes = 1 << 20
	// appendedPromptOrder places the text after that of the other system prompt contributors.
	appendedPromptOrder = 1000
)

// An appendedPrompt is the text that a run appends to the system prompt of user sessions, on any surface.
type appendedPrompt struct {
	text string
	path string // of a file with more text, or empty
}

func (p *appendedPrompt) registerContributor(r *sdk.Registrar) {
	for _, setting := range r.Settings {
		switch setting.Key {
		case appendKey:
			p.text = setting.Decode[string]()
		case appendFileKey:
			p.path = r.Workspace.Project().Abs(setting.Decode[string]())
		}
	}
	if p.text != "" || p.path != "" {
		r.ContextContributor(sdk.ContextContributor{
			ID: "appended", Placement: sdk.PlacementSystem, Order: appendedPromptOrder, Contribute: p.contributeText,
		})
	}
}

// loadFile appends the content of the file at p.path, if that is set, to p.text.
func (p *appendedPrompt) loadFile() error {
	if p.path == "" {
		return nil
	}
	content, err := textfile.Read(p.path, maxAppendedBytes)
	if err != nil {
		return sdk.WithHint(fmt.Errorf("read the text for the system prompt: %w", err), "check --append-system-prompt-file")
	}
	p.text = strings.TrimSpace(p.text + "\n\n" + strings.ReplaceAll(content, "\r\n", "\n"))
	return nil
}

func (p *appendedPrompt) contributeText(_ context.Context, s sdk.Session) (string, error) {
	if s.Header().Kind != sdk.KindUser {
		return "", nil
	}
	return p.text, nil
}
