package files

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	imageutil "weft/plugins/internal/imageutil"
	"weft/plugins/internal/textutil"
	"weft/plugins/tools/internal/charset"
)

const encodingHint = `Read it with encoding set to its real encoding, such as "Windows-1252" or "Shift_JIS", and check that the text is right.`

// decodeText returns the file's text. An empty encodingName selects detection.
func (f fileSnapshot) decodeText(encodingName string) (string, charset.Encoding, error) {
	size := textutil.FormatCount(int(f.info.Size()), "byte")
	if kind := detectMediaKind(f.data); kind != "" {
		return "", charset.Encoding{}, newHintedError(
			"It is not text. Use a shell command to convert, describe or replace it.",
			"%s is %s of %s",
			f.name,
			kind,
			size,
		)
	}
	data := f.data
	if f.isOversized {
		// The prefix that was loaded may end inside a character.
		data = data[:textutil.RuneStart(string(data), len(data)-utf8.UTFMax)]
	}
	text, encoding, err := charset.Decode(data, encodingName)
	if errors.Is(err, charset.ErrBinary) {
		err = newHintedError(
			"Use a shell command such as file, strings or xxd, or set encoding if it is UTF-16.",
			"%s is a binary file of %s",
			f.name,
			size,
		)
	}
	return string(text), encoding, err
}

// detectMediaKind describes data if it is an image or a PDF, and otherwise returns "". It ignores the file
// extension, which may be wrong.
func detectMediaKind(data []byte) string {
	if mediaType := imageutil.DetectMediaType(data); mediaType != "" {
		return "an image (" + mediaType + ")"
	}
	if bytes.HasPrefix(data, []byte("%PDF-")) {
		return "a PDF"
	}
	return ""
}

// describeEncoding returns Read's note on a file that is not valid UTF-8.
func describeEncoding(text string, encoding charset.Encoding) string {
	if encoding.Name == "" {
		return ""
	}
	note := fmt.Sprintf("Shown as %s, which Edit and Write keep.", encoding.Name)
	if encoding.Uncertain {
		note = fmt.Sprintf(
			"Shown as %s, which is a guess, so only ASCII may be added. To confirm or correct it, Read again with encoding set.",
			encoding.Name,
		)
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		note += fmt.Sprintf(
			" Bytes that are not %s are shown as \uFFFD. Edit keeps them; leave them out of old_string.",
			encoding.Name,
		)
	}
	return note
}
