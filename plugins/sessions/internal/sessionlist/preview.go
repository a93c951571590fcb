package sessionlist

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const maxPreviewRunes = 200

// A Previewer loads one session preview at a time in the background. It skips sessions that are
// selected and deselected during a load.
type Previewer struct {
	Host       sdk.Host
	Repository sdk.SessionRepository
	Refresh    func() // called when a preview is ready

	mu           sync.Mutex
	isLoading    bool
	previewsByID map[string]view.View
}

// GetPreview returns the preview of l, or only its heading while it is loading.
func (p *Previewer) GetPreview(l sdk.SessionListing) view.View {
	p.mu.Lock()
	defer p.mu.Unlock()
	body, ok := p.previewsByID[l.ID]
	if !ok && !p.isLoading {
		p.isLoading = true
		p.Host.Go(func(context.Context) { p.loadPreview(l.ID) })
	}
	heading := view.View{Text: &view.Text{Text: FormatTitle(l), Bold: true}}
	if !ok {
		body = view.NewText(view.RoleMuted, l.ID)
	}
	return view.NewStack(heading, body)
}

// loadPreview caches the preview of session id and calls Refresh. The next scene then requests the
// session that is selected at that time.
func (p *Previewer) loadPreview(id string) {
	body := renderSummary(p.Repository, id)
	p.mu.Lock()
	if p.previewsByID == nil {
		p.previewsByID = map[string]view.View{}
	}
	p.previewsByID[id], p.isLoading = body, false
	p.mu.Unlock()
	p.Refresh()
}

// renderSummary returns a view of the first prompt, the last prompt and the last reply of session id.
func renderSummary(repository sdk.SessionRepository, id string) view.View {
	frames, replayed, err := repository.Read(id)
	if err != nil {
		return view.NewText(view.RoleWarning, err.Error())
	}
	state := sdk.Fold(frames)
	var prompts []*sdk.Prompt
	answer := ""
	for _, item := range state.Items {
		if item.Prompt != nil {
			prompts, answer = append(prompts, item.Prompt), ""
		} else if text := extractReplyText(item.Reply); text != "" {
			answer = text
		}
	}
	details := []string{id, fmt.Sprintf("%d prompts", len(prompts))}
	if len(prompts) == 1 {
		details[1] = "1 prompt"
	}
	if state.Cost >= 0.005 {
		details = append(details, fmt.Sprintf("$%.2f", state.Cost))
	}
	parts := []view.View{view.NewText(view.RoleMuted, strings.Join(details, " · "))}
	if len(replayed.Warnings) > 0 {
		parts = append(parts, view.NewText(view.RoleWarning, "Part of its journal cannot be read."))
	}
	for i, prompt := range prompts {
		switch {
		case i == 0 || i == len(prompts)-1:
			parts = append(parts, view.NewText(view.RoleAccent, "› "+FormatLine(GetPromptText(prompt), maxPreviewRunes)))
		case i == 1:
			parts = append(parts, view.NewText(view.RoleMuted, fmt.Sprintf("… %d more", len(prompts)-2)))
		}
	}
	if answer != "" {
		parts = append(parts, view.NewText(view.RoleText, FormatLine(answer, maxPreviewRunes)))
	}
	return view.View{Stack: &view.Stack{Children: parts, Gap: true}}
}

// extractReplyText returns a reply's text, without its thinking.
func extractReplyText(r *sdk.Reply) string {
	if r == nil {
		return ""
	}
	var texts []string
	for _, b := range r.Blocks {
		if b.Kind == sdk.BlockText {
			texts = append(texts, b.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}
