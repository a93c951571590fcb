package chatcompletions

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
)

// A decoder builds a reply from its chunks.
type decoder struct {
	out sdk.Stream
	req sdk.Request

	blocks         []*partialBlock // at most one text block and one reasoning block, and the calls
	reasoningField reasoningField
	details        reasoningDetails
	usage          sdk.Usage
	cost           float64
	finishReason   string
	refused        bool
	done           bool
}

// A partialBlock accumulates one streamed content block.
type partialBlock struct {
	replyIndex int
	kind       sdk.BlockKind
	text       strings.Builder

	callIndex           int64 // the index of a call in the server's chunks
	callID, tool, extra string
}

// DecodeEvent implements [httpstream.Decoder].
func (d *decoder) DecodeEvent(data string) (last bool, err error) {
	d.done = strings.HasPrefix(data, "[DONE]")
	if d.done {
		return true, nil
	}
	chunk, err := httpstream.ParseEvent(data)
	if err != nil {
		return false, err
	}
	choice := chunk.Get("choices.0")
	for _, object := range []gjson.Result{chunk, choice} {
		if err := extractError(object); err != nil {
			return false, err
		}
	}
	if usage, cost := readUsage(chunk); usage != (sdk.Usage{}) {
		d.usage, d.cost = usage, cost
	}
	reason := choice.Get("finish_reason").Str
	d.finishReason = cmp.Or(d.finishReason, reason)
	if reason == "error" || reason == "network_error" || reason == "insufficient_system_resource" {
		return false, httpstream.NewIncompleteError("the server aborted with finish_reason " + reason)
	}
	delta := choice.Get("delta")
	d.readReasoning(delta)
	d.readContent(delta)
	for _, fragment := range delta.Get("tool_calls").Array() {
		d.readCall(fragment)
	}
	return false, nil
}

func extractError(object gjson.Result) error {
	switch failure := object.Get("error"); {
	case failure.Get("code").Str == "tool_use_failed":
		// Groq validates a call against its schema, and a retry may produce a valid call.
		return httpstream.NewIncompleteError(failure.Get("message").Str)
	case failure.IsObject(), failure.Str != "", object.Get("object").Str == "error":
		return httpstream.ParseStreamError(object.Raw)
	}
	return nil
}

// readReasoning emits the reasoning text of delta once, even if several fields contain it.
func (d *decoder) readReasoning(delta gjson.Result) {
	var detailed strings.Builder
	for _, fragment := range delta.Get("reasoning_details").Array() {
		detailed.WriteString(d.details.addFragment(fragment))
		d.getOrStartBlock(sdk.BlockThinking)
	}
	for _, f := range []reasoningField{fieldReasoningContent, fieldReasoning} {
		if text := delta.Get(string(f)).Str; text != "" {
			d.appendReasoning(f, text)
			return
		}
	}
	d.appendText(sdk.BlockThinking, detailed.String())
}

func (d *decoder) appendReasoning(f reasoningField, text string) {
	if text != "" {
		d.reasoningField = cmp.Or(d.reasoningField, f)
		d.appendText(sdk.BlockThinking, text)
	}
}

func (d *decoder) readContent(delta gjson.Result) {
	// Array wraps a single string in a slice.
	for _, p := range delta.Get("content").Array() {
		for _, thought := range p.Get("thinking").Array() {
			if p.IsObject() {
				d.appendReasoning(fieldContent, extractPartText(thought))
			}
		}
		d.appendText(sdk.BlockText, extractPartText(p))
	}
	if refusal := delta.Get("refusal").Str; refusal != "" {
		d.refused = true
		d.appendText(sdk.BlockText, refusal)
	}
}

func extractPartText(p gjson.Result) string {
	if p.IsObject() {
		return p.Get("text").Str
	}
	return p.Str
}

func (d *decoder) appendText(kind sdk.BlockKind, text string) {
	if text != "" {
		d.appendToBlock(d.getOrStartBlock(kind), text)
	}
}

func (d *decoder) appendToBlock(b *partialBlock, text string) {
	b.text.WriteString(text)
	d.out.Delta(sdk.Delta{Index: b.replyIndex, Kind: b.kind, Tool: b.tool, Text: text})
}

func (d *decoder) getOrStartBlock(kind sdk.BlockKind) *partialBlock {
	if i := slices.IndexFunc(d.blocks, func(b *partialBlock) bool { return b.kind == kind }); i >= 0 {
		return d.blocks[i]
	}
	return d.startBlock(kind)
}

func (d *decoder) startBlock(kind sdk.BlockKind) *partialBlock {
	b := &partialBlock{replyIndex: len(d.blocks), kind: kind}
	d.blocks = append(d.blocks, b)
	return b
}

func (d *decoder) readCall(fragment gjson.Result) {
	index, id, name := fragment.Get("index"), fragment.Get("id").Str, fragment.Get("function.name").Str
	arguments := fragment.Get("function.arguments").String() // String also handles servers that send an object
	if name != "" {
		name = decodeToolName(d.req.Tools, name)
	}
	b := d.findOpenCall(index, id, name, arguments)
	if b == nil {
		if id == "" && name == "" && arguments == "" {
			return
		}
		b = d.startBlock(sdk.BlockCall)
		b.callIndex = index.Int()
	}
	b.callID, b.tool = cmp.Or(b.callID, id), cmp.Or(b.tool, name)
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		b.extra = extra.Raw
	}
	d.appendToBlock(b, arguments)
}

// findOpenCall returns the call that a fragment continues, or nil if the fragment starts a new call. Some
// servers send no index, or the same index for every call.
func (d *decoder) findOpenCall(index gjson.Result, id, name, arguments string) *partialBlock {
	indexed := index.Type == gjson.Number
	for _, b := range slices.Backward(d.blocks) {
		otherID := id != "" && b.callID != "" && id != b.callID
		switch {
		case b.kind != sdk.BlockCall, indexed && b.callIndex != index.Int(), !indexed && otherID:
		case name == "" || b.tool == "":
			return b
		case otherID, strings.HasPrefix(arguments, "{") && json.Valid([]byte(b.text.String())):
			return nil
		default:
			return b
		}
	}
	return nil
}

// BuildReply implements [httpstream.Decoder].
func (d *decoder) BuildReply() (sdk.Reply, error) {
	// Some servers omit the end marker, and others omit the finish reason.
	finished := d.finishReason != ""
	if isComplete := d.done && (finished || len(d.blocks) > 0) || finished && d.usage.Output > 0; !isComplete {
		return sdk.Reply{}, httpstream.NewIncompleteError("the stream ended early")
	}
	reply := sdk.Reply{Stop: d.resolveStopReason(), Usage: d.usage, Cost: d.cost}
	isTruncated := reply.Stop != sdk.StopDone
	for i, b := range d.blocks {
		out := sdk.ContentBlock{Kind: b.kind, Text: b.text.String()}
		var err error
		switch b.kind {
		case sdk.BlockThinking:
			out.Native, err = d.encodeReasoningMetadata(isTruncated)
		case sdk.BlockCall:
			input, isObject := jsonutil.ParseCallInput(out.Text)
			if isTruncated && (!isObject || b.tool == "" || d.isLastCall(i)) {
				continue // drop the last call of a truncated reply, even if its input is valid JSON
			}
			if b.tool == "" || !isObject && !finished {
				return sdk.Reply{}, httpstream.NewIncompleteError("a tool call is incomplete")
			}
			out = sdk.ContentBlock{Kind: b.kind, CallID: d.ensureUniqueID(b.callID, reply.Blocks), Tool: b.tool, Input: input}
			if b.extra != "" {
				out.Native, err = json.Marshal(nativeMetadata{Model: d.req.Model, Extra: json.RawMessage(b.extra)})
			}
		}
		if err != nil {
			return sdk.Reply{}, httpstream.NewIncompleteError("a signature is not valid JSON")
		}
		reply.Blocks = append(reply.Blocks, out)
	}
	return reply, nil
}

func (d *decoder) resolveStopReason() sdk.StopReason {
	switch {
	case d.refused, d.finishReason == "content_filter", d.finishReason == "sensitive":
		return sdk.StopRefused
	case d.finishReason == "length", d.finishReason == "model_length", d.finishReason == "model_context_window_exceeded":
		return sdk.StopLength
	}
	return sdk.StopDone
}

func (d *decoder) isLastCall(i int) bool {
	return !slices.ContainsFunc(d.blocks[i+1:], func(b *partialBlock) bool { return b.kind == sdk.BlockCall })
}

func (d *decoder) encodeReasoningMetadata(isTruncated bool) (native json.RawMessage, err error) {
	s := nativeMetadata{Model: d.req.Model}
	switch {
	case len(d.details) == 0:
		s.Field = d.reasoningField
	case isTruncated && d.details[len(d.details)-1].textField != "" && !d.details[len(d.details)-1].signed:
		return nil, nil // the signature may have been truncated
	default:
		if s.Details, err = json.Marshal(d.details); err != nil {
			return nil, err
		}
	}
	return json.Marshal(s)
}

// ensureUniqueID returns id, or a random ID if id is empty or already used, because results refer to calls
// by ID.
func (d *decoder) ensureUniqueID(id string, earlier []sdk.ContentBlock) string {
	hasID := func(b sdk.ContentBlock) bool { return b.CallID == id }
	containsID := func(m sdk.Message) bool { return slices.ContainsFunc(m.Blocks, hasID) }
	if id == "" || slices.ContainsFunc(earlier, hasID) || slices.ContainsFunc(d.req.Messages, containsID) {
		return "call_" + rand.Text()
	}
	return id
}
