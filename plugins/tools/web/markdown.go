package web

import (
	"context"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/sourcegraph/conc/panics"
	"golang.org/x/net/html"
)

// convertToMarkdown converts HTML, and reports whether it was truncated. The parser and the converter cannot be
// canceled, so their goroutine continues after ctx is done.
func convertToMarkdown(ctx context.Context, source string, baseURL *url.URL) (string, bool, error) {
	var out struct {
		text      string
		truncated bool
		err       error
	}
	done := make(chan error, 1)
	go func() {
		done <- panics.Try(func() { out.text, out.truncated, out.err = convertHTML(source, baseURL) }).AsError()
	}()
	select {
	case <-ctx.Done():
		return "", false, ctx.Err()
	case panicked := <-done:
		if panicked != nil || out.err != nil {
			return "[This HTML could not be converted.]\n\n" + source, false, nil //nolint:nilerr // the raw HTML is the fallback
		}
		return out.text, out.truncated, nil
	}
}

func convertHTML(source string, baseURL *url.URL) (text string, truncated bool, err error) {
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", false, err
	}
	p := pruner{base: baseURL}
	p.pruneNode(document, 0)
	out, err := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a model reads snake_case better than snake\_case
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(
				commonmark.WithListEndComment(false),
				commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
				commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			),
			strikethrough.NewStrikethroughPlugin(),
			table.NewTablePlugin(
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
				table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			),
		),
	).ConvertNode(document)
	return string(out), p.isOverLimit(), err
}
