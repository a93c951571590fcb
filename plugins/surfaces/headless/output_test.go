package headless

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWriteJSONMatchesEncoderWithoutHTMLEscaping(t *testing.T) {
	text := "<a> & \u2028 \xff \x1b"
	for _, value := range []any{
		outputLine{Message: &message{Content: []contentBlock{
			{Text: &text, IsError: new(false)}, {Input: json.RawMessage(`{ "b": "<\u003e", "b": 1.0 }`)},
		}}},
		resultMessage{Result: new(""), TotalCostUSD: 1e-7, ModelUsage: map[string]*modelUsage{"b": {}, "a": {}}},
	} {
		var expected, actual strings.Builder
		encoder := json.NewEncoder(&expected)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			t.Fatal(err)
		}
		if err := writeJSON(&actual, value); err != nil || actual.String() != expected.String() {
			t.Errorf("writeJSON wrote %q with error %v, expected %q", actual.String(), err, expected.String())
		}
	}
}
