package charset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

// ErrUncertain means that an edit adds non-ASCII text to a file whose encoding is uncertain.
var ErrUncertain = errors.New("only ASCII may be added")

// Apply returns data with edits applied. Their offsets refer to text, which is what
// [Decode] returned for data. Bytes outside the edits are copied, never re-encoded.
func (e Encoding) Apply(data []byte, text string, edits []udiff.Edit) ([]byte, error) {
	if e.CROnly {
		text, edits = restoreCR(text, edits)
	}
	expected, err := udiff.Apply(text, edits)
	if err != nil {
		return nil, err
	}
	edits = trimEdits(text, edits)
	if e.Uncertain && addsNonASCII(text, edits) {
		return nil, fmt.Errorf("the file's encoding is uncertain (%s is a guess), so %w", e.Name, ErrUncertain)
	}
	bom := ""
	if e.HasBOM {
		bom = BOM
	}
	if e.codec == nil {
		return []byte(bom + expected), nil
	}

	output := make([]byte, 0, len(data))
	source := cursor{decoder: e.codec.NewDecoder(), remaining: data, offset: -len(bom)}
	for _, edit := range edits {
		encoded, err := e.encodeText(edit.New)
		if err != nil {
			return nil, err
		}
		output = append(append(output, source.advanceTo(edit.Start)...), encoded...)
		source.advanceTo(edit.End)
	}
	output = append(output, source.remaining...)
	// An insertion can change how adjacent bytes decode, after a truncated character or in a stateful encoding.
	actual, err := e.codec.NewDecoder().Bytes(output)
	if err != nil || string(actual) != bom+expected {
		return nil, sdk.WithHint(
			fmt.Errorf("the edit would change how adjacent %s bytes decode", e.Name),
			"Convert the file with iconv first.",
		)
	}
	return output, nil
}

// restoreCR converts LF back to CR in text and in edits. An explicit CRLF in an edit is preserved.
func restoreCR(text string, edits []udiff.Edit) (string, []udiff.Edit) {
	replacer := strings.NewReplacer("\r\n", "\r\n", "\n", "\r")
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].New = replacer.Replace(edits[i].New)
	}
	return strings.ReplaceAll(text, "\n", "\r"), edits
}

func (e Encoding) encodeText(text string) (string, error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		return "", sdk.WithHint(
			fmt.Errorf("the new text has \uFFFD, which stands for bytes that are not %s", e.Name),
			"Use edits that leave those characters out.",
		)
	}
	encoded, err := e.codec.NewEncoder().String(text)
	if err != nil {
		return "", sdk.WithHint(
			fmt.Errorf("the new text has characters that %s lacks", e.Name),
			"Write them as escapes, or first convert the file with iconv.",
		)
	}
	return encoded, nil
}

// A cursor maps increasing offsets in decoded text to the encoded bytes.
type cursor struct {
	decoder   *encoding.Decoder
	remaining []byte
	offset    int
}

// advanceTo returns the encoded bytes between the current offset and offset.
func (c *cursor) advanceTo(offset int) []byte {
	// The decoder stops when the destination is full.
	written, consumed, err := c.decoder.Transform(make([]byte, offset-c.offset), c.remaining, true)
	if err != nil && !errors.Is(err, transform.ErrShortDst) {
		return nil
	}
	skipped := c.remaining[:consumed]
	c.remaining, c.offset = c.remaining[consumed:], c.offset+written
	return skipped
}

// trimEdits returns sorted edits without the prefix and suffix that each leaves unchanged.
func trimEdits(text string, edits []udiff.Edit) []udiff.Edit {
	edits = slices.Clone(edits)
	udiff.SortEdits(edits)
	for i, edit := range edits {
		old, prefix, suffix := text[edit.Start:edit.End], 0, 0
		limit := min(len(old), len(edit.New))
		for prefix < limit && old[prefix] == edit.New[prefix] {
			prefix++
		}
		prefix = textutil.RuneStart(edit.New, prefix)
		for suffix < limit-prefix && old[len(old)-1-suffix] == edit.New[len(edit.New)-1-suffix] {
			suffix++
		}
		for suffix > 0 && !utf8.RuneStart(edit.New[len(edit.New)-suffix]) {
			suffix--
		}
		edits[i] = udiff.Edit{Start: edit.Start + prefix, End: edit.End - suffix, New: edit.New[prefix : len(edit.New)-suffix]}
	}
	return edits
}

// addsNonASCII reports whether edits insert a run of non-ASCII characters that they do not also remove.
func addsNonASCII(text string, edits []udiff.Edit) bool {
	isASCII := func(r rune) bool { return !isNonASCII(r) }
	removedCounts := map[string]int{}
	for _, edit := range edits {
		for run := range strings.FieldsFuncSeq(text[edit.Start:edit.End], isASCII) {
			removedCounts[run]++
		}
	}
	for _, edit := range edits {
		for run := range strings.FieldsFuncSeq(edit.New, isASCII) {
			if removedCounts[run] == 0 {
				return true
			}
			removedCounts[run]--
		}
	}
	return false
}
