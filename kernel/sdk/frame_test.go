package sdk

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
)

// Journals and clients depend on the encoding in testdata/frames.jsonl. Add lines to it, and change none.
func TestFrameEncodingMatchesGoldenFile(t *testing.T) {
	golden, err := os.ReadFile("testdata/frames.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var union Frame
	for line := range strings.Lines(string(golden)) {
		var f Frame
		for _, target := range []*Frame{&f, &union} {
			if err := json.Unmarshal([]byte(line), target); err != nil {
				t.Fatal(err)
			}
		}
		if actual := encodeJSON(f) + "\n"; actual != line {
			t.Errorf("encoded %sexpected %s", actual, line)
		}
	}
	for field, value := range reflect.ValueOf(union).Fields() {
		if value.IsZero() && field.Tag.Get("json") != "-" {
			t.Errorf("the golden file has no frame with %s", field.Name)
		}
	}
}
