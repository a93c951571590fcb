package files

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk"
	"weft/plugins/tools/internal/charset"
)

const writeDescription = `Create a file, with any missing directories, or replace all of one. To change part of a file, use Edit.
An existing file must have been read in full and not have changed since. It keeps its line endings, encoding and permissions.`

const writeSchema = `{
	"type": "object",
	"properties": {
		"file_path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the working directory"},
		"content": {"type": "string", "description": "The whole content, usually with a final newline"}
	},
	"required": ["file_path", "content"]
}`

type writeInput struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

func (p *Plugin) newWriteTool() sdk.Tool {
	return newChangeTool[writeInput](
		p,
		sdk.ToolSpec{Name: "Write", Description: writeDescription, Schema: json.RawMessage(writeSchema)},
	)
}

func (in writeInput) targetPath() string { return in.Path }

func (writeInput) canCreate() bool { return true }

func (in writeInput) computeEdits(_ sdk.Call, t targetFile) ([]udiff.Edit, error) {
	switch {
	case strings.HasSuffix(in.Path, "/"):
		return nil, newHintedError("Name a file: its parent directories are created.", "%s names a directory", in.Path)
	case t.isStale():
		return nil, newStaleFileError(t)
	case t.text != "" && !t.readState.IsComplete:
		hint := fmt.Sprintf("Read on from offset=%d, or use Edit.", t.readState.firstUnreadLine())
		return nil, newHintedError(hint, "you have seen only part of %s", t.name)
	case !utf8.ValidString(t.text) && strings.Contains(in.Content, "\uFFFD"):
		return nil, newHintedError(
			"Use Edit, which keeps them.",
			"%s has bytes that are not UTF-8, and writing \uFFFD would lose them",
			t.name,
		)
	}
	content := in.Content
	if t.encoding.HasBOM {
		content = strings.TrimPrefix(content, charset.BOM)
	}
	doc := newDocument(t.text, content)
	return doc.replaceAt([]int{0}, doc.normalized, content), nil
}
