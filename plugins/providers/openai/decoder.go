package openai

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
)

// A decoder builds a reply from its events.
type decoder struct {
	out   sdk.Stream
	items []*outputItem
	usage sdk.Usage
	cost  float64
	stop  sdk.StopReason // empty until the last event
}

// DecodeEvent implements [httpstream.Decoder].
func (d *decoder) DecodeEvent(data string) (last bool, err error) {
	if data == "[DONE]" {
		return true, nil
	}
	event, err := httpstream.ParseEvent(data)
	if err != nil {
		return false, err
	}
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		d.applyDelta(event, sdk.BlockText)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.applyDelta(event, sdk.BlockThinking)
	case "response.function_call_arguments.delta":
		d.applyDelta(event, sdk.BlockCall)
	case "response.output_item.added":
		d.startItem(extractItemKey(event), event.Get("item"))
	case "response.output_item.done":
		d.completeItem(extractItemKey(event), event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return true, d.finishResponse(kind, event.Get("response"))
	default:
		if kind == "error" || event.Get("error").Type != gjson.Null {
			return false, httpstream.ParseStreamError(data)
		}
	}
	return false, nil
}

// extractItemKey identifies the item of event. It prefers output_index, because IDs can differ between
// events; llama.cpp sends no index.
func extractItemKey(event gjson.Result) string {
	if index := event.Get("output_index"); index.Type == gjson.Number {
		return index.Raw
	}
	return cmp.Or(event.Get("item_id").Str, event.Get("item.id").Str, event.Get("item.call_id").Str)
}

func (d *decoder) findItem(key string, kind sdk.BlockKind, callID string) int {
	for i, it := range slices.Backward(d.items) {
		if it.kind == kind && it.key == key {
			return i
		}
	}
	return slices.IndexFunc(d.items, func(it *outputItem) bool {
		return callID != "" && it.callID == callID && !it.final.Exists()
	})
}

func (d *decoder) startItem(key string, raw gjson.Result) int {
	it := &outputItem{key: key, kind: parseItemKind(raw), callID: raw.Get("call_id").Str, tool: raw.Get("name").Str}
	d.items = append(d.items, it)
	if it.kind == sdk.BlockCall {
		d.out.Delta(sdk.Delta{Index: len(d.items) - 1, Kind: it.kind, Tool: it.tool})
	}
	return len(d.items) - 1
}

func (d *decoder) applyDelta(event gjson.Result, kind sdk.BlockKind) {
	key := extractItemKey(event)
	i := d.findItem(key, kind, "")
	switch {
	case i >= 0:
	case kind == sdk.BlockCall:
		return // the final item contains the tool name and the arguments
	default:
		i, d.items = len(d.items), append(d.items, &outputItem{key: key, kind: kind})
	}
	if it := d.items[i]; kind == sdk.BlockThinking {
		if section := event.Get("summary_index").Int(); section > it.summaryIndex {
			it.summaryIndex = section
			d.appendText(i, "\n\n")
		}
	}
	d.appendText(i, event.Get("delta").Str)
}

func (d *decoder) appendText(i int, text string) {
	if it := d.items[i]; it.kind != "" && text != "" {
		it.streamed.WriteString(text)
		d.out.Delta(sdk.Delta{Index: i, Kind: it.kind, Tool: it.tool, Text: text})
	}
}

func (d *decoder) completeItem(key string, raw gjson.Result) {
	i := d.findItem(key, parseItemKind(raw), raw.Get("call_id").Str)
	if i < 0 {
		i = d.startItem(key, raw)
	}
	it := d.items[i]
	it.final = raw
	if it.streamed.Len() == 0 {
		d.appendText(i, it.finalText())
	}
}

func (d *decoder) finishResponse(kind string, response gjson.Result) error {
	switch status := response.Get("status").Str; {
	case response.Get("error").IsObject():
		return httpstream.ParseStreamError(`{"error":` + response.Get("error").Raw + `}`)
	case kind == "response.failed", status == "failed":
		return httpstream.NewIncompleteError("the response failed without an error message")
	case response.Get("incomplete_details.reason").Str == "content_filter":
		d.stop = sdk.StopRefused
	case kind == "response.incomplete", status == "incomplete":
		d.stop = sdk.StopLength
	default:
		d.stop = sdk.StopDone
	}
	d.mergeFinalOutput(response.Get("output").Array())

	usage := response.Get("usage")
	readCount := func(path string) int { return max(int(usage.Get(path).Int()), 0) }
	read, written := readCount("input_tokens_details.cached_tokens"), readCount("input_tokens_details.cache_write_tokens")
	d.usage = sdk.Usage{
		Input: max(readCount("input_tokens")-read-written, 0), Output: readCount("output_tokens"), CacheRead: read,
		CacheWrite: written,
	}
	const maxCost = 1e6 // an infinite cost could not be stored
	if cost := usage.Get("cost").Num; cost > 0 && cost < maxCost {
		d.cost = cost
	}
	return nil
}

// mergeFinalOutput completes the items from output, the list in the last event. Azure may send encrypted
// reasoning only there.
func (d *decoder) mergeFinalOutput(output []gjson.Result) {
	if len(d.items) == 0 {
		for _, raw := range output {
			d.completeItem(raw.Raw, raw)
		}
		return
	}
	for i, raw := range output[:min(len(output), len(d.items))] {
		it := d.items[i]
		hasLateEncryptedContent := it.final.Get("encrypted_content").Str == "" && raw.Get("encrypted_content").Str != ""
		if it.kind == parseItemKind(raw) && it.callID == raw.Get("call_id").Str &&
			(!it.final.Exists() || hasLateEncryptedContent) {
			it.final = raw
		}
	}
}

// BuildReply implements [httpstream.Decoder].
func (d *decoder) BuildReply() (sdk.Reply, error) {
	if d.stop == "" {
		return sdk.Reply{}, httpstream.NewIncompleteError("the stream ended early")
	}
	reply := sdk.Reply{Stop: d.stop, Usage: d.usage, Cost: d.cost}
	if slices.ContainsFunc(d.items, (*outputItem).isRefusal) {
		reply.Stop = sdk.StopRefused
	}
	for i, it := range d.items {
		b, isComplete := it.toContentBlock()
		switch {
		case it.kind != sdk.BlockCall:
			if it.kind != "" && b.Text != "" || it.kind == sdk.BlockThinking && b.Native != nil {
				reply.Blocks = append(reply.Blocks, b)
			}
		case reply.Stop != sdk.StopDone && (!isComplete || i == len(d.items)-1):
			// Drop the last call of a truncated reply, even if its input is valid JSON.
		case !isComplete:
			return sdk.Reply{}, httpstream.NewIncompleteError("a tool call is incomplete")
		default:
			reply.Blocks = append(reply.Blocks, b)
		}
	}
	return reply, nil
}
