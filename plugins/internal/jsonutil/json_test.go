package jsonutil

import (
	"encoding/json"
	"math"
	"testing"
)

// Requests and journals contain these bytes, so a change invalidates prompt caches.
func TestMarshalProducesStableBytes(t *testing.T) {
	type optionalFields struct {
		Count   int  `json:"count,omitempty"`
		Enabled bool `json:"enabled,omitempty"`
		Name    string
	}
	for _, test := range []struct {
		value    any
		expected string
	}{
		{nil, `null`},
		{"a<b>&c", `"a<b>&c"`},
		{"é\n\x00\u2028", `"é\n\u0000\u2028"`},
		{"a\xffb", "\"a\ufffdb\""},
		{map[string]int{"b": 1, "c": 2, "a": 3}, `{"a":3,"b":1,"c":2}`},
		{[]any{[]int(nil), map[string]int(nil), []byte("hi")}, `[null,null,"aGk="]`},
		{[]any{1e21, 0.5, json.Number("18446744073709551615")}, `[1e+21,0.5,18446744073709551615]`},
		{optionalFields{}, `{"Name":""}`},
		{json.RawMessage(`{ "b": "<\u00e9", "b": 1.0 }`), `{"b":"<\u00e9","b":1.0}`},
	} {
		actual, err := Marshal(test.value)
		if err != nil || string(actual) != test.expected {
			t.Errorf("Marshal(%#v) = %s, %v; expected %s", test.value, actual, err, test.expected)
		}
	}
}

func TestMarshalReturnsNoBytesOnError(t *testing.T) {
	actual, err := Marshal([]float64{1, math.NaN()})
	if err == nil || len(actual) != 0 {
		t.Errorf("Marshal = %s, %v; expected only an error", actual, err)
	}
}

func TestCallInputQuotesNonObjects(t *testing.T) {
	for text, expected := range map[string]string{
		" ": `{}`, ` {"a": 1} `: `{"a": 1}`, `[1]`: `"[1]"`, `{"a":`: `"{\"a\":"`, "{\"a\":\"\xff\"}": "{\"a\":\"\ufffd\"}",
	} {
		actual, isObject := ParseCallInput(text)
		if string(actual) != expected || isObject != (expected[0] == '{') {
			t.Errorf("CallInput(%q) = %s, %v; expected %s", text, actual, isObject, expected)
		}
	}
}
