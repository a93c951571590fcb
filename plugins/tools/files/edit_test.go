package files

import (
	"fmt"
	"strings"
	"testing"

	"weft/plugins/tools/internal/charset"
)

func TestEditKeepsOtherBytes(t *testing.T) {
	for name, c := range map[string]struct{ content, before, after, expected string }{
		"CRLF":             {"one\r\ntwo\r\n", "one\ntwo", "one\nnew\ntwo", "one\r\nnew\r\ntwo\r\n"},
		"CRLF at the end":  {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"joining CRLF":     {"a\r\nb\r\n", "\nb", "b", "ab\r\n"},
		"mixed endings":    {"a\r\nb\nc\r\nd\ne", "a\nb\nc\nd", "a\nb\nC\nd", "a\r\nb\nC\r\nd\ne"},
		"endings asked":    {"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		"BOM":              {charset.BOM + "x = 1\n", "x", "y", charset.BOM + "y = 1\n"},
		"Latin-1":          {"caf\xe9 th\xe9\n", "café thé", "thé, café", "th\xe9, caf\xe9\n"},
		"invalid bytes":    {"éè \xff\x81 x\n", "x", "y", "éè \xff\x81 y\n"},
		"unknown encoding": {"\x81\x8d x\n", "x", "y", "\x81\x8d y\n"},
		"UTF-16":           {"\xfe\xff\x00a\x00\r\x00\n", "a", "a\nb", "\xfe\xff\x00a\x00\r\x00\n\x00b\x00\r\x00\n"},
		"no expansion":     {"a\n", "a", `$& \1 $1`, "$& \\1 $1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			assertSuccess(t, b.callEdit(b.createReadFile("f", c.content), c.before, c.after))
			b.assertContent("f", c.expected)
		})
	}
}

func TestEditRejectsInvalidInput(t *testing.T) {
	for name, c := range map[string]struct{ content, before, after, expectedError string }{
		"twice":              {"x = 1\ny\nx = 1\n", "x = 1", "z", "1\tx = 1\n3\tx = 1"},
		"overlapping":        {"aaa", "aa", "b", "2 times"},
		"near":               {"size = 3\nlimit = 10\n", "limit = 11", "z", "2\tlimit = 10"},
		"near lines":         {"a\nif ready {\n  go()\n}\n", "if ready {\n  run()\n}", "z", "2\tif ready {\n3\t  go()\n4\t}"},
		"near the top":       {"second line\n", "1st\nsecond line", "z", "1\tsecond line"},
		"tabs":               {"{\n\treturn nil\n}\n", "    return nil", "z", "tabs where old_string has spaces. The nearest text is:\n2\t\treturn nil"},
		"end of line":        {"one \ntwo\n", "one\ntwo", "z", "white space"},
		"curly quotes":       {"say “hello”\n", `say "hello"`, "z", "curly quotes"},
		"line numbers":       {"return nil\n", "1\treturn nil", "z", "line numbers"},
		"far":                {"alpha\n", "zzzzzz", "z", "Read the file again"},
		"empty file":         {"", "\n", "z", "not in f"},
		"no change":          {"a\n", "a", "a", "the same"},
		"no old text":        {"a\n", "", "b", "old_string is empty"},
		"uncertain encoding": {"caf\xe9\n", "caf", "語", "Read it with encoding"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			assertFailure(t, b.callEdit(b.createReadFile("f", c.content), c.before, c.after), c.expectedError)
			b.assertContent("f", c.content)
		})
	}
}

func TestEditDoesNotQuoteUnreadableFile(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "token = secret\ntoken = secret\n")
	b.MayRead = func(string) bool { return false }
	for _, before := range []string{"token", "token = x"} {
		if r := b.callEdit("f", before, "y"); !r.IsError || strings.Contains(r.Text, "secret") {
			t.Errorf("actual %+v", r)
		}
	}
}

func TestEditRequiresPriorRead(t *testing.T) {
	b := newFixture(t)
	assertFailure(t, b.callEdit("f", "a", "b"), "does not exist")
	assertFailure(t, b.callEdit(b.WriteFile("f", "a\n"), "a", "b"), "Read it first")
	assertSuccess(t, b.callEdit("new", "", "a\n"), "Created")
	assertSuccess(t, b.callEdit("new", "a", "b"))
	b.assertContent("new", "b\n")
}

func TestEditPreservesExternalChange(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "a\nb\n")
	b.WriteFile("f", "a\nb\nmine\n")
	assertSuccess(t, b.callEdit("f", "a", "A"), "other changes")
	assertFailure(t, b.Call("Edit", b.encodeJSON(editInput{Path: "f", Old: "b", New: "B", ReplaceAll: true})), "has changed")
	assertFailure(t, b.callWrite("f", "A\nb\n"), "has changed")
	b.assertContent("f", "A\nb\nmine\n")
}

func TestEditShowsItsDiff(t *testing.T) {
	b := newFixture(t)
	r := b.callEdit(b.createReadFile("f", generateNumberLines(9)), "5", "five\nsix")
	if expected := "f\n@@ -2 +2 @@\n 2\n 3\n 4\n-5\n+five\n+six\n 6\n 7\n 8"; r.Display.PlainText() != expected ||
		r.Summary != "+2 −1" {
		t.Errorf("actual %q with\n%s", r.Summary, r.Display.PlainText())
	}
	if r := b.callEdit("f", "8", "8\n8.5"); r.Summary != "+1" {
		t.Errorf("an insertion is %q", r.Summary)
	}

	padding := strings.Repeat("x", 100_000)
	displayed := b.callEdit(b.createReadFile("min.js", padding+"old"+padding), "old", "new").Display.PlainText()
	if len(displayed) > 1000 || !strings.Contains(displayed, "xoldx") || !strings.Contains(displayed, "xnewx") {
		t.Errorf("a long line's diff is %.500q", displayed)
	}

	b.createReadFile("many", strings.Repeat("old\nkeep\n", 3000))
	r = b.Call("Edit", b.encodeJSON(editInput{Path: "many", Old: "old", New: "new", ReplaceAll: true}))
	if r.Summary != "+3000 −3000" || !strings.HasSuffix(r.Display.PlainText(), "4000 more changed lines not shown") {
		t.Errorf("replace_all gives %q, and does not say what it hides", r.Summary)
	}
	b.assertContent("many", strings.Repeat("new\nkeep\n", 3000))
}

func TestEditFailsIfFileChangesAfterPreview(t *testing.T) {
	b := newFixture(t)
	b.createReadFile("f", "a\nb\n")
	tool, call := b.Prepare("Edit", b.encodeJSON(editInput{Path: "f", Old: "a", New: "A"}))
	_, err := tool.Preview(t.Context(), call)
	requireNoError(t, err)
	b.assertContent("f", "a\nb\n")
	b.WriteFile("f", "b\na\n")
	assertFailure(t, b.callEdit("f", "a", "A"), "waited for approval")
	b.assertContent("f", "b\na\n")

	preview, err := tool.Preview(t.Context(), call)
	requireNoError(t, err)
	if r := b.callEdit("f", "a", "A"); preview.Diff == nil || r.Display.PlainText() != preview.PlainText() {
		t.Errorf("previewed %q, and actual %+v", preview.PlainText(), r)
	}
}

func BenchmarkEdit(b *testing.B) {
	for _, lines := range []int{2000, 500_000} {
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			files := newFixture(b)
			files.createReadFile("f", generateNumberLines(lines)+"on\n")
			tool, call := files.Prepare("Edit", files.encodeJSON(editInput{Path: "f", Old: "on", New: "on."}))
			for b.Loop() {
				_, err := tool.Call(b.Context(), call)
				requireNoError(b, err)
			}
		})
	}
}
