package files

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/atomicfile"
)

// Plugin instances share no memory, and flock treats their descriptors as it does those of separate processes.
func TestConcurrentInstancesLoseNoEdit(t *testing.T) {
	const instanceCount, editCount = 3, 15
	first := newFixture(t)
	var content strings.Builder
	for i := range instanceCount * editCount {
		fmt.Fprintf(&content, "old%d;\n", i)
	}
	first.WriteFile("f", content.String())
	var group sync.WaitGroup
	for instance := range instanceCount {
		b := fixture{sdktest.Load(t, New(), func(r *sdk.Registrar) { r.Workspace = first.Workspace }), t}
		assertSuccess(t, b.callRead("f"))
		group.Go(func() {
			for i := instance * editCount; i < (instance+1)*editCount; i++ {
				var result sdk.ToolResult
				if i%2 == 0 {
					result = b.callEdit("f", fmt.Sprintf("old%d;", i), fmt.Sprintf("new%d;", i))
				} else {
					result = b.callPatch(fmt.Sprintf("*** Update File: f\n-old%d;\n+new%[1]d;", i))
				}
				if result.IsError {
					t.Errorf("edit %d: %s", i, result.Text)
				}
			}
		})
	}
	group.Wait()
	first.assertContent("f", strings.ReplaceAll(content.String(), "old", "new"))
	entries, err := os.ReadDir(first.Workspace.Root)
	if err != nil || len(entries) != 1 {
		t.Errorf("the project contains %v (%v), expected only f", entries, err)
	}
}

func TestLockedFileIsNotWritten(t *testing.T) {
	b := newFixture(t)
	path := b.createReadFile("f", "old")
	requireNoError(t, os.Link(path, b.Workspace.Abs("link")))
	unlock, err := atomicfile.Lock(t.Context(), b.Workspace.Abs("link"), path)
	requireNoError(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tool, call := b.Prepare("Write", b.encodeJSON(writeInput{Path: "f", Content: "new"}))
	_, err = tool.Call(ctx, call)
	if err == nil || !strings.Contains(err.Error(), "locked by another process") {
		t.Errorf("got error %v", err)
	}
	b.assertContent("f", "old")
}

func TestMovedRootIsNotRecreated(t *testing.T) {
	b := newFixture(t)
	outside := b.createReadFile("~/outside", "x\n")
	requireNoError(t, os.Rename(b.Workspace.Root, b.Workspace.Root+".moved"))
	assertFailure(t, b.callWrite("src/new", "x"), "moved or deleted")
	assertFailure(t, b.callEdit("new", "", "x"), "moved or deleted")
	assertFailure(t, b.callPatch("*** Add File: src/new\n+x"), "moved or deleted")
	assertFailure(t, b.callPatch("*** Update File: "+outside+"\n*** Move to: src/new\n-x\n+y"), "moved or deleted")
	if _, err := os.Stat(b.Workspace.Root); err == nil {
		t.Error("the project root was recreated")
	}
	b.assertContent(outside, "x\n")
}

func TestRelativePathsStartAtTheCallDir(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("a", "root\n")
	source, destination := b.createReadFile("web/a", "web\n"), b.Workspace.Abs("web/b")
	for _, step := range []struct {
		tool     string
		input    any
		subjects []string
		expected string
	}{
		{"Read", readInput{Path: "a"}, []string{source}, "web"},
		{"Write", writeInput{Path: "a", Content: "one\n"}, []string{source}, source},
		{"Edit", editInput{Path: "a", Old: "one", New: "two"}, []string{source}, source},
		{"apply_patch", patchInput{"*** Begin Patch\n*** Update File: a\n*** Move to: b\n-two\n+three\n*** End Patch"}, []string{source, destination}, destination},
	} {
		tool, call := b.Prepare(step.tool, b.encodeJSON(step.input))
		call.Dir = b.Workspace.Abs("web")
		inspection, err := tool.Inspect(call)
		requireNoError(t, err)
		if inspection.Title != "web/a" ||
			!slices.Equal(slices.Concat(inspection.Subjects.Reads, inspection.Subjects.Writes), step.subjects) {
			t.Errorf("%s: actual %+v", step.tool, inspection)
		}
		result, err := tool.Call(t.Context(), call)
		requireNoError(t, err)
		assertSuccess(t, result, step.expected)
	}
	b.assertContent("a", "root\n")
	b.assertContent("web/b", "three\n")
}

func TestPathsMatchEitherUnicodeNormalForm(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("e\u0301te\u0301/re\u0301sume\u0301", "old")
	assertSuccess(t, b.callRead("été/résumé"), "old")
	assertSuccess(t, b.callWrite("été/résumé", "new"))
	assertSuccess(t, b.callWrite("été/other", "other"))
	b.assertContent("e\u0301te\u0301/re\u0301sume\u0301", "new")
	b.assertContent("e\u0301te\u0301/other", "other")
}
