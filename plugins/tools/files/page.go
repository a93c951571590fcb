package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"weft/plugins/internal/textutil"
)

const (
	defaultLineLimit = 2000
	maxLineBytes     = 2000
	maxPageBytes     = 48_000
)

// A page is a range of numbered lines.
type page struct {
	text                string
	firstLine, lastLine int         // lastLine < firstLine if the page is empty
	completeLines       []lineRange // the lines that were not truncated
	hasTruncatedLine    bool
	hasMore             bool
}

// readPage returns up to limit lines, starting at line number first. It streams source, so memory use is
// independent of the file size.
func readPage(ctx context.Context, source io.Reader, first, limit int) (page, error) {
	lineByteLimit := maxLineBytes
	if limit == 1 {
		lineByteLimit = maxPageBytes
	}
	r := bufio.NewReaderSize(source, 64<<10)
	pg := page{firstLine: first}
	var out strings.Builder
	for lineNumber := 1; ; lineNumber++ {
		maxBytes := lineByteLimit
		if lineNumber < first {
			maxBytes = 0
		}
		line, size, err := nextLine(ctx, r, maxBytes)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return page{}, err
		}
		if lineNumber >= first {
			row := formatNumberedLine(lineNumber, line, size)
			if lineNumber-first == limit || lineNumber > first && out.Len()+len(row) > maxPageBytes {
				pg.hasMore = true
				break
			}
			out.WriteString(row)
			if len(line) == size {
				pg.completeLines = append(pg.completeLines, lineRange{lineNumber, lineNumber})
			} else {
				pg.hasTruncatedLine = true
			}
		}
		pg.lastLine = lineNumber
	}
	pg.text = out.String()
	return pg, nil
}

// nextLine returns at most maxBytes of the next line, and the line's full size without its ending.
func nextLine(ctx context.Context, r *bufio.Reader, maxBytes int) (line string, size int, err error) {
	for isPrefix := true; isPrefix; {
		if err := ctx.Err(); err != nil {
			return "", 0, err
		}
		var fragment []byte
		fragment, isPrefix, err = r.ReadLine()
		if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
			return "", 0, err
		}
		// The reader's buffer exceeds maxBytes, so the first fragment is sufficient.
		if size == 0 && maxBytes > 0 {
			line = textutil.ClipBytes(string(fragment), maxBytes)
		}
		size += len(fragment)
	}
	return line, size, nil
}

// formatNumberedLine formats line with its number. If line is shorter than size, its full length, it appends a
// truncation marker.
func formatNumberedLine(lineNumber int, line string, size int) string {
	displayed := textutil.ClipBytes(textutil.ReplaceInvalidBytes(line), maxPageBytes)
	if len(line) < size {
		return fmt.Sprintf("%d\t%s… [%s cut]\n", lineNumber, displayed, textutil.FormatCount(size-len(line), "byte"))
	}
	return fmt.Sprintf("%d\t%s\n", lineNumber, displayed)
}
