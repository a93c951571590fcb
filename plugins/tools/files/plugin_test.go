package files

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// A fixture is the plugin loaded in a temporary workspace.
type fixture struct {
	*sdktest.LoadedPlugin
	t testing.TB
}

func newFixture(t testing.TB) fixture { return fixture{sdktest.Load(t, New()), t} }

func (b fixture) encodeJSON(in any) string {
	data, err := json.Marshal(in)
	requireNoError(b.t, err)
	return string(data)
}

func (b fixture) callRead(path string) sdk.ToolResult {
	return b.Call("Read", b.encodeJSON(readInput{Path: path}))
}

func (b fixture) callEdit(path, before, after string) sdk.ToolResult {
	return b.Call("Edit", b.encodeJSON(editInput{Path: path, Old: before, New: after}))
}

func (b fixture) callWrite(path, content string) sdk.ToolResult {
	return b.Call("Write", b.encodeJSON(writeInput{Path: path, Content: content}))
}

// createReadFile writes a file, calls Read on it, and returns its absolute path.
func (b fixture) createReadFile(path, content string) string {
	b.t.Helper()
	path = b.WriteFile(path, content)
	assertSuccess(b.t, b.callRead(path))
	return path
}

func (b fixture) readContent(path string) string {
	b.t.Helper()
	data, err := os.ReadFile(b.Workspace.Abs(path))
	requireNoError(b.t, err)
	return string(data)
}

func (b fixture) assertContent(path, expected string) {
	b.t.Helper()
	if actual := b.readContent(path); actual != expected {
		b.t.Errorf("%s contains %.200q, expected %.200q", path, actual, expected)
	}
}

func assertSuccess(t testing.TB, r sdk.ToolResult, parts ...string) {
	t.Helper()
	assertResult(t, r, false, parts)
}

func assertFailure(t testing.TB, r sdk.ToolResult, parts ...string) {
	t.Helper()
	assertResult(t, r, true, parts)
}

func assertResult(t testing.TB, r sdk.ToolResult, isError bool, parts []string) {
	t.Helper()
	if r.IsError != isError || len(r.Text) > maxPageBytes+1000 {
		t.Fatalf("IsError = %v, with %d bytes: %.400q", r.IsError, len(r.Text), r.Text)
	}
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			t.Errorf("%q is not in %.600q", part, r.Text)
		}
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestInspectReportsPathAndTraits(t *testing.T) {
	b := newFixture(t)
	path := []string{b.Workspace.Abs("src/a.go")}
	writes := sdk.Inspection{
		Title:    "src/a.go",
		Kind:     sdk.ToolKindEdit,
		Traits:   sdk.Traits{Trusted: true},
		Subjects: sdk.Subjects{Writes: path},
	}
	reads := sdk.Inspection{
		Title: "src/a.go", Kind: sdk.ToolKindRead, Subjects: sdk.Subjects{Reads: path},
		Traits: sdk.Traits{Trusted: true, ReadOnly: true, Concurrent: true, Interruptible: true},
	}
	for name, expected := range map[string]sdk.Inspection{"Read": reads, "Edit": writes, "Write": writes} {
		tool, call := b.Prepare(
			name,
			`{"file_path": "./src/a.go", "old_string": "a", "new_string": "b", "content": "", "limit": null}`,
		)
		if actual, err := tool.Inspect(call); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: actual %+v, %v; expected %+v", name, actual, err, expected)
		}
	}
}
