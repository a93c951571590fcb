package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	// undecodableKey marks, in _meta, a text block that contains the JSON of a block that the MCP SDK cannot
	// decode.
	undecodableKey = "weft/undecodable"
	// exactSchemaKey is the key in an input schema under which its original JSON is stored as a string.
	exactSchemaKey = "weft:exact"
)

// largeNumberPattern matches digits that a float64 may round.
var largeNumberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{16}`)
})

// rewriteResponse protects a JSON-RPC response from the SDK's decoder, which rejects a whole
// result for one unknown or malformed content block, and rounds the integers in a schema.
func rewriteResponse(message []byte) []byte {
	if !json.Valid(message) {
		return message
	}
	var rewritten []byte
	offset := 0
	replace := func(value gjson.Result, replacement []byte) {
		rewritten = append(append(rewritten, message[offset:value.Index]...), replacement...)
		offset = value.Index + len(value.Raw)
	}
	result := gjson.GetBytes(message, "result")
	for _, block := range findContentBlocks(result) {
		if json.Unmarshal([]byte(`{"content":[`+block.Raw+`]}`), new(mcp.CallToolResult)) != nil {
			// Strings always encode.
			wrapper, _ := json.Marshal(&mcp.TextContent{Text: block.Raw, Meta: mcp.Meta{undecodableKey: true}})
			replace(block, wrapper)
		}
	}
	for _, tool := range result.Get("tools").ForEach {
		schema := tool.Get("inputSchema")
		if schema.Index > offset && schema.IsObject() && largeNumberPattern().MatchString(schema.Raw) &&
			!schema.Get(exactSchemaKey).Exists() {
			quoted, _ := json.Marshal(schema.Raw)
			replace(schema, fmt.Appendf(nil, `{%q:%s,%s`, exactSchemaKey, quoted, schema.Raw[1:]))
		}
	}
	if rewritten == nil {
		return message
	}
	return append(rewritten, message[offset:]...)
}

// restoreSchema returns the exact schema that [rewriteResponse] stored in schema, or else schema.
func restoreSchema(schema any) any {
	fields, _ := schema.(object)
	text, _ := fields[exactSchemaKey].(string)
	if exact, err := decodeExactJSON(text); err == nil {
		return exact
	}
	return schema
}

// findContentBlocks returns the blocks of a tools/call or prompts/get result, in order.
func findContentBlocks(result gjson.Result) (blocks []gjson.Result) {
	if content := result.Get("content"); content.IsArray() {
		for _, block := range content.ForEach {
			blocks = append(blocks, block)
		}
		return blocks
	}
	for _, promptMessage := range result.Get("messages").ForEach {
		if block := promptMessage.Get("content"); block.Exists() {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// A chunkReader is an [io.ReadCloser] over the chunks that next returns.
type chunkReader struct {
	io.Closer
	next    func() ([]byte, error)
	pending []byte
	err     error
}

func (r *chunkReader) Read(buffer []byte) (int, error) {
	for len(r.pending) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.pending, r.err = r.next()
	}
	count := copy(buffer, r.pending)
	r.pending = r.pending[count:]
	return count, nil
}

// rewriteJSONBody applies [rewriteResponse] to a body that is one message.
func rewriteJSONBody(body io.ReadCloser) io.ReadCloser {
	return &chunkReader{Closer: body, next: func() ([]byte, error) {
		message, err := io.ReadAll(body)
		return rewriteResponse(message), cmp.Or(err, io.EOF)
	}}
}

// rewriteEventStream applies [rewriteResponse] to the data of each server-sent event.
func rewriteEventStream(body io.ReadCloser) io.ReadCloser {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessageBytes)
	return &chunkReader{Closer: body, next: func() ([]byte, error) {
		var event, data []byte
		for lines.Scan() {
			line := lines.Bytes()
			value, isData := bytes.CutPrefix(line, []byte("data:"))
			switch {
			case len(line) == 0:
				return append(appendEventData(event, data), '\n'), nil
			case len(event)+len(data)+len(line) > maxMessageBytes:
				return nil, errMessageTooLarge
			case isData:
				data = append(append(data, value...), '\n')
			case line[0] != ':':
				event = append(append(event, line...), '\n')
			}
		}
		return appendEventData(event, data), cmp.Or(lines.Err(), io.EOF)
	}}
}

func appendEventData(event, data []byte) []byte {
	event = slices.Grow(event, len(data))
	for line := range bytes.Lines(rewriteResponse(data)) {
		event = append(append(event, "data:"...), line...)
	}
	return event
}
