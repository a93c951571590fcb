package anthropic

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

// A decoder builds a reply from its events. It uses gjson, which extracts fields without allocating.
type decoder struct {
	out        sdk.Stream
	blocks     []*partialBlock
	usage      sdk.Usage
	stopReason string
	ended      bool
}

// A partialBlock accumulates one streamed content block.
type partialBlock struct {
	index        int64         // the index in the server's events
	kind         sdk.BlockKind // empty for an unsupported block type
	text         strings.Builder
	metadata     nativeMetadata
	callID, tool string
	startInput   string // the input in the start event, used only if no deltas follow
	closed       bool
}

// DecodeEvent implements [httpstream.Decoder].
func (d *decoder) DecodeEvent(data string) (last bool, err error) {
	event, err := httpstream.ParseEvent(data)
	if err != nil {
		return false, err
	}
	switch kind := event.Get("type").Str; kind {
	case "content_block_delta":
		return false, d.applyDelta(event.Get("index").Int(), event.Get("delta"))
	case "content_block_start":
		d.startBlock(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_stop":
		if i := d.findBlock(event.Get("index").Int()); i >= 0 {
			d.blocks[i].closed = true
		}
	case "message_start":
		d.updateUsage(event.Get("message.usage"))
	case "message_delta":
		d.stopReason = cmp.Or(event.Get("delta.stop_reason").Str, d.stopReason)
		d.updateUsage(event.Get("usage"))
	case "message_stop":
		d.ended = true
	default:
		if kind == "error" || event.Get("error").Type != gjson.Null {
			return false, httpstream.ParseStreamError(data)
		}
	}
	return d.ended, nil
}

func (d *decoder) startBlock(index int64, content gjson.Result) {
	b := &partialBlock{index: index}
	d.blocks = append(d.blocks, b)
	var text string
	switch content.Get("type").Str {
	case "text":
		b.kind, text = sdk.BlockText, content.Get("text").Str
	case "thinking":
		b.kind, text = sdk.BlockThinking, content.Get("thinking").Str
		b.metadata.Signature = content.Get("signature").Str
	case "redacted_thinking":
		b.kind, b.metadata.Redacted = sdk.BlockThinking, content.Get("data").Str
	case "tool_use":
		b.kind, b.tool, b.startInput = sdk.BlockCall, content.Get("name").Str, content.Get("input").Raw
		b.callID = content.Get("id").Str
		if b.callID == "" {
			b.callID = "toolu_" + rand.Text()
		}
		d.out.Delta(sdk.Delta{Index: len(d.blocks) - 1, Kind: b.kind, Tool: b.tool})
	}
	d.appendText(len(d.blocks)-1, b.kind, text)
}

func (d *decoder) applyDelta(index int64, delta gjson.Result) error {
	i := d.findBlock(index)
	if i < 0 {
		return httpstream.NewIncompleteError("received a delta for a block without a start event")
	}
	switch delta.Get("type").Str {
	case "text_delta":
		d.appendText(i, sdk.BlockText, delta.Get("text").Str)
	case "thinking_delta":
		d.appendText(i, sdk.BlockThinking, delta.Get("thinking").Str)
	case "input_json_delta":
		d.appendText(i, sdk.BlockCall, delta.Get("partial_json").Str)
	case "signature_delta":
		d.blocks[i].metadata.Signature += delta.Get("signature").Str
	}
	return nil
}

func (d *decoder) appendText(i int, kind sdk.BlockKind, text string) {
	if b := d.blocks[i]; b.kind == kind && text != "" {
		b.text.WriteString(text)
		d.out.Delta(sdk.Delta{Index: i, Kind: kind, Tool: b.tool, Text: text})
	}
}

func (d *decoder) findBlock(index int64) int {
	for i, b := range slices.Backward(d.blocks) {
		if b.index == index {
			return i
		}
	}
	return -1
}

// updateUsage applies the cumulative token counts in usage, which may contain only some of them.
func (d *decoder) updateUsage(usage gjson.Result) {
	httpstream.UpdateTotal(&d.usage.Input, usage.Get("input_tokens"))
	httpstream.UpdateTotal(&d.usage.Output, usage.Get("output_tokens"))
	httpstream.UpdateTotal(&d.usage.CacheRead, usage.Get("cache_read_input_tokens"))
	httpstream.UpdateTotal(&d.usage.CacheWrite, usage.Get("cache_creation_input_tokens"))
}

// BuildReply implements [httpstream.Decoder].
func (d *decoder) BuildReply() (sdk.Reply, error) {
	if !d.ended {
		return sdk.Reply{}, httpstream.NewIncompleteError("the stream ended early")
	}
	reply := sdk.Reply{Stop: sdk.StopDone, Usage: d.usage}
	switch d.stopReason {
	case "max_tokens", "model_context_window_exceeded":
		reply.Stop = sdk.StopLength
	case "refusal":
		reply.Stop = sdk.StopRefused
	case "pause_turn":
		reply.Stop = sdk.StopPaused
	case "schema_enforcement_failed":
		return sdk.Reply{}, httpstream.NewIncompleteError("the model produced input that violates a tool's schema")
	}
	isTruncated := reply.Stop == sdk.StopLength || reply.Stop == sdk.StopRefused

	for i, b := range d.blocks {
		finished, isComplete := b.toContentBlock()
		switch {
		case b.kind != sdk.BlockCall:
			if b.kind != "" && (finished.Text != "" || b.metadata != nativeMetadata{}) {
				reply.Blocks = append(reply.Blocks, finished)
			}
		case isTruncated && (!isComplete || i == len(d.blocks)-1):
			// Drop the last call of a truncated reply, even if its input is valid JSON.
		case !isComplete:
			return sdk.Reply{}, httpstream.NewIncompleteError("a tool call is incomplete")
		default:
			reply.Blocks = append(reply.Blocks, finished)
		}
	}
	return reply, nil
}

// toContentBlock converts b and reports whether it is complete. Some servers omit content_block_stop, so a
// signature or a complete input also marks b as complete.
func (b *partialBlock) toContentBlock() (finished sdk.ContentBlock, isComplete bool) {
	text := b.text.String()
	if b.kind == sdk.BlockCall {
		input, isObject := jsonutil.ParseCallInput(cmp.Or(text, b.startInput))
		isComplete = b.tool != "" && (b.closed || isObject && text != "")
		return sdk.ContentBlock{Kind: b.kind, CallID: b.callID, Tool: b.tool, Input: input}, isComplete
	}
	finished = sdk.ContentBlock{Kind: b.kind, Text: text}
	isComplete = b.closed || b.metadata != nativeMetadata{}
	if b.kind == sdk.BlockThinking && isComplete {
		finished.Native, _ = json.Marshal(b.metadata) // strings always encode
	}
	return finished, isComplete
}
