package files

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk"
)

const editDescription = `Replace exact text in a file that you have read. Prefer this to Write for any change short of a rewrite.
old_string must match exactly once, tabs and spaces included, without Read's line numbers. Keep it short, with just enough around it to be unique, or set replace_all.
Line endings and encoding are kept for you. Several edits in one reply run in order. There is no need to read the file again afterwards.`

const editSchema = `{
	"type": "object",
	"properties": {
		"file_path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the working directory"},
		"old_string": {"type": "string", "description": "The text to replace"},
		"new_string": {"type": "string", "description": "The text to put in its place"},
		"replace_all": {"type": "boolean", "description": "Replace every occurrence"}
	},
	"required": ["file_path", "old_string", "new_string"]
}`

type editInput struct {
	Path       string `json:"file_path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

func (p *Plugin) newEditTool() sdk.Tool {
	return newChangeTool[editInput](
		p,
		sdk.ToolSpec{Name: "Edit", Description: editDescription, Schema: json.RawMessage(editSchema)},
	)
}

func (in editInput) targetPath() string { return in.Path }

func (in editInput) canCreate() bool { return in.Old == "" }

func (in editInput) computeEdits(call sdk.Call, t targetFile) ([]udiff.Edit, error) {
	switch {
	case in.Old == in.New:
		return nil, errors.New("old_string and new_string are the same")
	case in.Old == "" && t.text == "":
		return []udiff.Edit{{New: in.New}}, nil
	case in.Old == "":
		return nil, newHintedError(
			"To insert text, put a neighboring line in both strings.",
			"old_string is empty, and %s is not",
			t.name,
		)
	// In a stale file, replace_all could change occurrences that the model has not read.
	case in.ReplaceAll && t.isStale():
		return nil, newStaleFileError(t)
	}

	if t.encoding.CROnly && strings.Contains(in.Old, "\r") {
		toLF := strings.NewReplacer("\r\n", "\r\n", "\r", "\n") // t.text has LF in place of each CR
		in.Old, in.New = toLF.Replace(in.Old), toLF.Replace(in.New)
	}
	doc := newDocument(t.text, in.Old)
	stride := 1 // overlapping matches are also ambiguous
	if in.ReplaceAll {
		stride = len(in.Old)
	}
	offsets := findOccurrences(doc.normalized, in.Old, stride)
	if len(offsets) == 1 || in.ReplaceAll && len(offsets) > 0 {
		return doc.replaceAt(offsets, in.Old, in.New), nil
	}

	readableText := doc.normalized
	if !call.MayRead(t.path) {
		readableText = ""
	}
	if len(offsets) == 0 {
		return nil, newHintedError(
			explainMismatch(readableText, in.Old),
			"old_string is not in %s, so nothing was changed",
			t.name,
		)
	}
	return nil, newHintedError("Add surrounding lines to pick one, or set replace_all."+quoteMatches(readableText, offsets),
		"old_string is in %s %d times, so nothing was changed", t.name, len(offsets))
}

func findOccurrences(text, substring string, stride int) []int {
	var offsets []int
	for from := 0; ; {
		i := strings.Index(text[from:], substring)
		if i < 0 {
			return offsets
		}
		offsets = append(offsets, from+i)
		from += i + stride
	}
}

func newStaleFileError(t targetFile) error {
	return newHintedError("Read it again, and keep those changes.", "%s has changed since you read it", t.name)
}
