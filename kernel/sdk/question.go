package sdk

import (
	"time"

	"weft/kernel/sdk/view"
)

// A Form is a question for a user: a choice, a line of text, or both.
type Form struct {
	Title   string    `json:"title"`
	From    string    `json:"from,omitempty"`   // the child session that asks; the host fills it in
	Reason  string    `json:"reason,omitempty"` // why it is asked
	Body    view.View `json:"body,omitzero"`
	Choices []Choice  `json:"choices,omitempty"`
	// MultiSelect lets the user pick any number of the listed choices.
	MultiSelect bool   `json:"several,omitempty"`
	Field       *Field `json:"field,omitempty"`
	// Dismiss is the ID of the choice that Esc selects. If it is empty, Esc interrupts.
	Dismiss string `json:"dismiss,omitempty"`
	// Link is a URL in the body that a client offers to copy.
	Link     string   `json:"link,omitempty"`
	CallID   string   `json:"call_id,omitempty"` // the tool call that waits, if any
	CallKind ToolKind `json:"call_kind,omitempty"`
	// IsPermissionPrompt marks a form that asks to authorize a call.
	IsPermissionPrompt bool `json:"permission_prompt,omitempty"`
}

// A Choice is one answer to a form.
type Choice struct {
	ID    string `json:"id"`
	Key   string `json:"key"`
	Label string `json:"label"`
	// Kind informs clients whether the choice approves or refuses the request.
	Kind ChoiceKind `json:"kind,omitempty"`
	// Confirm, if set, is shown after the key is pressed, and needs Enter.
	Confirm string `json:"confirm,omitempty"`
	// Prompt, if set, asks for a line of text after the key is pressed.
	Prompt string `json:"prompt,omitempty"`
	// Listed gives the choice a line of its own, with its Detail.
	Listed bool   `json:"listed,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// ChoiceKind is the effect of a [Choice] on the request. The zero value is neither approval nor refusal.
type ChoiceKind string

// The choice kinds.
const (
	ChoiceAllow       ChoiceKind = "allow"
	ChoiceAllowAlways ChoiceKind = "allow_always"
	ChoiceDeny        ChoiceKind = "deny"
	ChoiceDenyAlways  ChoiceKind = "deny_always"
)

// A Field asks for a line of text. A secret value is returned only to the caller of [Session.Ask], and appears in
// no frame.
type Field struct {
	Label  string `json:"label"`
	Secret bool   `json:"secret,omitempty"`
}

// A Question is a form that waits for its answer.
type Question struct {
	ID string `json:"id"`
	Form
}

// DialogInputDelay is how long a question must be shown, with no input, before input can answer it. It prevents
// a key or a line that was typed for another purpose from answering.
const DialogInputDelay = 500 * time.Millisecond

// An Answer resolves a question.
type Answer struct {
	Question string   `json:"question"`
	Choice   string   `json:"choice,omitempty"`
	Selected []string `json:"picked,omitempty"` // the choice IDs, for a MultiSelect form
	Text     string   `json:"text,omitempty"`
}
