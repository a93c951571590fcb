package journalfmt

import (
	"encoding/json"
	"testing"
	"time"

	"weft/kernel/sdk"
)

func TestEncodingMatchesGoldenBytes(t *testing.T) {
	created := time.Date(2027, 1, 12, 9, 0, 0, 5e6, time.UTC)
	data, err := EncodeProjectHeader(sdk.Header{ID: "a", Root: "/<a&b>", Kind: sdk.KindUser, Created: created}, "key")
	if err != nil {
		t.Fatal(err)
	}
	data, err = AppendFrames(data, []sdk.Frame{
		{Seq: 1, At: created, Title: &sdk.Title{Text: "<&> 日本語 \u2028 \x1b \t \xff"}},
		{Seq: 2, CallStart: &sdk.CallStart{CallID: "c", Input: json.RawMessage(`{ "b": "\u0041<", "a": 1.50, "a": 2 }`)}},
		{Seq: 3, Unknown: new(json.RawMessage(`{"seq":3, "future": {}}`))},
	})
	const expected = `{"version":1,"id":"a","root":"/<a&b>","kind":"person","created":"2027-01-12T09:00:00.005Z","project":"key"}
{"seq":1,"at":"2027-01-12T09:00:00.005Z","title":{"text":"<&> 日本語 \u2028 \u001b \t ` + "\ufffd" + `"}}
{"seq":2,"call_start":{"call_id":"c","input":{"b":"\u0041<","a":1.50,"a":2}}}
{"seq":3, "future": {}}
`
	if err != nil || string(data) != expected {
		t.Errorf("error: %v\nactual:\n%s\nexpected:\n%s", err, data, expected)
	}
}
