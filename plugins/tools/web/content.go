package web

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"weft/kernel/sdk"
	imageutil "weft/plugins/internal/imageutil"
	"weft/plugins/internal/textutil"
)

const (
	maxPageBytes  = 40_000
	maxErrorBytes = 2000
	downloadHint  = "Download it with a shell command."
)

func (r response) toResult(ctx context.Context, offset int, redirected bool) (sdk.ToolResult, error) {
	if r.status/100 != 2 {
		text, _, _ := r.extractText(ctx) // the error body is optional
		return sdk.ToolResult{}, newHintedError(
			textutil.ClipBytes(text, maxErrorBytes),
			"%s returned HTTP %d %s",
			r.url,
			r.status,
			http.StatusText(r.status),
		)
	}
	if imageutil.DetectMediaType(r.body) != "" {
		return r.toImageResult()
	}
	text, truncated, err := r.extractText(ctx)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	result, err := paginateText(text, offset, truncated)
	if redirected {
		result.Text = fmt.Sprintf("[Redirected to %s]\n\n%s", r.url, result.Text)
	}
	return result, err
}

func (r response) toImageResult() (sdk.ToolResult, error) {
	if r.truncated {
		return sdk.ToolResult{}, newHintedError(downloadHint, "%s is an image of more than %d MiB", r.url, maxBodyBytes>>20)
	}
	prepared, err := imageutil.Prepare(r.body)
	if err != nil {
		return sdk.ToolResult{}, fmt.Errorf("%s cannot be shown: %w", r.url, err)
	}
	return prepared.ToToolResult(r.url.String()), nil
}

// extractText returns the body as text for the model, and whether it was truncated.
func (r response) extractText(ctx context.Context) (text string, truncated bool, err error) {
	// The transport requests only gzip, which it decompresses, removing the header.
	contentEncoding := r.header.Get("Content-Encoding")
	if contentEncoding == "br" || contentEncoding == "zstd" ||
		contentEncoding == "deflate" {
		return "", false, newHintedError(
			downloadHint,
			"%s is compressed with %s, which was not requested",
			r.url,
			contentEncoding,
		)
	}
	mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type")) // the type is returned despite a malformed parameter
	sniffed, _, _ := strings.Cut(http.DetectContentType(r.body), ";")
	text, err = r.decodeBody()
	if err != nil || sniffed == "application/pdf" || strings.Contains(textutil.ClipBytes(text, 8<<10), "\x00") {
		return "", false, newHintedError(downloadHint, "%s is not text (%s)", r.url, sniffed)
	}
	if mediaType == "text/html" || mediaType == "application/xhtml+xml" || mediaType == "" && sniffed == "text/html" {
		text, truncated, err = convertToMarkdown(ctx, text, r.url)
	}
	return textutil.ReplaceInvalidBytes(text), truncated || r.truncated, err
}

// decodeBody converts the body to UTF-8. In order of precedence, it uses a byte order mark, the Content-Type
// header, UTF-8 if the body is valid, and a meta tag.
func (r response) decodeBody() (string, error) {
	body := r.body
	if r.truncated {
		// Truncation may have split the last character.
		body = bytes.TrimRightFunc(body, func(c rune) bool { return c == utf8.RuneError })
	}
	if codec, _, isCertain := charset.DetermineEncoding(body, r.header.Get("Content-Type")); isCertain || !utf8.Valid(body) {
		var err error
		body, err = codec.NewDecoder().Bytes(r.body)
		if err != nil {
			return "", err
		}
	}
	return strings.TrimPrefix(string(body), "\uFEFF"), nil
}

// paginateText returns up to maxPageBytes of text from offset, ending at a line boundary if possible.
func paginateText(text string, offset int, truncated bool) (sdk.ToolResult, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return sdk.ToolResult{
			Text:    "The page has no text. It may be drawn by a script, which is not run.",
			Summary: "empty",
		}, nil
	case offset >= len(text):
		return sdk.ToolResult{}, newHintedError(
			"Use a smaller offset.",
			"the text has only %s",
			textutil.FormatCount(len(text), "byte"),
		)
	}
	start := textutil.RuneStart(text, offset)
	part := textutil.ClipBytes(text[start:], maxPageBytes)
	if i := strings.LastIndexByte(part, '\n'); start+len(part) < len(text) && i > maxPageBytes/2 {
		part = part[:i+1]
	}
	end := start + len(part)
	result := sdk.ToolResult{Text: part, Summary: textutil.FormatCount(textutil.CountLines(part), "line")}
	switch {
	case end < len(text):
		result.Text += fmt.Sprintf("\n\n[Bytes %d-%d of %d. Continue with offset=%d.]", start, end, len(text), end)
		result.Summary += ", and more"
	case truncated:
		result.Text += "\n\n[The rest is too large to fetch. " + downloadHint + "]"
	}
	return result, nil
}
