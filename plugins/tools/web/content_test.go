package web

import (
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestFetchConvertsAndDecodesContent(t *testing.T) {
	ascii := strings.Repeat("a", 2000)
	for name, c := range map[string]struct{ contentType, body, expected string }{
		"page": {
			"text/html", `<title>t</title><script>x()</script><h1>Hi <a href="#hi"></a></h1><svg><text>icon</text></svg>
			<p>snake_case, <a href="../b?q=1">link</a> <img src="data:image/png;base64,QUJD" alt="plot"></p><pre><code class="language-go">a < b</code></pre>`,
			"# Hi\n\nsnake_case, [link](http://a.example/b?q=1) plot\n\n```go\na < b\n```",
		},
		"table":          {"text/html", "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "| a | b |\n|---|---|\n| 1 | 2 |"},
		"base":           {"text/html", `<base href="/v2/"><a href="x">x</a>`, "[x](http://a.example/v2/x)"},
		"no type":        {"", "<html><b>bold</b>", "**bold**"},
		"JSON":           {"application/json", `{"a": "<b>"}`, `{"a": "<b>"}`},
		"HTML as text":   {"text/plain", "<html><b>", "<html><b>"},
		"header charset": {"text/plain; charset=Shift_JIS", "\x8c\xea", "語"},
		"meta charset":   {"text/html", "<meta charset=koi8-r>\xc4\xc1", "да"},
		"late UTF-8":     {"text/plain", ascii + "é", ascii + "é"},
		"Latin-1":        {"text/plain", "caf\xe9.", "café."},
		"UTF-16":         {"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		"BOM":            {"text/plain", "\xef\xbb\xbfhi", "hi"},
		"only a script":  {"text/html", "<script>draw()</script>", "The page has no text. It may be drawn by a script, which is not run."},
	} {
		r := newFixture(t, newStaticHandler(c.contentType, c.body)).fetchFrom("http://a.example/docs/a", 0)
		if r.IsError ||
			r.Text != c.expected {
			t.Errorf("%s: actual %q, expected %q", name, r.Text, c.expected)
		}
	}
}

func TestFetchHandlesNonTextResponses(t *testing.T) {
	const address = "http://a.example"
	newFixture(t, newStaticHandler("text/html", "PK\x03\x04\x00")).assertFailure(address, "not text (application/zip)")
	newFixture(t, newStaticHandler("application/pdf", "%PDF-1.7")).assertFailure(address, "application/pdf")
	newFixture(t, http.NotFound).assertFailure(address, "returned HTTP 404 Not Found\n404 page not found")
	withHeader := func(name, value string) *fixture {
		return newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(name, value)
			_, _ = w.Write([]byte("half"))
		})
	}
	withHeader("Content-Encoding", "br").assertFailure(address, "compressed with br")
	withHeader("Content-Length", "100").assertFailure(address, "read response from")

	w := newFixture(
		t,
		func(w http.ResponseWriter, _ *http.Request) { _ = png.Encode(w, image.NewGray(image.Rect(0, 0, 4, 3))) },
	)
	if r := w.fetchFrom(address, 0); len(r.Images) != 1 || r.Summary != "image/png, 4×3" {
		t.Errorf("actual %+v", r)
	}
}

func TestPagesCoverTheText(t *testing.T) {
	expected := strings.Repeat("a line of 語\n", 5000) + strings.Repeat("語", 30_000)
	w := newFixture(t, newStaticHandler("text/plain", expected))
	actual := ""
	for more := true; more; {
		var part, note string
		part, note, more = strings.Cut(w.fetchFrom("http://a.example", len(actual)).Text, "\n\n[Bytes")
		actual += part
		if len(part) > maxPageBytes || more && !strings.HasSuffix(note, fmt.Sprintf("offset=%d.]", len(actual))) {
			t.Fatalf("%d bytes end with %q", len(part), note)
		}
	}
	if r := w.fetchFrom("http://a.example", len(actual)); actual != expected || !r.IsError {
		t.Errorf("actual %d of %d bytes, and then %.100q", len(actual), len(expected), r.Text)
	}
}

func TestEndlessCompressedBodyIsTruncated(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		compressor, chunk := gzip.NewWriter(w), []byte(strings.Repeat("語", 10_000))
		for err := error(nil); err == nil; err = compressor.Flush() {
			_, _ = compressor.Write(chunk)
		}
	})
	if r := w.fetchFrom("http://a.example", maxBodyBytes-5); !strings.HasPrefix(r.Text, "語\n\n[The rest is too large") {
		t.Errorf("actual %.200q", r.Text)
	}
}

func TestPrunerLimitsAdjacentTextNodes(t *testing.T) {
	document, err := html.Parse(strings.NewReader(strings.Repeat("twenty-four bytes of it <!---->", 50_000)))
	if err != nil {
		t.Fatal(err)
	}
	var p pruner
	p.pruneNode(document, 0)
	if !p.isOverLimit() {
		t.Errorf("the document was not truncated: %+v", p)
	}
}

func TestMarkdownSizeIsBounded(t *testing.T) {
	for name, source := range map[string]string{
		"span":    `<table><tr><td colspan=999999999 rowspan=999999999>x</table>`,
		"ragged":  "<table><tr>" + strings.Repeat("<td>x", 5000) + strings.Repeat("<tr><td>x", 5000),
		"quotes":  strings.Repeat("<blockquote>", 400) + "<pre>" + strings.Repeat("x\n", 50_000),
		"links":   `<base href="/` + strings.Repeat("x", 100_000) + `/">` + strings.Repeat(`<a href="y">x</a>`, 5000),
		"nesting": strings.Repeat("<div>", 100_000) + "x",
	} {
		text, _, err := convertToMarkdown(t.Context(), source, &url.URL{Scheme: "http", Host: "a.example"})
		if err != nil || len(text) > maxBodyBytes || !strings.Contains(text, "x") {
			t.Errorf("%s: actual %d bytes, %v", name, len(text), err)
		}
	}
}
