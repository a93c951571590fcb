package toolsearch

import (
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func newToolSpec(name, description string) sdk.ToolSpec {
	return sdk.ToolSpec{Name: name, Description: description, Schema: []byte(`{"type":"object"}`)}
}

func TestSearchRanksAndSelectsTools(t *testing.T) {
	p := sdktest.Load(t, New())
	for query, expected := range map[string]string{
		"create issues":                       "mcp__git__create_issue, mcp__git__list_issues, mcp__chat__post",
		"+chat issue":                         "mcp__chat__post",
		"select:mcp__chat__post, mcp__no__no": "mcp__chat__post",
		"MCP__git__list_issues":               "mcp__git__list_issues",
		"select:post":                         "mcp__chat__post",
		"weather":                             "none found",
		"":                                    "none found",
	} {
		tool, call := p.Prepare(searchName, fmt.Sprintf(`{"query": %q}`, query))
		call.Deferred = []sdk.ToolSpec{
			newToolSpec("mcp__chat__post", "Tells of an issue"),
			newToolSpec("mcp__git__create_issue", "Opens one"),
			newToolSpec("mcp__git__list_issues", "Lists them"),
		}
		result, err := tool.Call(t.Context(), call)
		if err != nil || result.Summary != expected ||
			strings.Count(result.Text, `"schema"`) != strings.Count(expected, "mcp__") {
			t.Errorf("%q found %q, expected %q: %v\n%s", query, result.Summary, expected, err, result.Text)
		}
	}
}

func TestIndexIsBoundedAndNamesEachServer(t *testing.T) {
	var deferred []sdk.ToolSpec
	for i := range 5000 {
		deferred = append(deferred, newToolSpec(fmt.Sprint("mcp__big__tool", i), ""))
	}
	index := describeTools(append(deferred, newToolSpec("mcp__small__only", "")))
	if len(index) > 2*maxIndexBytes || !strings.Contains(index, "mcp__small__: only") ||
		!strings.Contains(index, "mcp__big__: tool0, tool1") {
		t.Error(index)
	}
}

func TestForwardedCallAcceptsObjectOrString(t *testing.T) {
	for raw, expected := range map[string]string{
		`{"name": "a", "input": {"n":1}}`:     `a {"n":1}`,
		`{"name": "a", "input": "{\"n\":1}"}`: `a {"n":1}`,
		`{"name": "a", "arguments": {"n":1}}`: `a {"n":1}`,
		`{"name": "a", "input": null}`:        `a {}`,
		`{"name": "a"}`:                       `a {}`,
		`{"name": "a", "input": [1]}`:         "must be a JSON object",
		`{"input": {}}`:                       "takes",
	} {
		name, input, err := parseForwardedCall([]byte(raw))
		actual := name + " " + string(input)
		if err != nil {
			actual = err.Error()
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%s gave %s, expected %s", raw, actual, expected)
		}
	}
}
