package files

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"strings"
	"syscall"
	"testing"

	"weft/plugins/tools/internal/charset"
)

func generateNumberLines(n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintln(&out, i+1)
	}
	return out.String()
}

func TestReadShowsText(t *testing.T) {
	for name, c := range map[string]struct{ content, expected, summary string }{
		"tabs":         {"a\n\tb \n", "1\ta\n2\t\tb ", "2 lines"},
		"BOM and CRLF": {charset.BOM + "a\r\nb", "1\ta\n2\tb", "2 lines"},
		"empty":        {"", "shot.png is empty.", "empty"},
		"not an image": {"BMW <html>\n", "1\tBMW <html>", "1 line"},
		"Latin-1":      {"caf\xe9\n", "1\tcafé\n\n[Shown as Windows-1252, which is a guess, so only ASCII may be added. To confirm or correct it, Read again with encoding set.]", "1 line"},
		"UTF-16":       {"\xff\xfeh\x00i\x00", "1\thi\n\n[Shown as UTF-16LE, which Edit and Write keep.]", "1 line"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			r := b.callRead(b.WriteFile("shot.png", c.content))
			if r.IsError || r.Text != c.expected || r.Summary != c.summary || !r.Display.IsZero() {
				t.Errorf("actual %+v, expected %q and %q", r, c.expected, c.summary)
			}
		})
	}
}

func TestReadPaginatesLongFile(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("f", generateNumberLines(5000))
	assertSuccess(t, b.callRead("f"), "2000\t2000\n\n[Lines 1-2000 of 5000 lines. Continue with offset=2001.]")
	r := b.Call("Read", `{"file_path": "f", "offset": 4999, "limit": 2}`)
	if r.Text != "4999\t4999\n5000\t5000" ||
		r.Summary != "lines 4999–5000" {
		t.Errorf("the last page is %+v", r)
	}
	assertFailure(t, b.Call("Read", `{"file_path": "f", "offset": 5001}`), "only 5000 lines")

	assertSuccess(t, b.callRead(b.WriteFile("wide", strings.Repeat(strings.Repeat("x", 999)+"\n", 100))), "offset=48")
	b.WriteFile("long", strings.Repeat("語", 1_000_000)+"\nend\n")
	assertSuccess(t, b.callRead("long"), "語… [2998002 bytes cut]\n2\tend", "limit=1")
	assertSuccess(t, b.Call("Read", `{"file_path": "long", "limit": 1}`), "[2952000 bytes cut]")
}

func TestReadStreamsOversizedFile(t *testing.T) {
	b := newFixture(t)
	requireNoError(t, os.Truncate(b.WriteFile("log", generateNumberLines(5000)), 1<<36))
	assertSuccess(t, b.Call("Read", `{"file_path": "log", "offset": 3000, "limit": 1}`), "3000\t3000", "65536 MiB")
	assertFailure(t, b.Call("Read", `{"file_path": "log", "offset": 9000}`), "too far", "tail")
	assertFailure(t, b.callEdit("log", "4999", "x"), "larger than 32 MiB")
}

func TestReadExplainsNonTextPaths(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("src/main.go", "")
	b.WriteFile("src/sub/x", "")
	b.WriteFile("binary", "\x7fELF\x00\x01")
	b.WriteFile("photo.txt", "\xff\xd8\xff\xe0")
	b.WriteFile("paper", "%PDF-1.7\n")
	requireNoError(t, syscall.Mkfifo(b.Workspace.Abs("pipe"), 0o600))
	requireNoError(t, os.Symlink("loop", b.Workspace.Abs("loop")))
	for path, expected := range map[string]string{
		"pipe": "named pipe", os.DevNull: "device", "binary": "binary file", "photo.txt": "image/jpeg", "paper": "PDF",
		"src": "main.go\nsub/", "src/mian.go": "Did you mean src/main.go?", "no/such": "does not exist", "loop": "links",
	} {
		assertFailure(t, b.callRead(path), expected)
	}

	b.MayRead = func(string) bool { return false }
	if text := b.callRead("src").Text + b.callRead("src/mian.go").Text; strings.Contains(text, "main.go") {
		t.Errorf("a denied name is shown: %s", text)
	}
}

func TestReadReturnsImage(t *testing.T) {
	b := newFixture(t)
	var photo strings.Builder
	requireNoError(t, jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 40, 30)), nil))
	r := b.callRead(b.WriteFile("shot.png", photo.String()))
	assertSuccess(t, r, "shot.png (image/jpeg, 40×30)")
	if len(r.Images) != 1 || r.Images[0].MediaType != "image/jpeg" || string(r.Images[0].Data) != photo.String() {
		t.Errorf("the images are %.100v", r.Images)
	}
	assertFailure(t, b.callWrite("shot.png", "text"), "is an image")
	assertFailure(t, b.callRead(b.WriteFile("half.jpg", photo.String()[:photo.Len()/2])), "half.jpg cannot be shown", "broken")
	requireNoError(t, os.Truncate(b.Workspace.Abs("shot.png"), maxFileBytes+1))
	assertFailure(t, b.callRead("shot.png"), "more than 32 MiB")
}

func TestReadRendersNotebookCells(t *testing.T) {
	b := newFixture(t)
	var cells, sources []string
	for i := range 10 {
		sources = append(sources, fmt.Sprintf("plot(%d)", i))
		cells = append(
			cells,
			fmt.Sprintf(
				`{"cell_type": "code", "source": ["import x\n", %q], "outputs": [{"data": {"image/png": %q}}, {"text": %q}]}`,
				sources[i],
				strings.Repeat("QUJD", 100_000),
				generateNumberLines(5000),
			),
		)
	}
	b.WriteFile("n.ipynb", `{"cells": [`+strings.Join(cells, ",\n")+`]}`)
	r := b.callRead("n.ipynb")
	assertSuccess(t, r, append(sources, "[image/png omitted]")...)
	if strings.Contains(r.Text, "QUJD") {
		t.Error("a plot is shown as base64")
	}
	assertFailure(t, b.callWrite("n.ipynb", "{}"), "only part")
	assertSuccess(t, b.Call("Read", `{"file_path": "n.ipynb", "raw": true}`), `"cell_type"`)
	assertSuccess(t, b.callRead(b.WriteFile("torn.ipynb", `{"cells": [`)), `{"cells": [`)
}

func TestReadStopsOnCancellation(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("f", "text\n")
	tool, call := b.Prepare("Read", `{"file_path": "f"}`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tool.Call(ctx, call); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, lines := range []int{2000, 500_000} {
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			files := newFixture(b)
			files.WriteFile("f", generateNumberLines(lines))
			tool, call := files.Prepare("Read", fmt.Sprintf(`{"file_path": "f", "offset": %d}`, lines-1999))
			for b.Loop() {
				_, err := tool.Call(b.Context(), call)
				requireNoError(b, err)
			}
		})
	}
}
