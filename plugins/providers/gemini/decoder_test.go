package gemini

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

func partsEvent(parts string) string {
	return `data: {"candidates":[{"content":{"role":"model","parts":[` + parts + `]}}]}` + "\r\n\r\n"
}

func finishEvent(reason string) string {
	return `data: {"candidates":[{"finishReason":"` + reason + `","continuationToken":"Z28="}],"usageMetadata":` +
		`{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":5,"thoughtsTokenCount":20}}` + "\r\n\r\n"
}

const (
	thoughtPart     = `{"text":"Hm.","thought":true}`
	signedCall      = `{"functionCall":{"id":"c1","name":"Read","args":{"path":"a"}},"thoughtSignature":"c2ln"}`
	unsignedCall    = `{"functionCall":{"name":"Read","args":{}}}`
	signedEmptyText = `{"text":"","thoughtSignature":"Z2Fw"}`
)

func allPartKindsStream() string {
	return partsEvent(thoughtPart) + partsEvent(`{"text":"A "}`) + partsEvent(`{"text":"<é>"}`) +
		partsEvent(
			strings.Replace(signedCall, `"a"`, ` "<a>"`, 1)+","+unsignedCall,
		) + partsEvent(signedEmptyText) + finishEvent("STOP")
}

func decodeStream(stream string, out sdk.Stream) (sdk.Reply, error) {
	return httpstream.Decode(strings.NewReader(stream), &decoder{out: out})
}

func TestDecoderEmitsDeltasAndUsage(t *testing.T) {
	var recorder providertest.Recorder
	reply, err := decodeStream(allPartKindsStream(), &recorder)
	if expected := (sdk.Usage{Input: 40, CacheRead: 60, Output: 25}); err != nil || reply.Usage != expected {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
	expected := []sdk.Delta{
		{Index: 0, Kind: sdk.BlockThinking, Text: "Hm."},
		{Index: 1, Kind: sdk.BlockText, Text: "A "},
		{Index: 1, Kind: sdk.BlockText, Text: "<é>"},
		{Index: 2, Kind: sdk.BlockCall, Tool: "Read", Text: `{"path": "<a>"}`},
		{Index: 3, Kind: sdk.BlockCall, Tool: "Read", Text: `{}`},
	}
	if !reflect.DeepEqual(recorder.Deltas, expected) {
		t.Errorf("deltas are %+v", recorder.Deltas)
	}
}

func TestDecoderMapsFinishReasons(t *testing.T) {
	for stream, expected := range map[string]struct {
		stop   sdk.StopReason
		blocks int
	}{
		partsEvent(unsignedCall) + finishEvent("NOVELTY"):        {sdk.StopDone, 1},
		partsEvent(unsignedCall) + finishEvent("MAX_TOKENS"):     {sdk.StopLength, 0},
		partsEvent(`{"text":"a"}`) + finishEvent("IMAGE_SAFETY"): {sdk.StopRefused, 1},
		`data: {"promptFeedback":{"blockReason":"OTHER"}}`:       {sdk.StopRefused, 0},
	} {
		if reply, err := decodeStream(stream, providertest.Discard{}); err != nil || reply.Stop != expected.stop ||
			len(reply.Blocks) != expected.blocks {
			t.Errorf("got %+v, %v from %s", reply, err, stream)
		}
	}
}

func TestDecoderClassifiesInvalidStreams(t *testing.T) {
	for stream, cause := range map[string]httpstream.Cause{
		partsEvent(unsignedCall):                                            httpstream.IncompleteReply,
		`data: {"candidates":`:                                              httpstream.IncompleteReply,
		finishEvent("MALFORMED_FUNCTION_CALL"):                              httpstream.IncompleteReply,
		partsEvent(`{"functionCall":{}}`) + finishEvent("STOP"):             httpstream.IncompleteReply,
		finishEvent("MISSING_THOUGHT_SIGNATURE"):                            httpstream.Rejected,
		partsEvent(thoughtPart) + `data: {"error":{"code":429}}`:            httpstream.RateLimited,
		partsEvent(thoughtPart) + "{\n  \"error\": {\n \"code\": 503}\n}\n": httpstream.Overloaded,
	} {
		_, err := decodeStream(stream, providertest.Discard{})
		if failure, ok := errors.AsType[*httpstream.Failure](err); !ok || failure.Cause != cause {
			t.Errorf("got %v, expected %q, from %s", err, cause, stream)
		}
	}
}

func FuzzStoredReplyEncodesToValidRequest(f *testing.F) {
	f.Add(allPartKindsStream())
	f.Add(partsEvent(signedEmptyText+`,{"functionCall":{"name":"a b","args":[1]}}`) + finishEvent("STOP"))
	f.Fuzz(func(t *testing.T, stream string) {
		reply, err := decodeStream(stream, providertest.Discard{})
		if err != nil {
			return
		}
		body := mustEncode(t, defaultModel, buildRequestAfter(t, reply))
		if !json.Valid([]byte(body)) {
			t.Fatalf("not JSON: %s", body)
		}
		for _, turn := range gjson.Get(body, "contents").Array() {
			if !turn.Get("parts.0").Exists() {
				t.Errorf("a turn is empty: %s", body)
			}
			for _, p := range turn.Get("parts").Array() {
				if !p.Get("text").Exists() && !p.Get("functionCall.args").IsObject() &&
					!p.Get("functionResponse.response").IsObject() {
					t.Errorf("a part would be rejected: %s", p.Raw)
				}
			}
		}
	})
}
