package auth

import (
	"context"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const liveViewKey = "login"

// A sessionPrompter is an [sdk.Prompter] for a session. It shows messages in the live lane, and moves them
// into the scrollable dialog while a question is open.
type sessionPrompter struct {
	session sdk.Session
	title   string

	mu       sync.Mutex
	messages []string
	closed   bool // a canceled sign-in may still call Show
}

func (d *sessionPrompter) Show(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := len(d.messages); !d.closed && (n == 0 || d.messages[n-1] != text) {
		d.messages = append(d.messages, text)
	}
	d.session.SetLiveView(liveViewKey, d.buildBody())
}

func (d *sessionPrompter) buildBody() view.View {
	if len(d.messages) == 0 {
		return view.View{}
	}
	return view.NewText(view.RoleText, strings.Join(d.messages, "\n"))
}

func (d *sessionPrompter) Ask(ctx context.Context, label string) (string, error) {
	d.mu.Lock()
	body := d.buildBody()
	d.mu.Unlock()
	d.session.SetLiveView(liveViewKey, view.View{})
	form := sdk.Form{Title: d.title, Body: body, Field: &sdk.Field{Label: label, Secret: true}}
	for word := range strings.FieldsSeq(body.PlainText()) {
		if strings.HasPrefix(word, "http") && len(word) > len(form.Link) {
			form.Link = word
		}
	}
	answer, err := d.session.Ask(ctx, form)
	return answer.Text, err
}

func (d *sessionPrompter) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.messages, d.closed = nil, true
	d.session.SetLiveView(liveViewKey, view.View{})
}
