package httpstream

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

// ParseEvent validates and parses data. gjson.Parse alone accepts malformed JSON.
func ParseEvent(data string) (gjson.Result, error) {
	// gjson.Valid is faster than json.Valid, but deep nesting overflows its stack.
	const maxFastValidationBytes = 64 << 10
	if len(data) <= maxFastValidationBytes && gjson.Valid(data) || json.Valid([]byte(data)) {
		return gjson.Parse(data), nil
	}
	return gjson.Result{}, NewIncompleteError("an event is not valid JSON")
}

// UpdateTotal sets *total to value if value is a number, and otherwise leaves it unchanged.
func UpdateTotal(total *int, value gjson.Result) {
	if value.Type == gjson.Number {
		*total = max(int(value.Int()), 0)
	}
}

// CanonicalizeJSON returns raw in the form that it has after storage, so that a resumed session sends the
// same bytes.
func CanonicalizeJSON(raw json.RawMessage) (json.RawMessage, error) { return json.Marshal(raw) }

// CanonicalizeSchema applies [CanonicalizeJSON] to the schema of tool.
func CanonicalizeSchema(tool sdk.ToolSpec) (json.RawMessage, error) {
	schema, err := CanonicalizeJSON(tool.Schema)
	if err != nil {
		return nil, sdk.WithHint(fmt.Errorf("encode the schema of tool %s: %w", tool.Name, err),
			"add the tool to tools.disabled")
	}
	return schema, nil
}

// EncodeInputObject returns a tool call's input as a JSON object, which the APIs require. Other JSON values
// are wrapped in an "invalid_json" field.
func EncodeInputObject(input json.RawMessage) json.RawMessage {
	canonical, err := CanonicalizeJSON(input)
	switch {
	case err != nil, len(input) == 0:
		return json.RawMessage("{}")
	case canonical[0] != '{':
		return json.RawMessage(`{"invalid_json":` + string(canonical) + `}`)
	}
	return canonical
}

// SanitizeIdentifier returns name if it consists of at most maxLength letters, digits, "_" and "-". Any
// other name, such as another vendor's call ID, is replaced by a stable hash.
func SanitizeIdentifier(name string, maxLength int) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name != "" && len(name) <= maxLength && strings.Trim(name, allowed) == "" {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])[:min(maxLength, 24)]
}
