package anthropic

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

func formatEvent(kind, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%q%s}  \n\n", kind, kind, fields)
}

func startEvent(index int, content string) string {
	return formatEvent("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, content))
}

func deltaEvent(index int, kind, field, text string) string {
	return formatEvent("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":%q,%q:%q}`, index, kind, field, text))
}

func stopEvent(index int) string {
	return formatEvent("content_block_stop", fmt.Sprintf(`,"index":%d`, index))
}

func textEvents(index int, text string) string {
	return startEvent(index, `{"type":"text","text":""}`) + deltaEvent(index, "text_delta", "text", text) + stopEvent(index)
}

func thinkingEvents(index int, text string) string {
	return startEvent(index, `{"type":"thinking","thinking":""}`) + deltaEvent(index, "thinking_delta", "thinking", text)
}

func callEvents(index int, input string) string {
	return startEvent(index, fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":"Read","input":{}}`, index)) +
		deltaEvent(index, "input_json_delta", "partial_json", input)
}

func messageStream(stopReason string, blocks ...string) string {
	usage := `{"input_tokens":3,"cache_read_input_tokens":900,"cache_creation_input_tokens":40,"output_tokens":1}`
	return formatEvent("message_start", `,"message":{"usage":`+usage+`}`) + strings.Join(blocks, formatEvent("ping", "")) +
		formatEvent(
			"message_delta", `,"delta":{"stop_reason":"`+stopReason+`"},"usage":{"input_tokens":null,"output_tokens":25}`,
		) +
		formatEvent("message_stop", "")
}

func decodeStream(stream string, out sdk.Stream) (sdk.Reply, error) {
	return httpstream.Decode(strings.NewReader(stream), &decoder{out: out})
}

func allBlockKindsStream() string {
	return messageStream("tool_use",
		thinkingEvents(0, "Hm.")+deltaEvent(0, "signature_delta", "signature", "c2ln+/=")+stopEvent(0),
		startEvent(1, `{"type":"redacted_thinking","data":"b3BhcXVl"}`)+stopEvent(1),
		thinkingEvents(2, "")+deltaEvent(2, "signature_delta", "signature", "cXVpZXQ=")+stopEvent(2),
		textEvents(3, "A \"é\"\n"),
		callEvents(4, `{"path": `)+deltaEvent(4, "input_json_delta", "partial_json", `"<a>"}`)+stopEvent(4),
		startEvent(5, `{"type":"unknown_value"}`)+deltaEvent(
			5, "text_delta", "text", "unseen",
		)+stopEvent(5)+formatEvent("news", ""),
	)
}

func TestDecoderEmitsDeltasAndUsage(t *testing.T) {
	var recorder providertest.Recorder
	reply, err := decodeStream(allBlockKindsStream(), &recorder)
	if expected := (sdk.Usage{Input: 3, Output: 25, CacheRead: 900, CacheWrite: 40}); err != nil || reply.Usage != expected {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
	expected := []sdk.Delta{
		{Index: 0, Kind: sdk.BlockThinking, Text: "Hm."},
		{Index: 3, Kind: sdk.BlockText, Text: "A \"é\"\n"},
		{Index: 4, Kind: sdk.BlockCall, Tool: "Read"},
		{Index: 4, Kind: sdk.BlockCall, Tool: "Read", Text: `{"path": `},
		{Index: 4, Kind: sdk.BlockCall, Tool: "Read", Text: `"<a>"}`},
	}
	if !reflect.DeepEqual(recorder.Deltas, expected) {
		t.Errorf("deltas are %+v", recorder.Deltas)
	}
}

func TestDecoderMapsStopReasons(t *testing.T) {
	for name, test := range map[string]struct {
		stream string
		stop   sdk.StopReason
		blocks string
	}{
		"unknown reason": {messageStream("unknown_value", textEvents(0, "hi")), sdk.StopDone, "hi"},
		"paused":         {messageStream("pause_turn", textEvents(0, "hi")), sdk.StopPaused, "hi"},
		"window full":    {messageStream("model_context_window_exceeded", textEvents(0, "hi")), sdk.StopLength, "hi"},
		"refused":        {messageStream("refusal", callEvents(0, "{}")+stopEvent(0)), sdk.StopRefused, ""},
		"no input":       {messageStream("tool_use", callEvents(0, "")+stopEvent(0)), sdk.StopDone, "{}"},
		"input at start": {
			messageStream("tool_use", startEvent(0, `{"type":"tool_use","name":"Read","input":{"a":1}}`)+stopEvent(0)),
			sdk.StopDone, `{"a":1}`,
		},
		"never closed": {messageStream("tool_use", callEvents(0, `{"a":1}`)), sdk.StopDone, `{"a":1}`},
		"invalid input": {
			messageStream("tool_use", callEvents(0, `{a`)+stopEvent(0), callEvents(1, `null`)+stopEvent(1)),
			sdk.StopDone, `"{a""null"`,
		},
		"second call truncated": {
			messageStream("max_tokens", callEvents(0, `{"a":1}`)+stopEvent(0), callEvents(1, `{"b":`)), sdk.StopLength,
			`{"a":1}`,
		},
		"truncated but closed": {messageStream("max_tokens", callEvents(0, "")+stopEvent(0)), sdk.StopLength, ""},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := decodeStream(test.stream, providertest.Discard{})
			var blocks strings.Builder
			for _, b := range reply.Blocks {
				blocks.WriteString(b.Text + string(b.Input))
			}
			if err != nil || reply.Stop != test.stop || blocks.String() != test.blocks {
				t.Errorf("got %s, %s, %v", reply.Stop, &blocks, err)
			}
		})
	}
}

func TestDecoderReadsLargeEvent(t *testing.T) {
	text := strings.Repeat("word ", 100_000)
	if actual := mustDecode(t, messageStream("end_turn", textEvents(0, text))); actual.Text() != text {
		t.Errorf("got %d of %d bytes", len(actual.Text()), len(text))
	}
}

func TestDecoderClassifiesInvalidStreams(t *testing.T) {
	for stream, cause := range map[string]httpstream.Cause{
		strings.TrimSuffix(allBlockKindsStream(), formatEvent("message_stop", "")):       httpstream.IncompleteReply,
		messageStream("schema_enforcement_failed"):                                       httpstream.IncompleteReply,
		messageStream("tool_use", callEvents(0, `{"a":`)):                                httpstream.IncompleteReply,
		messageStream("end_turn", deltaEvent(0, "text_delta", "text", "x")):              httpstream.IncompleteReply,
		messageStream("end_turn", "data: {\"type\":\n\n"):                                httpstream.IncompleteReply,
		messageStream("end_turn", `data: {"error":{"code":503}}`+"\n\n"):                 httpstream.Overloaded,
		messageStream("end_turn", formatEvent("error", `,"error":{"type":"api_error"}`)): httpstream.ServerError,
		messageStream("end_turn", "data: "+strings.Repeat("[", 16<<20)+"\n\n"):           httpstream.IncompleteReply,
	} {
		_, err := decodeStream(stream, providertest.Discard{})
		if failure, ok := errors.AsType[*httpstream.Failure](err); !ok || failure.Cause != cause {
			t.Errorf("got %v, expected %q, from\n%.900s", err, cause, stream)
		}
	}
}

func FuzzStoredReplyEncodesToValidRequest(f *testing.F) {
	f.Add(allBlockKindsStream())
	f.Add(messageStream("tool_use", callEvents(0, `[1]`)+stopEvent(0)))
	f.Add(messageStream("max_tokens", textEvents(0, "a"), thinkingEvents(1, "b"), callEvents(2, `{"c`)))
	f.Fuzz(func(t *testing.T, stream string) {
		reply, err := decodeStream(stream, providertest.Discard{})
		if err != nil {
			return
		}
		for _, m := range parseRequest(t, mustEncode(t, defaultModel, buildRequestAfter(t, reply))).Messages {
			if len(m.Content) == 0 || strings.HasSuffix(m.Content[len(m.Content)-1].Type, "thinking") {
				t.Errorf("a message is empty or ends in thinking: %+v", m)
			}
			for _, b := range m.Content {
				var fields map[string]json.RawMessage
				if b.Type == "tool_use" &&
					(b.ID == "" || b.Name == "" || json.Unmarshal(b.Input, &fields) != nil || fields == nil) {
					t.Errorf("a call would be rejected: %+v", b)
				}
			}
		}
	})
}

// BenchmarkDelta measures one small text delta, from its bytes to the Stream.
func BenchmarkDelta(b *testing.B) {
	stream := messageStream("end_turn",
		textEvents(0, "")+strings.Repeat(deltaEvent(0, "text_delta", "text", "sixteen letters "), b.N))
	b.ReportAllocs()
	b.ResetTimer()
	if reply, err := decodeStream(stream, providertest.Discard{}); err != nil || len(reply.Text()) != 16*b.N {
		b.Fatal(err)
	}
}
