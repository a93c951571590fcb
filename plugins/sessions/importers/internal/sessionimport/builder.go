package sessionimport

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weft/kernel/sdk"
)

// Family is the provider family of every imported reply. No provider uses it, so imported reasoning is
// never sent to a model.
const Family = "imported"

// A Builder receives a conversation in order, and produces frames that every provider accepts.
type Builder struct {
	ID, Title string
	Dir       string // paths in titles are relative to it
	Model     string // the model of subsequent replies
	Skipped   int

	created, sourceTime time.Time
	sourceID            string
	steps               []*step
	stepsBySource       map[string][]*step
	replies             map[string]*step // since the last prompt
	calls               map[string]*toolCall
	callCount           int
}

// A step is one item of the transcript. A reply's calls and their results are part of it.
type step struct {
	sdk.Frame
	calls    []*toolCall
	retained []*step // the steps that a compaction retains
	tokens   int
}

// SetSource sets the source record ID and the timestamp of subsequent steps.
func (b *Builder) SetSource(sourceID string, at time.Time) {
	b.sourceID, b.sourceTime, b.created = sourceID, cmp.Or(at, b.sourceTime), cmp.Or(b.created, at)
}

func (b *Builder) addStep(f sdk.Frame) *step {
	if b.stepsBySource == nil {
		b.stepsBySource, b.replies, b.calls = map[string][]*step{}, map[string]*step{}, map[string]*toolCall{}
	}
	f.At = b.sourceTime
	s := &step{Frame: f}
	b.steps = append(b.steps, s)
	if b.sourceID != "" {
		b.stepsBySource[b.sourceID] = append(b.stepsBySource[b.sourceID], s)
	}
	return s
}

// AddPrompt adds a user prompt. command is the slash command that produced it, or "".
func (b *Builder) AddPrompt(c Content, command string) {
	if isBlank(c.Text) {
		if len(c.Images) == 0 {
			return
		}
		c.Text = "[Image]"
	}
	b.addStep(sdk.Frame{Prompt: &sdk.Prompt{Text: c.Text, Images: c.Images, Command: command}})
	clear(b.replies)
}

// AddContextMessage adds text that was sent to the model but not written by the user.
func (b *Builder) AddContextMessage(text string) {
	if ParseOpeningTag(text) == "system-reminder" && strings.Count(text, "</system-reminder>") == 1 {
		text = strings.NewReplacer("<system-reminder>", "", "</system-reminder>", "").Replace(text)
	}
	if !isBlank(text) {
		b.addStep(sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: Family, Text: strings.TrimSpace(text)}})
	}
}

// AddShellCommand adds a command that the user ran. If inModelContext is true, the model receives
// command and output.
func (b *Builder) AddShellCommand(command, output string, inModelContext bool) {
	record := &sdk.Record{Title: "! " + command, Display: renderOutputTail(output)}
	if inModelContext {
		record.Text = "I ran this command myself:\n\n$ " + command + "\n\n" + output
	}
	b.addStep(sdk.Frame{Record: record})
}

// appendReplyBlock appends block to the reply replyID, and creates that reply if necessary.
func (b *Builder) appendReplyBlock(replyID string, block sdk.ContentBlock) *step {
	s := b.replies[replyID]
	if s == nil {
		s = b.addStep(sdk.Frame{Reply: &sdk.Reply{Model: b.Model, Family: Family, Stop: sdk.StopDone}})
		b.replies[replyID] = s
	} else if b.sourceID != "" {
		b.stepsBySource[b.sourceID] = append(b.stepsBySource[b.sourceID], s)
	}
	s.Reply.Blocks = append(s.Reply.Blocks, block)
	return s
}

// AddReplyText adds text to a reply.
func (b *Builder) AddReplyText(replyID, text string) {
	if !isBlank(text) {
		b.appendReplyBlock(replyID, sdk.ContentBlock{Kind: sdk.BlockText, Text: text})
	}
}

// AddThinking adds reasoning text to a reply, for display only.
func (b *Builder) AddThinking(replyID, text string) {
	if !isBlank(text) {
		b.appendReplyBlock(replyID, sdk.ContentBlock{Kind: sdk.BlockThinking, Text: text})
	}
}

// AddToolCall adds a tool call to a reply. input is a JSON object or arbitrary text. The call gets a
// new ID, because source programs reuse IDs and some APIs reject their format.
func (b *Builder) AddToolCall(replyID, id, tool, input string) {
	b.callCount++
	c := &toolCall{startedAt: b.sourceTime,
		Kind: sdk.BlockCall, CallID: "imported_" + strconv.Itoa(b.callCount), Tool: sanitizeToolName(tool), Input: toJSONObject(input)}
	s := b.appendReplyBlock(replyID, c.ContentBlock)
	s.calls, b.calls[id] = append(s.calls, c), c
}

// AddToolResult sets the result of the latest call with id. It reports whether such a call was
// pending.
func (b *Builder) AddToolResult(id string, content Content, failed bool) bool {
	c := b.calls[id]
	if c == nil {
		return false
	}
	delete(b.calls, id)
	c.result, c.endedAt = &sdk.ToolResult{Text: content.Text, Images: content.Images, IsError: failed}, b.sourceTime
	return true
}

// InterruptTurn ends the turn as interrupted by the user.
func (b *Builder) InterruptTurn() {
	b.addStep(sdk.Frame{TurnEnd: &sdk.TurnEnd{Outcome: sdk.TurnInterrupted}})
}

// FailTurn ends the turn with an error.
func (b *Builder) FailTurn(message string) {
	b.addStep(sdk.Frame{
		TurnEnd: &sdk.TurnEnd{Outcome: sdk.TurnFailed, Error: &sdk.Error{Message: cmp.Or(message, "the request failed")}},
	})
}

// AddCompaction replaces the history with summary, except for the steps from the source IDs in
// retained. It does nothing if summary is blank.
func (b *Builder) AddCompaction(summary string, retained []string) {
	if isBlank(summary) {
		return
	}
	s := b.addStep(sdk.Frame{Compaction: &sdk.Compaction{Summary: summary}})
	for _, sourceID := range retained {
		s.retained = append(s.retained, b.stepsBySource[sourceID]...)
	}
	clear(b.replies)
}

// UndoPrompts removes the last promptCount prompts and every step after them.
func (b *Builder) UndoPrompts(promptCount int) {
	for i, s := range slices.Backward(b.steps) {
		if promptCount <= 0 {
			break
		}
		if s.Prompt != nil {
			b.steps, promptCount = b.steps[:i], promptCount-1
		}
	}
	clear(b.replies)
}

// FirstPrompt returns the first prompt as it was typed, or "" until there is one.
func (b *Builder) FirstPrompt() string {
	for _, s := range b.steps {
		if s.Prompt != nil {
			return cmp.Or(s.Prompt.Command, s.Prompt.Text)
		}
	}
	return ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
