// Package jsonutil encodes JSON that is sent to a model.
package jsonutil

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"strings"
)

// Marshal is [json.Marshal] without HTML escaping, which inflates source code.
func Marshal(value any) ([]byte, error) {
	// The v1 options keep the bytes stable: sorted map keys, null for nil slices, and omitempty for zero numbers.
	encoded, err := jsonv2.Marshal(value, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	if err != nil {
		return nil, err
	}
	return encoded, nil
}

// ParseCallInput converts the argument text of a tool call to JSON. Text that is not a JSON object becomes a JSON
// string, which can be stored but matches no tool's schema, so the model gets a validation error and the tool
// does not run.
func ParseCallInput(text string) (input json.RawMessage, isObject bool) {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd"))
	if text == "" {
		return json.RawMessage("{}"), true
	}
	input = json.RawMessage(text)
	if text[0] == '{' && json.Valid(input) {
		return input, true
	}
	input, _ = json.Marshal(text) // a string always encodes
	return input, false
}
