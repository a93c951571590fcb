package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

const (
	reasoningItem = `{"type": "reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"a < b"}],"encrypted_content":"ciphertext"}`
	messageItem   = `{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Hi"}]}`
	callItem      = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"Read","status":"completed","arguments":"{\"a\": \"<\"}"}`

	completedEvent = `{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":4,` +
		`"input_tokens_details":{"cached_tokens":6,"cache_write_tokens":3}}}}`
	truncatedEvent = `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`
)

func formatEvents(all ...string) string { return "data: " + strings.Join(all, "\n\ndata: ") + "\n\n" }

func buildStream(end string, items ...string) (text string) {
	for i, item := range items {
		text += formatEvents(fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, i, item))
	}
	return text + formatEvents(end)
}

func mustDecode(t testing.TB, text string) sdk.Reply {
	t.Helper()
	reply, err := httpstream.Decode(strings.NewReader(text), &decoder{out: &textRecorder{}})
	requireNoError(t, err)
	return reply
}

func TestDecoderBuildsBlocksAndStopReason(t *testing.T) {
	second := strings.ReplaceAll(callItem, "c1", "c2")
	for _, c := range []struct{ stream, expected string }{
		{buildStream(completedEvent, reasoningItem, messageItem, callItem, second), "done|a < b|Hi|c1|c2"},
		{buildStream(truncatedEvent, callItem, second), "length|c1"},
		{buildStream(completedEvent, `{"type":"web_search_call"}`, messageItem), "done|Hi"},
		{buildStream(completedEvent, `{"type":"message","content":[{"type":"refusal","refusal":"No"}]}`), "refused|No"},
		{buildStream(strings.ReplaceAll(truncatedEvent, "max_output_tokens", "content_filter")), "refused"},
		{
			buildStream(`{"type":"response.completed","response":{"output":[` + messageItem + "," + callItem + `]}}`),
			"done|Hi|c1",
		},
	} {
		reply := mustDecode(t, c.stream)
		actual := string(reply.Stop)
		for _, b := range reply.Blocks {
			actual += "|" + b.Text + b.CallID
		}
		if actual != c.expected {
			t.Errorf("got %s, expected %s", actual, c.expected)
		}
	}
}

func TestDecoderMatchesDeltasWithoutIndexes(t *testing.T) {
	var recorder textRecorder
	reply, err := httpstream.Decode(strings.NewReader(formatEvents(
		`{"type":"response.output_item.added","item":{"type":"message","id":"msg_1"}}`,
		`{"type":"response.output_text.delta","item_id":"msg_1","delta":"Hi"}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c1","name":"Read"}}`,
		`{"type":"response.function_call_arguments.delta","item_id":"c1","delta":"{"}`,
		`{"type":"response.output_item.done","item":`+messageItem+`}`,
		`{"type":"response.output_item.done","item":`+callItem+`}`, completedEvent,
	)), &decoder{out: &recorder})
	usage := sdk.Usage{Input: 1, Output: 4, CacheRead: 6, CacheWrite: 3}
	if err != nil || len(reply.Blocks) != 2 || recorder.String() != "Hi{" || reply.Usage != usage {
		t.Errorf("showed %q and got %+v, %v", recorder.String(), reply, err)
	}
}

func TestDecoderReadsEncryptedContentFromLastEvent(t *testing.T) {
	reply := mustDecode(t,
		buildStream(`{"type":"response.completed","response":{"output":[`+reasoningItem+`]}}`,
			strings.ReplaceAll(reasoningItem, "ciphertext", "")))
	if actual := string(reply.Blocks[0].Native); actual != reasoningItem {
		t.Errorf("kept %s", actual)
	}
}

func TestDecoderClassifiesInvalidStreams(t *testing.T) {
	for text, expected := range map[string]httpstream.Cause{
		buildStream("[DONE]", messageItem):                                                        httpstream.IncompleteReply,
		buildStream(completedEvent, strings.ReplaceAll(callItem, "completed", "incomplete")):      httpstream.IncompleteReply,
		formatEvents(`{"type":"error","code":"context_length_exceeded","message":"Long"}`):        httpstream.ContextOverflow,
		formatEvents(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt"}}}`): httpstream.Rejected,
	} {
		_, err := httpstream.Decode(strings.NewReader(text), &decoder{out: &textRecorder{}})
		if failure, ok := errors.AsType[*httpstream.Failure](err); !ok || failure.Cause != expected {
			t.Errorf("%s gave %v, expected %s", text, err, expected)
		}
	}
}

// Every decoded reply must be storable, and must encode to the same bytes before and after storage.
func FuzzDecoder(f *testing.F) {
	f.Add(buildStream(completedEvent, reasoningItem, messageItem, callItem))
	f.Add(formatEvents(`{"type":"response.reasoning_summary_text.delta","summary_index":1,"delta":"a"}`, truncatedEvent))
	f.Fuzz(func(t *testing.T, text string) {
		reply, err := httpstream.Decode(strings.NewReader(strings.ToValidUTF8(text, "")), &decoder{out: &textRecorder{}})
		if err != nil {
			return
		}
		before, err := encoder{}.EncodeMessage(sdk.Message{Role: sdk.RoleAssistant, Blocks: reply.Blocks}, true)
		requireNoError(t, err)
		again, err := encoder{}.EncodeMessage(sdk.Message{
			Role: sdk.RoleAssistant, Blocks: providertest.RoundTripJSON(t, reply).Blocks,
		}, true)
		if err != nil || string(before) != string(again) || !json.Valid([]byte("["+string(before)+"]")) {
			t.Errorf("sent %s, and then %s, %v", before, again, err)
		}
	})
}
