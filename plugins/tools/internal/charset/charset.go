// Package charset decodes text files, and applies edits in their own encoding.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"weft/kernel/sdk"
)

const (
	// BOM is the byte order mark as UTF-8.
	BOM = "\ufeff"
	// HeadBytes is the length of the prefix in which a NUL marks a file as binary.
	HeadBytes = 8 << 10

	// minConfidence exceeds 0.73, which the detector reports for any Latin script, regardless of its code page.
	minConfidence    = 0.8
	maxSampleBytes   = 16 << 10
	utf16SampleBytes = 256
)

// ErrBinary means that the data is not text.
var ErrBinary = errors.New("file is binary")

// An Encoding is how a file stores its text. The zero value is valid UTF-8 without a BOM.
type Encoding struct {
	// Name is accepted by [Decode]. It is empty for valid UTF-8.
	Name   string
	HasBOM bool
	// Uncertain is set if the detector's confidence is low, or the data contradicts the named encoding.
	Uncertain bool
	// CROnly is set if the text has CR line endings and no LF. [Decode] converts them to LF,
	// and [Encoding.Apply] converts them back.
	CROnly bool

	codec encoding.Encoding // nil for UTF-8, whose invalid bytes stay in the text
}

// Decode returns data as UTF-8 without a BOM. An empty name selects detection.
// The text may share memory with data.
func Decode(data []byte, name string) (text []byte, enc Encoding, err error) {
	// These names leave the byte order to the BOM, which the detector reads.
	named := name != "" && !strings.EqualFold(name, "UTF-16") && !strings.EqualFold(name, "UTF-32")
	if named {
		enc, err = Lookup(name)
	} else {
		enc, err = detectEncoding(data)
	}
	if err != nil {
		return nil, Encoding{}, err
	}
	text = data
	if enc.codec != nil {
		text, err = enc.codec.NewDecoder().Bytes(data)
		if err != nil {
			return nil, Encoding{}, fmt.Errorf("decode %s: %w", enc.Name, err)
		}
	}
	if HasNUL(text) {
		return nil, Encoding{}, ErrBinary
	}
	switch {
	case named && enc.codec == nil && utf8.Valid(data):
		enc = Encoding{}
	case named:
		enc.Uncertain = !isMostlyValid(text) || enc.codec != nil && !IsASCII(data) && IsUTF8(data)
	}
	text, enc.HasBOM = bytes.CutPrefix(text, []byte(BOM))
	enc.CROnly = bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0
	if enc.CROnly {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, enc, nil
}

// Lookup returns the encoding with an IANA or WHATWG name.
func Lookup(name string) (Encoding, error) {
	aliases := map[string]string{"cp932": "Shift_JIS", "cp949": "EUC-KR", "latin-1": "latin1", "utf-8-sig": "UTF-8"}
	alias := aliases[strings.ToLower(name)]
	if alias != "" {
		name = alias
	}
	codec, _ := lookup.LookupEncoding(name) // nil for a name that it does not support
	if codec == nil {
		codec, _ = htmlindex.Get(name)
	}
	if codec == nil || codec == encoding.Replacement {
		return Encoding{}, sdk.WithHint(fmt.Errorf("encoding %q is not supported", name),
			"Use an IANA name, such as Windows-1252, ISO-8859-2, Shift_JIS, GBK, EUC-KR or UTF-16LE.")
	}
	if canonical, err := ianaindex.MIME.Name(codec); err == nil {
		name = strings.Replace(canonical, "windows-", "Windows-", 1)
	}
	if codec == unicode.UTF8 {
		codec = nil
	}
	return Encoding{Name: name, codec: codec}, nil
}

func detectEncoding(data []byte) (Encoding, error) {
	invalidUTF8 := Encoding{Name: "UTF-8", Uncertain: true}
	sample, hasNUL := data[:min(len(data), utf16SampleBytes)], HasNUL(data)
	switch {
	case hasNUL && !mayBeUTF16Or32(sample):
		return Encoding{}, ErrBinary
	case hasNUL:
	case utf8.Valid(data):
		return Encoding{}, nil
	case isMostlyValid(data) && !hasUTF16BOM(data):
		return invalidUTF8, nil
	default:
		sample = sampleNonASCIILines(data)
	}
	result := chardet.Detect(sample)
	name := result.Charset
	// WHATWG maps each name to the superset that files with that label use in practice.
	if codec, err := htmlindex.Get(name); err == nil {
		name, _ = htmlindex.Name(codec)
	}
	enc, err := Lookup(name)
	isSupported := err == nil && enc.codec != nil
	switch {
	case hasNUL && (!isSupported || !strings.HasPrefix(enc.Name, "UTF-")):
		return Encoding{}, ErrBinary
	case !isSupported:
		return invalidUTF8, nil
	}
	enc.Uncertain = result.Confidence < minConfidence
	return enc, nil
}

// mayBeUTF16Or32 rules out UTF-16 and UTF-32 cheaply, since the detector is too slow for every binary file of a search.
func mayBeUTF16Or32(sample []byte) bool {
	return hasUTF16BOM(sample) || 3*bytes.Count(sample, []byte{0}) >= len(sample) && !bytes.Contains(sample, make([]byte, 6))
}

func hasUTF16BOM(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// sampleNonASCIILines bounds the detector's input, and omits lines that are the same in every code page.
func sampleNonASCIILines(data []byte) []byte {
	var sample []byte
	for line := range bytes.Lines(data) {
		start := bytes.IndexFunc(line, isNonASCII)
		if start < 0 {
			continue
		}
		line = line[max(0, start-80):]
		if len(sample)+len(line) >= maxSampleBytes {
			return append(sample, line[:maxSampleBytes-len(sample)]...)
		}
		sample = append(sample, line...)
	}
	return sample
}

// isMostlyValid reports whether text has no more decoding errors than non-ASCII characters.
func isMostlyValid(text []byte) bool {
	balance := 0
	for _, r := range string(text) {
		if r == utf8.RuneError {
			balance--
		} else if isNonASCII(r) {
			balance++
		}
	}
	return balance >= 0
}

// NewReader decodes a stream.
func (e Encoding) NewReader(r io.Reader) io.Reader {
	if e.codec != nil {
		r = e.codec.NewDecoder().Reader(r)
	}
	if !e.CROnly {
		return r
	}
	return transform.NewReader(r, runes.Map(func(char rune) rune {
		if char == '\r' {
			return '\n'
		}
		return char
	}))
}

// HasNUL reports whether the first [HeadBytes] of data contain a NUL, as binary files, UTF-16 and UTF-32 do.
func HasNUL(data []byte) bool { return bytes.IndexByte(data[:min(len(data), HeadBytes)], 0) >= 0 }

// IsUTF8 reports whether data is text that needs no detection.
func IsUTF8(data []byte) bool { return !HasNUL(data) && utf8.Valid(data) }

// IsASCII reports whether every byte is below 0x80.
func IsASCII(data []byte) bool { return !bytes.ContainsFunc(data, isNonASCII) }

func isNonASCII(r rune) bool { return r >= utf8.RuneSelf }
