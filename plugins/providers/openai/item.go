package openai

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
)

// An outputItem accumulates one streamed output item.
type outputItem struct {
	key          string
	kind         sdk.BlockKind // empty for an unsupported item type
	callID, tool string
	streamed     strings.Builder
	summaryIndex int64        // the current section of a reasoning summary
	final        gjson.Result // the complete item from the server, once received
}

func parseItemKind(raw gjson.Result) sdk.BlockKind {
	switch raw.Get("type").Str {
	case "message":
		return sdk.BlockText
	case "reasoning":
		return sdk.BlockThinking
	case "function_call":
		return sdk.BlockCall
	}
	return ""
}

// finalText returns the text of it.final.
func (it *outputItem) finalText() string {
	switch it.kind {
	case sdk.BlockCall:
		return it.final.Get("arguments").Str
	case sdk.BlockThinking:
		return cmp.Or(joinParts(it.final.Get("summary"), "\n\n"), joinParts(it.final.Get("content"), ""))
	}
	return joinParts(it.final.Get("content"), "")
}

func joinParts(parts gjson.Result, separator string) string {
	var texts []string
	for _, p := range parts.Array() {
		if text := cmp.Or(p.Get("text").Str, p.Get("refusal").Str); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, separator)
}

func (it *outputItem) isRefusal() bool { return it.final.Get(`content.#(type=="refusal")`).Exists() }

// toContentBlock converts the item and reports whether it is complete. b.Native is the server's item, if
// that can be sent in later requests.
func (it *outputItem) toContentBlock() (b sdk.ContentBlock, isComplete bool) {
	final, status := it.finalText(), it.final.Get("status").Str
	text := cmp.Or(final, it.streamed.String())
	isComplete = it.final.IsObject() && status != "incomplete"
	b.Kind = it.kind
	if isComplete && text == final {
		b.Native = json.RawMessage(strings.ToValidUTF8(it.final.Raw, "\ufffd"))
	}
	if it.kind != sdk.BlockCall {
		b.Text = text
		return b, isComplete
	}
	b.CallID, b.Tool = cmp.Or(it.final.Get("call_id").Str, it.callID), cmp.Or(it.final.Get("name").Str, it.tool)
	if b.CallID == "" {
		b.CallID = "call_" + rand.Text()
	}
	var isObject bool
	b.Input, isObject = jsonutil.ParseCallInput(text)
	if !isObject || text == "" {
		b.Native = nil // some servers parse the arguments of old calls
	}
	// Some servers omit output_item.done, so a complete input also marks a call as complete.
	return b, b.Tool != "" && (isComplete || status == "" && isObject && text != "")
}
