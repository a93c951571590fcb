package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
)

func translateSchema(schema string) (string, error) {
	var decoded any
	if err := json.Unmarshal([]byte(schema), &decoded); err != nil {
		return "", err
	}
	encoded, err := toPortableSchema(decoded)
	return string(encoded), err
}

const treeSchema = `{"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"type": "object", "required": ["name"], "properties": {
	"name": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#/$defs/a~1b"}}}}}}`

func TestRecursiveSchemaAcceptsNestedInput(t *testing.T) {
	schema, err := translateSchema(treeSchema)
	requireNoError(t, err)
	assertContains(t, schema, "!$ref", "!$defs")
	validate, err := sdk.ToolSpec{Schema: []byte(schema)}.Validator()
	requireNoError(t, err)
	requireNoError(t, validate([]byte(`{"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]}`)))
	assertError(t, validate([]byte(`{"name": 1}`)), "name")
}

func TestSchemasAreMadePortable(t *testing.T) {
	for schema, expected := range map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"$schema": "x", "properties": {"$ref": {"type": "array", "default": {"$ref": 1}, "required": true}}}`:    `{"properties":{"$ref":{"default":{"$ref":1},"items":{},"type":"array"}},"type":"object"}`,
		`{"oneOf": [{"properties": {"a": {"const": 1}}, "required": ["a"]}, {"properties": {"a": {"const": 2}}}]}`: `{"properties":{"a":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		`{"allOf": [{"required": ["a"]}, {"required": ["a", "b"]}]}`:                                               `{"properties":{},"required":["a","b"],"type":"object"}`,
	} {
		actual, err := translateSchema(schema)
		requireNoError(t, err)
		assertEqual(t, []string{actual}, expected)
	}
}

func TestUntranslatableSchemaOmitsOnlyItsTool(t *testing.T) {
	var defs []string
	for i := range 40 {
		defs = append(defs, fmt.Sprintf(`"d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, (i+1)%40))
	}
	_, err := translateSchema(`{"$ref": "#/$defs/d0", "$defs": {` + strings.Join(defs, ",") + `}}`)
	assertError(t, err, "too large")

	server := newPingServer()
	server.AddTool(
		&mcp.Tool{Name: "odd", InputSchema: object{"type": "object", "properties": object{"a": object{"$ref": "other.json"}}}},
		nil,
	)
	h := connectToServer(t, server)
	assertEqual(t, h.listToolNames(), "mcp__s__ping")
	assertEqual(
		t,
		h.notificationTexts(),
		`MCP server s: skipped tool "odd": input schema has the unresolved reference "other.json"`,
	)
}

func FuzzPortable(f *testing.F) {
	f.Add(treeSchema)
	f.Add(`{"allOf": [{"required": [{}, "a"], "anyOf": [true, {"$ref": "#/allOf/0"}]}], "required": [{}], "type": {}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if actual, err := translateSchema(schema); err == nil {
			requireNoError(t, sdk.ToolSpec{Name: "a", Schema: []byte(actual)}.Check())
		}
	})
}
