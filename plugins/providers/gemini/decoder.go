package gemini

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

// A decoder builds a reply from its events, each of which contains new parts.
type decoder struct {
	out                  sdk.Stream
	blocks               []partialBlock
	usage                tokenCounts
	previousOutputTokens int // output tokens of the previous requests of a continued reply

	finishReason, finishMessage string
	continuation                string
}

// A partialBlock accumulates a call, or consecutive text or thought parts.
type partialBlock struct {
	kind         sdk.BlockKind
	text         []byte // the text, or the input of a call
	callID, tool string
	metadata     nativeMetadata
}

type tokenCounts struct{ prompt, cached, candidates, thoughts int }

// cloneForContinuation returns a decoder that continues the reply in d without modifying d.
func (d *decoder) cloneForContinuation() *decoder {
	next := &decoder{out: d.out, blocks: slices.Clone(d.blocks), previousOutputTokens: d.countOutputTokens()}
	for i := range next.blocks {
		b := &next.blocks[i]
		b.text, b.metadata.Spans = slices.Clip(b.text), slices.Clip(b.metadata.Spans)
	}
	return next
}

func (d *decoder) countOutputTokens() int {
	return d.previousOutputTokens + d.usage.candidates + d.usage.thoughts
}

func (d *decoder) replayDeltas() {
	for i, b := range d.blocks {
		d.emitDelta(i, string(b.text))
	}
}

func (d *decoder) emitDelta(i int, text string) {
	if b := &d.blocks[i]; text != "" {
		d.out.Delta(sdk.Delta{Index: i, Kind: b.kind, Tool: b.tool, Text: text})
	}
}

// DecodeEvent implements [httpstream.Decoder]. It never reports a last event, because usage may follow the
// finish reason.
func (d *decoder) DecodeEvent(data string) (last bool, err error) {
	event, err := httpstream.ParseEvent(data)
	if err != nil {
		return false, err
	}
	if event.Get("error").Type != gjson.Null {
		return false, httpstream.ParseStreamError(data)
	}
	candidate := event.Get("candidates.0")
	for _, p := range candidate.Get("content.parts").Array() {
		d.addPart(p)
	}
	if reason := candidate.Get("finishReason").Str; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" {
		d.finishReason, d.finishMessage = reason, candidate.Get("finishMessage").Str
		d.continuation = candidate.Get("continuationToken").Str
	} else if !candidate.Exists() && event.Get("promptFeedback.blockReason").Str != "" {
		d.finishReason = "SAFETY"
	}
	d.updateUsage(event.Get("usageMetadata"))
	return false, nil
}

func (d *decoder) addPart(p gjson.Result) {
	signature := p.Get("thoughtSignature").Str
	if c := p.Get("functionCall"); c.IsObject() {
		var args string
		if value := c.Get("args"); value.Type != gjson.Null {
			args = value.Raw
		}
		input, _ := jsonutil.ParseCallInput(args)
		id := cmp.Or(c.Get("id").Str, localCallIDPrefix+rand.Text())
		d.blocks = append(d.blocks, partialBlock{
			kind: sdk.BlockCall, text: input, callID: id, tool: c.Get("name").Str,
			metadata: nativeMetadata{Signature: signature},
		})
		d.emitDelta(len(d.blocks)-1, string(input))
		return
	}
	// Replace invalid UTF-8 now: replacing it during storage would shift the span offsets.
	kind, text := sdk.BlockText, strings.ToValidUTF8(p.Get("text").Str, "\ufffd")
	if text == "" && signature == "" {
		return
	}
	if p.Get("thought").Bool() {
		kind = sdk.BlockThinking
	}
	if len(d.blocks) == 0 || d.blocks[len(d.blocks)-1].kind != kind {
		d.blocks = append(d.blocks, partialBlock{kind: kind})
	}
	b := &d.blocks[len(d.blocks)-1]
	if signature != "" {
		b.metadata.Spans = append(b.metadata.Spans, span{
			From: len(b.text), To: len(b.text) + len(text), Signature: signature,
		})
	}
	b.text = append(b.text, text...)
	d.emitDelta(len(d.blocks)-1, text)
}

// updateUsage applies the cumulative token counts in metadata, which may contain only some of them.
func (d *decoder) updateUsage(metadata gjson.Result) {
	httpstream.UpdateTotal(&d.usage.prompt, metadata.Get("promptTokenCount"))
	httpstream.UpdateTotal(&d.usage.cached, metadata.Get("cachedContentTokenCount"))
	httpstream.UpdateTotal(&d.usage.candidates, metadata.Get("candidatesTokenCount"))
	httpstream.UpdateTotal(&d.usage.thoughts, metadata.Get("thoughtsTokenCount"))
}

// BuildReply implements [httpstream.Decoder].
func (d *decoder) BuildReply() (sdk.Reply, error) {
	stop, err := d.resolveStopReason()
	if err != nil {
		return sdk.Reply{}, err
	}
	u := d.usage
	reply := sdk.Reply{
		Stop: stop, Usage: sdk.Usage{Input: max(u.prompt-u.cached, 0), CacheRead: u.cached, Output: d.countOutputTokens()},
	}
	for _, b := range d.selectStoredBlocks(stop == sdk.StopDone) {
		finished := sdk.ContentBlock{Kind: b.kind, Text: string(b.text)}
		if b.kind == sdk.BlockCall {
			if b.tool == "" {
				return sdk.Reply{}, httpstream.NewIncompleteError("a tool call has no name")
			}
			finished = sdk.ContentBlock{Kind: b.kind, CallID: b.callID, Tool: b.tool, Input: b.text}
		}
		// Native is set even if empty, to distinguish complete thinking from that of an interrupted reply.
		if b.kind == sdk.BlockThinking || !b.metadata.isEmpty() {
			finished.Native, _ = json.Marshal(b.metadata) // strings always encode
		}
		reply.Blocks = append(reply.Blocks, finished)
	}
	return reply, nil
}

// selectStoredBlocks returns the blocks of the reply. It moves the signatures of blank text to an adjacent
// block, and omits calls unless withCalls is set.
func (d *decoder) selectStoredBlocks(withCalls bool) (blocks []partialBlock) {
	var pendingParts []part
	for _, b := range d.blocks {
		switch {
		case b.kind == sdk.BlockCall && !withCalls:
		case b.kind != sdk.BlockText || strings.TrimSpace(string(b.text)) != "":
			b.metadata.Before, pendingParts = pendingParts, nil
			blocks = append(blocks, b)
		case len(b.metadata.Spans) > 0:
			pendingParts = append(pendingParts, b.metadata.splitIntoParts(string(b.text), false)...)
		}
	}
	if len(blocks) > 0 {
		blocks[len(blocks)-1].metadata.After = pendingParts
	}
	return blocks
}

func (d *decoder) resolveStopReason() (sdk.StopReason, error) {
	detail := strings.TrimSpace("the model stopped with " + d.finishReason + " " + d.finishMessage)
	switch strings.TrimPrefix(d.finishReason, "IMAGE_") {
	case "":
		return "", httpstream.NewIncompleteError("the stream ended early")
	case "MAX_TOKENS", "CONTINUATION":
		return sdk.StopLength, nil
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"PUP_LIMITED_DISABLED":
		return sdk.StopRefused, nil
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "OTHER":
		return "", httpstream.NewIncompleteError(detail)
	case "MISSING_THOUGHT_SIGNATURE", "TOO_MANY_TOOL_CALLS":
		return "", &httpstream.Failure{Cause: httpstream.Rejected, Detail: detail}
	}
	return sdk.StopDone, nil
}
