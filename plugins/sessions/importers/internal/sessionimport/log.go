package sessionimport

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"encoding/json/jsontext"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"weft/kernel/sdk"
)

// MaxBytes bounds one session, after it is decompressed.
const MaxBytes = 1 << 30

const (
	bufferBytes = 16 << 10
	tailBytes   = 64 << 10
	zstdMagic   = "\x28\xb5\x2f\xfd"
)

// ErrTooLarge is the error for a session beyond [MaxBytes].
var ErrTooLarge = fmt.Errorf("the session exceeds the import limit of %d GiB", MaxBytes>>30)

// A Log reads a JSON Lines file, optionally zstd-compressed, that another program may be writing.
type Log struct {
	// Skipped is the number of lines read so far that are not JSON objects.
	Skipped int
	// Offset is where the last line that was read ends.
	Offset int64

	ctx   context.Context
	file  *os.File
	info  os.FileInfo
	zstd  *zstd.Decoder
	text  io.Reader
	lines *bufio.Scanner
}

// Open fails with [sdk.ErrDeclined] for anything but a regular file.
func Open(ctx context.Context, path string) (*Log, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, sdk.ErrDeclined
	}
	l := &Log{ctx: ctx, info: info}
	l.file, err = os.Open(path)
	if err != nil {
		return nil, err
	}
	start := make([]byte, len(zstdMagic))
	_, _ = l.file.ReadAt(start, 0) // a shorter file has no magic number or byte order mark
	l.text = l.file
	switch {
	case string(start) == zstdMagic:
		l.zstd, err = zstd.NewReader(l.file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			l.Close()
			return nil, err
		}
		l.text = l.zstd
	case string(start[:2]) == "\xff\xfe", string(start[:2]) == "\xfe\xff":
		l.text = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(l.file)
	}
	l.text = io.LimitReader(l.text, MaxBytes+1)
	l.lines = bufio.NewScanner(l.text)
	l.lines.Buffer(make([]byte, bufferBytes), 2*MaxBytes)
	l.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		l.Offset += int64(advance)
		return advance, line, err
	})
	return l, nil
}

// Path returns the name that the file was opened by.
func (l *Log) Path() string { return l.file.Name() }

// Close releases the file.
func (l *Log) Close() {
	if l.zstd != nil {
		l.zstd.Close()
	}
	_ = l.file.Close() // it was only read
}

// Err returns the error that ended iteration early, or nil.
func (l *Log) Err() error {
	switch {
	case l.Offset > MaxBytes:
		return ErrTooLarge
	case l.ctx.Err() != nil:
		return l.ctx.Err()
	}
	return l.lines.Err()
}

// Records yields the records that have not been read yet.
func (l *Log) Records() iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for l.ctx.Err() == nil && l.lines.Scan() {
			line := bytes.TrimSpace(bytes.TrimPrefix(l.lines.Bytes(), []byte("\ufeff")))
			switch {
			case len(line) == 0:
			case !IsObject(line):
				l.Skipped++
			case !yield(gjson.ParseBytes(line)):
				return
			}
		}
	}
}

// NextRecord returns the next record, or the zero value at the end of the file.
func (l *Log) NextRecord() gjson.Result {
	for record := range l.Records() {
		return record
	}
	return gjson.Result{}
}

// ReadObject parses the entire file as one JSON object.
func (l *Log) ReadObject() (gjson.Result, error) {
	data, err := io.ReadAll(l.text)
	if len(data) > MaxBytes {
		return gjson.Result{}, ErrTooLarge
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err == nil && !IsObject(data) {
		return gjson.Result{}, sdk.ErrDeclined
	}
	return gjson.ParseBytes(data), err
}

// SearchTail yields the records that contain word in the last tailBytes of an uncompressed file.
func (l *Log) SearchTail(word string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		data := make([]byte, min(l.info.Size(), tailBytes))
		n, _ := l.file.ReadAt(data, l.info.Size()-int64(len(data))) // the tail is optional for a listing
		for line := range strings.Lines(string(data[:n])) {
			if strings.Contains(line, word) && IsObject([]byte(line)) && !yield(gjson.Parse(line)) {
				return
			}
		}
	}
}

// IsObject reports whether data is a whole JSON object. Unlike gjson's own check, it bounds the nesting.
func IsObject(data []byte) bool {
	value := jsontext.Value(data)
	return value.Kind() == '{' && value.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
