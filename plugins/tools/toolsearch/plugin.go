// Package toolsearch lets the model search for tools when there are too many to send every definition.
package toolsearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
)

const (
	searchName = "ToolSearch"
	callName   = "ToolCall"
)

// Plugin provides ToolSearch and ToolCall, which give access to deferred tools.
type Plugin struct{}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.toolsearch", Version: "0.1.0", SDK: "^0.1", Summary: "Let the model search for deferred tools",
		Provides: []string{"tool:" + searchName, "tool:" + callName},
	}
}

type searchInput struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results"`
}

// Register implements [sdk.Plugin].
func (*Plugin) Register(r *sdk.Registrar) error {
	search := sdk.TypedTool[searchInput]{
		Spec: sdk.ToolSpec{
			Name:        searchName,
			Description: searchDescription,
			Schema: json.RawMessage(`{"type": "object", "properties": {
			"query": {"type": "string", "description": "Keywords, where +word must be in the name; or select:NAME,NAME"},
			"max_results": {"type": "integer", "description": "For keywords (default 5)"}}, "required": ["query"]}`),
		},
		Inspect: func(_ sdk.Call, in searchInput) (sdk.Inspection, error) {
			return sdk.Inspection{
				Title:  in.Query,
				Kind:   sdk.ToolKindSearch,
				Traits: sdk.Traits{Trusted: true, ReadOnly: true, Concurrent: true, Interruptible: true},
			}, nil
		},
		Call: func(_ context.Context, call sdk.Call, in searchInput) (sdk.ToolResult, error) {
			return formatDefinitions(findTools(call.Deferred, in))
		},
	}.Tool()
	search.Finder = &sdk.ToolFinder{Describe: describeTools}
	r.Tool(search)
	r.Tool(sdk.Tool{
		// Some providers generate only objects with declared properties, so input also accepts a JSON string.
		Spec: sdk.ToolSpec{
			Name:        callName,
			Description: "Calls a tool whose definition " + searchName + " has given you.",
			Schema: json.RawMessage(`{"type": "object", "properties": {
			"name": {"type": "string", "description": "The tool's exact name"},
			"input": {"description": "The tool's input: an object, or the same as JSON in a string", "anyOf": [{"type": "object", "additionalProperties": true}, {"type": "string"}]}},
			"required": ["name"]}`),
		},
		Finder: &sdk.ToolFinder{Forward: parseForwardedCall},
		Call: func(context.Context, sdk.Call) (sdk.ToolResult, error) {
			return sdk.ToolResult{}, errors.New(callName + " cannot call itself: name a tool that " + searchName + " found")
		},
	})
	return nil
}

func parseForwardedCall(raw json.RawMessage) (string, json.RawMessage, error) {
	var in struct {
		Name             string
		Input, Arguments json.RawMessage
	}
	if err := json.Unmarshal(raw, &in); err != nil || in.Name == "" {
		return callName, raw, errors.New(callName + ` takes {"name": "the tool", "input": {…}}`)
	}
	if in.Input == nil {
		in.Input = in.Arguments
	}
	text := string(in.Input)
	if text == "null" {
		text = ""
	}
	_ = json.Unmarshal(in.Input, &text) // text is unchanged unless in.Input is a JSON string
	input, isObject := jsonutil.ParseCallInput(text)
	if !isObject {
		return callName, raw, fmt.Errorf("the input for %s must be a JSON object", in.Name)
	}
	return strings.TrimSpace(in.Name), input, nil
}
