package files

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/plugins/tools/internal/charset"
)

func (b fixture) patchJSON(body string) string {
	return b.encodeJSON(patchInput{beginPatch + "\n" + body + "\n" + endPatch + "\n"})
}

func (b fixture) callPatch(body string) sdk.ToolResult {
	return b.Call("apply_patch", b.patchJSON(body))
}

func TestPatchAppliesChunks(t *testing.T) {
	for name, c := range map[string]struct{ before, chunks, after string }{
		"first match":      {"x\nx\n", "-x\n+y", "y\nx\n"},
		"anchor":           {"a\nx\nb\nx\n", "@@ b\n-x\n+y", "a\nx\nb\ny\n"},
		"repeated anchor":  {"a\nx\n", "@@ a\n a\n-x\n+y", "a\ny\n"},
		"forward only":     {"x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n2\n"},
		"end of file":      {"x\nx\n", "-x\n+y\n" + endOfFile, "x\ny\n"},
		"exact wins":       {" x\nx\n", "-x\n+y", " x\ny\n"},
		"context is kept":  {"\t“a” – b \nx\n", " \"a\" - b\n-x\n+y", "\t“a” – b \ny\n"},
		"final blank line": {"x\n", "-x\n+y\n", "y\n"},
		"blank separator":  {"x\nb\nx\n\nc\n", "-x\n+y\n", "y\nb\nx\n\nc\n"},
		"append":           {"a\n", "@@\n+b", "a\nb\n"},
		"no final newline": {"a\nx", "-x\n+y\n@@\n+z", "a\ny\nz"},
		"CRLF and a BOM":   {charset.BOM + "a\r\nx\r\n", " a\n-x\n+y\n+z", charset.BOM + "a\r\ny\r\nz\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			b.createReadFile("f", c.before)
			assertSuccess(t, b.callPatch("*** Update File: f\n"+c.chunks), "M f")
			b.assertContent("f", c.after)
		})
	}
}

func TestPatchRejectsChunkWithoutContext(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "def a():\ndef b():\n")
	if result := b.callPatch("*** Update File: f\n@@ def a():\n+    new"); !result.IsError {
		t.Errorf("result = %q, expected an error", result.Text)
	}
	b.assertContent("f", "def a():\ndef b():\n")
}

func TestPatchAddsMovesAndDeletes(t *testing.T) {
	b := newFixture(t)
	old, deleted := b.createReadFile("old", "x\n"), b.createReadFile("gone", "x\n")
	requireNoError(t, os.Chmod(old, 0o700))
	const body = "*** Add File: d/new\n+n\n*** Update File: old\n*** Move to: e/moved\n-x\n+y\n*** Delete File: gone"
	tool, call := b.Prepare("apply_patch", b.patchJSON(body))
	actual, err := tool.Inspect(call)
	moved := b.Workspace.Abs("e/moved")
	if err != nil || actual.RuleAlias != "Edit" ||
		!slices.Equal(actual.Subjects.Writes, []string{b.Workspace.Abs("d/new"), old, moved, deleted}) {
		t.Errorf("inspected as %+v, %v", actual, err)
	}
	if tool.SupportsModel(sdk.Model{}) || !tool.SupportsModel(sdk.Model{Patches: true}) {
		t.Error("SupportsModel does not follow Model.Patches")
	}
	assertSuccess(t, b.callPatch(body), "Success. Updated the following files:\nA d/new\nM e/moved\nD gone")
	b.assertContent("d/new", "n\n")
	assertSuccess(t, b.callEdit("e/moved", "y", "z"))
	if info, err := os.Stat(moved); err != nil || info.Mode() != 0o700 {
		t.Errorf("the moved file is %v, %v", info, err)
	}
	for _, path := range []string{old, deleted} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is still there", path)
		}
	}
}

func TestPatchChecksEveryFileFirst(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("first", "x\n")
	requireNoError(t, os.Symlink(b.createReadFile("known", "x\n"), b.Workspace.Abs("link")))
	b.createReadFile("stale", "x\n")
	b.WriteFile("stale", "x\nx\n")
	b.WriteFile("unread", "x\n")
	for rest, expected := range map[string]string{
		"*** Update File: known\n-q":                  "lacks the lines",
		"*** Update File: unread\n-x":                 "have not read",
		"*** Add File: unread\n+y":                    "have not read",
		"*** Delete File: unread":                     "have not read",
		"*** Delete File: stale":                      "has changed",
		"*** Update File: stale\n-x":                  "has changed",
		"*** Delete File: link":                       "symbolic link",
		"*** Delete File: ./first":                    "twice",
		"*** Add File: d\n+y\n*** Add File: d/e\n+y":  "twice",
		"*** Update File: known\n*** Move to: unread": "exists already",
		"*** Update File: known":                      "empty chunk",
		"stray":                                       "line 5",
	} {
		assertFailure(t, b.callPatch("*** Update File: first\n-x\n+y\n"+rest), expected)
		b.assertContent("first", "x\n")
	}
}

func TestFailedPatchRollsBackEarlierFiles(t *testing.T) {
	b := newFixture(t)
	originals := map[string]os.FileInfo{}
	for _, name := range []string{"deleted", "linked", "moved", "updated"} {
		info, err := os.Stat(b.createReadFile(name, "x\n"))
		requireNoError(t, err)
		originals[name] = info
	}
	requireNoError(t, os.Link(b.Workspace.Abs("linked"), b.Workspace.Abs("alias")))
	assertEntries := func(expected string) {
		t.Helper()
		entries, err := os.ReadDir(b.Workspace.Root)
		requireNoError(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if strings.Join(names, " ") != expected {
			t.Errorf("the directory contains %v, expected %s", names, expected)
		}
	}
	const validSteps = "*** Update File: updated\n-x\n+y\n*** Update File: linked\n-x\n+y\n*** Delete File: deleted\n" +
		"*** Add File: a/b/added\n+y\n*** Update File: moved\n*** Move to: c/moved\n-x\n+y"

	// A file size limit simulates a disk that fills up during the last write.
	var limit unix.Rlimit
	requireNoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	requireNoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { requireNoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()
	assertFailure(t, b.callPatch(validSteps+strings.Repeat("y", 2<<20)), "the patch was rolled back", "too large")

	assertEntries("alias deleted linked moved updated")
	for name, original := range originals {
		b.assertContent(name, "x\n")
		if info, err := os.Stat(b.Workspace.Abs(name)); err != nil || !os.SameFile(info, original) {
			t.Errorf("%s does not have its original inode: %v", name, err)
		}
	}
	assertSuccess(t, b.callPatch(validSteps)) // the read states are unchanged
	assertEntries("a alias c linked updated")
}

func TestPatchFailsIfFileChangesAfterPreview(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "x\n")
	tool, call := b.Prepare("apply_patch", b.patchJSON("*** Update File: f\n-x\n+y"))
	if displayed, err := tool.Preview(t.Context(), call); err != nil || !strings.Contains(displayed.PlainText(), "+y") {
		t.Fatalf("previewed as %q, %v", displayed.PlainText(), err)
	}
	b.WriteFile("f", "x\nmore\n")
	if _, err := tool.Call(t.Context(), call); err == nil {
		t.Error("a file that changed after the preview was written")
	}
	b.assertContent("f", "x\nmore\n")
}

func FuzzPatch(f *testing.F) {
	f.Add("a\r\nx\r\nb", "@@ a\n-x\n+y\n b\n"+endOfFile+"\n@@\n+z")
	f.Add("x\n\n", "*** Move to: g\n x\n\n*** Add File: h\n+1\n*** Delete File: i")
	f.Fuzz(func(t *testing.T, text, body string) {
		ops, err := parsePatch(beginPatch + "\n*** Update File: f\n" + body + "\n" + endPatch)
		if err != nil {
			return
		}
		edits, err := computeChunkEdits(
			sdk.Call{MayRead: func(string) bool { return true }},
			targetFile{text: text},
			ops[0].chunks,
		)
		if err != nil {
			return
		}
		if _, err := udiff.Apply(text, edits); err != nil {
			t.Errorf("the edits %v do not fit: %v", edits, err)
		}
	})
}
