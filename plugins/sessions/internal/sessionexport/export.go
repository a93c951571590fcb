// Package sessionexport renders a stored session as Markdown, HTML or JSONL.
package sessionexport

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
	"weft/plugins/sessions/internal/sessionlist"
)

// A Format is an export format. Its value is the default file extension.
type Format string

// The formats.
const (
	Markdown Format = "md"
	JSONL    Format = "jsonl"
	HTML     Format = "html"
)

// ParseFormat reads a format's name or extension.
func ParseFormat(name string) (Format, error) {
	switch strings.ToLower(name) {
	case "md", "markdown":
		return Markdown, nil
	case "jsonl":
		return JSONL, nil
	case "html", "htm":
		return HTML, nil
	}
	return "", sdk.WithHint(fmt.Errorf("unknown export format %q", name), "use md, html or jsonl")
}

// DetectFormat returns the format that a file's extension names.
func DetectFormat(path string) (Format, error) {
	format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		err = sdk.WithHint(
			fmt.Errorf("cannot detect the export format from the file name %s", filepath.Base(path)),
			"use the extension .md, .html or .jsonl",
		)
	}
	return format, err
}

// Render returns a session in this format, without what was rewound.
func (f Format) Render(header sdk.Header, frames []sdk.Frame) ([]byte, error) {
	frames = selectExportedFrames(frames)
	switch f {
	case JSONL:
		first, err := journalfmt.EncodeHeader(header)
		if err != nil {
			return nil, err
		}
		return journalfmt.AppendFrames(first, frames)
	case HTML:
		return buildDocument(header, frames).renderHTML()
	default:
		return buildDocument(header, frames).renderMarkdown(), nil
	}
}

// selectExportedFrames returns the frames that were not rewound. It also omits queued input and former
// titles, which can contain the text of a rewound prompt.
func selectExportedFrames(frames []sdk.Frame) []sdk.Frame {
	title := sessionlist.ResolveTitle(frames)
	exported := slices.DeleteFunc(sdk.Branch(frames), func(f sdk.Frame) bool {
		return f.Queue != nil || f.Unqueue != nil || f.Title != nil && f.Title.Text != title
	})
	if title != "" && !slices.ContainsFunc(exported, func(f sdk.Frame) bool { return f.Title != nil }) {
		last := frames[len(frames)-1]
		exported = append(exported, sdk.Frame{Seq: last.Seq + 1, At: last.At, Title: &sdk.Title{Text: title}})
	}
	return exported
}

// Save writes content to a new file at path with mode 0600. It returns [os.ErrExist] if path exists,
// even as a dangling symbolic link.
func Save(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return sdk.WithHint(
			fmt.Errorf("cannot export to %s: %w", path, os.ErrExist),
			"choose another name, or remove that file first",
		)
	}
	if err == nil {
		_, err = file.Write(content)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path)
		}
	}
	if err != nil {
		return sdk.WithHint(
			fmt.Errorf("cannot export: %w", err),
			cmp.Or(sdk.ToError(err).Hint, "specify a file in a writable directory"),
		)
	}
	return nil
}
