package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/atomicfile"
	"weft/plugins/tools/internal/charset"
)

func TestWriteCreatesFileAndParents(t *testing.T) {
	b := newFixture(t)
	r := b.callWrite("a/b/c.txt", "one\ntwo\n")
	if r.Summary != "+2" ||
		r.Display.PlainText() != "a/b/c.txt\n@@ -1 +1 @@\n+one\n+two" {
		t.Errorf("actual %+v", r)
	}
	assertSuccess(t, b.callWrite("a/b/c.txt", "one\ntwo\n"), "already has")
	assertSuccess(t, b.callWrite("a/b/c.txt", "three"))
	b.assertContent("a/b/c.txt", "three")
	assertSuccess(t, b.callWrite("empty", ""))
	b.assertContent("empty", "")
	assertFailure(t, b.callWrite("a", "x"), "directory")
	assertFailure(t, b.callWrite("z/", "x"), "directory")
	assertFailure(t, b.callWrite("empty/x", "x"), "not a directory")
}

func TestWriteKeepsTheFormat(t *testing.T) {
	for name, c := range map[string]struct{ content, input, expected string }{
		"BOM and CRLF":  {charset.BOM + "a\r\nb\r\n", "x\ny\nz\n", charset.BOM + "x\r\ny\r\nz\r\n"},
		"both given":    {charset.BOM + "a\r\n", charset.BOM + "x\r\n", charset.BOM + "x\r\n"},
		"mixed endings": {"a\r\nb\nc\r\n", "a\nb\nC\n", "a\r\nb\nC\r\n"},
		"Latin-1":       {"caf\xe9\n", "thé\n", "th\xe9\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			assertSuccess(t, b.callWrite(b.createReadFile("f", c.content), c.input))
			b.assertContent("f", c.expected)
		})
	}
}

func TestWriteRequiresCompleteRead(t *testing.T) {
	b := newFixture(t)
	assertFailure(t, b.callWrite(b.WriteFile("f", "precious"), "x"), "not read")
	b.createReadFile("f", "v1")
	assertFailure(t, b.callWrite(b.WriteFile("f", "v2"), "x"), "has changed")
	b.assertContent("f", "v2")
	assertFailure(t, b.callWrite(b.createReadFile("stray", "é\xff"), "é\uFFFD!"), "not UTF-8")

	b.createReadFile("long", strings.Repeat("x", 3000)+"\n"+generateNumberLines(3000))
	assertFailure(t, b.callWrite("long", "x"), "offset=1,")
	assertSuccess(t, b.Call("Read", `{"file_path": "long", "limit": 1}`))
	assertFailure(t, b.callWrite("long", "x"), "offset=2001")
	assertSuccess(t, b.Call("Read", `{"file_path": "long", "offset": 2001}`))
	assertSuccess(t, b.callEdit("long", "2999", "y"))
	assertSuccess(t, b.callWrite("long", "x"))
}

func TestReadStateSurvivesResume(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "old")
	resumed := fixture{sdktest.Load(t, New(), func(r *sdk.Registrar) { r.Workspace = b.Workspace }), t}
	assertFailure(t, resumed.callWrite("f", "new"), "not read")
	for _, frame := range b.Session.Frames() {
		resumed.Session.Append(frame)
	}
	assertSuccess(t, resumed.callWrite("f", "new"))
}

func TestWriteKeepsLinks(t *testing.T) {
	b := newFixture(t)
	at := b.Workspace.Abs
	requireNoError(t, os.Link(b.createReadFile("one", "long old text"), at("two")))
	requireNoError(t, os.Symlink("one", at("link")))
	requireNoError(t, os.Symlink("made/later", at("dangling")))
	assertSuccess(t, b.callWrite("link", "new"))
	assertSuccess(t, b.callWrite("dangling", "fresh"))
	b.assertContent("two", "new")
	b.assertContent("made/later", "fresh")
	for _, link := range []string{"link", "dangling"} {
		if _, err := os.Readlink(at(link)); err != nil {
			t.Error(err)
		}
	}
	artifacts, err := b.Session.ArtifactDir()
	requireNoError(t, err)
	if remaining, _ := os.ReadDir(artifacts); len(remaining) > 0 {
		t.Errorf("a backup is left: %v", remaining)
	}
}

func TestWriteResolvesDotDotAfterSymlink(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("far/inner/f", "")
	requireNoError(t, os.Symlink("far/inner", b.Workspace.Abs("dirlink")))
	requireNoError(t, os.Symlink("dirlink/../new", b.Workspace.Abs("link")))
	assertSuccess(t, b.callWrite("link", "text"))
	b.assertContent("link", "text")
}

func TestWriteFailsIfSymlinkChangesAfterPreview(t *testing.T) {
	for name, input := range map[string]string{
		"Edit":        `{"file_path": "dirlink/f", "old_string": "same", "new_string": "new"}`,
		"Write":       `{"file_path": "dirlink/fresh", "content": "new"}`,
		"apply_patch": `{"input": "*** Begin Patch\n*** Update File: dirlink/f\n-same\n+new\n*** End Patch"}`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			b.createReadFile("shown/f", "same\n")
			b.createReadFile("other/f", "same\n")
			dirLink := b.Workspace.Abs("dirlink")
			requireNoError(t, os.Symlink("shown", dirLink))
			tool, call := b.Prepare(name, input)
			preview, err := tool.Preview(t.Context(), call)
			if err != nil || !strings.Contains(preview.PlainText(), "is a link to shown/f") {
				t.Fatalf("preview = %q, %v", preview.PlainText(), err)
			}
			requireNoError(t, os.Remove(dirLink))
			requireNoError(t, os.Symlink("other", dirLink))
			assertFailure(t, b.Call(name, input), "waited for approval")
			b.assertContent("shown/f", "same\n")
			b.assertContent("other/f", "same\n")
			if created, _ := filepath.Glob(b.Workspace.Abs("*/fresh")); created != nil {
				t.Errorf("%v was made", created)
			}
		})
	}
}

func TestWriteKeepsMetadata(t *testing.T) {
	b := newFixture(t)
	path := b.createReadFile("run.sh", "old")
	if os.Geteuid() == 0 {
		requireNoError(t, os.Chown(path, 1234, 1234))
	}
	requireNoError(t, os.Chmod(path, 0o750|fs.ModeSetuid))
	hasAttributes := unix.Setxattr(path, "user.tag", []byte("red"), 0) == nil
	var before, after unix.Stat_t
	requireNoError(t, unix.Stat(path, &before))
	assertSuccess(t, b.callWrite(path, "new"))
	requireNoError(t, unix.Stat(path, &after))
	if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid || after.Ino == before.Ino {
		t.Errorf("expected a new inode with the same mode and owner: %+v became %+v", before, after)
	}
	if n, err := unix.Getxattr(path, "user.tag", nil); hasAttributes && n != len("red") {
		t.Errorf("the extended attribute was not copied: %v", err)
	}

	requireNoError(t, os.Chmod(path, 0o444))
	assertFailure(t, b.callWrite(path, "newer"), "read-only")
}

func TestWriteOverwritesInPlaceIfRenameFails(t *testing.T) {
	b := newFixture(t)
	path := b.createReadFile(strings.Repeat("n", 250), "old")
	assertSuccess(t, b.callWrite(path, "new"))
	b.assertContent(path, "new")
}

func TestFailedWriteChangesNothing(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("plain", "old")
	requireNoError(t, os.Link(b.createReadFile("linked", "old"), b.Workspace.Abs("twin")))

	// A file size limit simulates a disk that fills up during the write.
	var limit unix.Rlimit
	requireNoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	requireNoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { requireNoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()

	for _, name := range []string{"plain", "linked"} {
		first := b.callWrite(name, strings.Repeat("x", 2<<20))
		assertFailure(t, first, "too large")
		assertFailure(t, b.callWrite(name, strings.Repeat("x", 2<<20)), first.Text)
		b.assertContent(name, "old")
	}
	if remaining, _ := filepath.Glob(b.Workspace.Abs("*")); len(remaining) != 3 {
		t.Errorf("the directory contains %v", remaining)
	}
}

func TestAtomicWriteDetectsConcurrentChange(t *testing.T) {
	plugin := New()
	b := fixture{sdktest.Load(t, plugin), t}
	b.WriteFile("plain", "old")
	requireNoError(t, os.Link(b.WriteFile("linked", "old"), b.Workspace.Abs("twin")))
	for _, name := range []string{"plain", "linked", "new"} {
		f, err := plugin.loadFile(sdk.Call{}, name)
		requireNoError(t, err)
		b.WriteFile(name, "theirs")
		err = atomicfile.Write(f.toSnapshot(), []byte("ours"), b.Session.ArtifactDir)
		if !errors.Is(
			err,
			atomicfile.ErrConcurrentChange,
		) {
			t.Errorf("%s: err = %v", name, err)
		}
		b.assertContent(name, "theirs")
	}
}
