package files

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A document maps between LF-normalized text, which the model's input is matched against, and the original text,
// which is edited.
type document struct {
	original    string
	normalized  string
	crlfOffsets []int // the offsets in normalized of each LF that was a CRLF
}

// newDocument normalizes CRLF to LF, unless modelText contains CRLF and must therefore match literally.
func newDocument(original, modelText string) document {
	d := document{original: original, normalized: original}
	literal := strings.Contains(modelText, "\r\n") || strings.HasSuffix(modelText, "\r")
	if literal || !strings.Contains(original, "\r\n") {
		return d
	}
	d.normalized = strings.ReplaceAll(original, "\r\n", "\n")
	offset := 0
	for line := range strings.Lines(original) {
		offset += len(line)
		if strings.HasSuffix(line, "\r\n") {
			offset--
			d.crlfOffsets = append(d.crlfOffsets, offset-1)
		}
	}
	return d
}

// replaceAt returns the edits to the original text that replace before with after at each of the normalized
// offsets. Lines that are common to before and after are not edited.
func (d document) replaceAt(offsets []int, before, after string) []udiff.Edit {
	lineEdits := udiff.Lines(before, after)
	edits := make([]udiff.Edit, 0, len(offsets)*len(lineEdits))
	for _, offset := range offsets {
		for _, lineEdit := range lineEdits {
			start, end := d.originalOffset(offset+lineEdit.Start), d.originalOffset(offset+lineEdit.End)
			if len(d.crlfOffsets) > 0 && strings.Contains(lineEdit.New, "\n") && d.endsInCRLF(start) {
				lineEdit.New = strings.ReplaceAll(strings.ReplaceAll(lineEdit.New, "\r\n", "\n"), "\n", "\r\n")
			}
			edits = append(edits, udiff.Edit{Start: start, End: end, New: lineEdit.New})
		}
	}
	return edits
}

func (d document) originalOffset(normalizedOffset int) int {
	removedCRCount, _ := slices.BinarySearch(d.crlfOffsets, normalizedOffset)
	return normalizedOffset + removedCRCount
}

// endsInCRLF reports whether the line at offset in the original text ends in CRLF. For an unterminated last
// line, it checks the previous line.
func (d document) endsInCRLF(offset int) bool {
	end := offset + strings.IndexByte(d.original[offset:], '\n')
	if end < offset {
		end = strings.LastIndexByte(d.original, '\n')
	}
	return end > 0 && d.original[end-1] == '\r'
}
