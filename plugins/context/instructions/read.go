package instructions

import (
	"errors"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/mention"
	"weft/plugins/internal/textutil"
)

const (
	// maxSentBytes limits the text of one file, which is sent with every request.
	maxSentBytes = 64 << 10
	// maxFileBytes is the size above which a file is rejected instead of truncated.
	maxFileBytes     = 4 << 20
	truncationMarker = "\n[Cut off here. Read the file for the rest.]"
)

// readText returns a file as UTF-8 with line feeds.
func readText(path string) (string, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(text, 0) {
		return "", sdk.WithHint(errors.New("file is not text"), "save it as UTF-8")
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\r\n", "\n"), nil
}

func truncateFile(text string) (result string, truncated bool) {
	text = strings.TrimSpace(text)
	if len(text) <= maxSentBytes {
		return text, false
	}
	return textutil.ClipBytes(text, maxSentBytes) + truncationMarker, true
}

// stripComments removes each HTML comment that starts a line outside a
// code block. It retains an unterminated comment.
func stripComments(text string) string {
	if !strings.Contains(text, "<!--") {
		return text
	}
	var result, comment strings.Builder
	for line, fenced := range mention.Lines(text) {
		if comment.Len() == 0 && (fenced || !strings.HasPrefix(strings.TrimLeft(line, " "), "<!--")) {
			result.WriteString(line)
			continue
		}
		comment.WriteString(line)
		if _, rest, ended := strings.Cut(line, "-->"); ended {
			comment.Reset()
			if strings.TrimSpace(rest) != "" {
				result.WriteString(rest)
			}
		}
	}
	return result.String() + comment.String()
}
