package paste

import (
	"bytes"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk/view"
)

// A tokenKind classifies one character or escape sequence of terminal input.
type tokenKind int

const (
	tokenControl    tokenKind = iota // a key that is not text, or a report from the terminal
	tokenText                        // a printable character or a tab
	tokenBreak                       // CR or LF, also encoded
	tokenFormat                      // may occur inside pasted text: SGR, an encoded tab
	tokenIncomplete                  // input ends inside the token
)

// readToken returns the size and kind of the first token of input, which must not be empty.
func readToken(input []byte) (size int, kind tokenKind) {
	switch first := input[0]; {
	case first == '\r' || first == '\n':
		return 1, tokenBreak
	case first == ansi.ESC:
		return readSequence(input)
	case first < ' ' && first != '\t' || first == ansi.DEL:
		return 1, tokenControl
	case !utf8.FullRune(input):
		return len(input), tokenIncomplete
	}
	_, size = utf8.DecodeRune(input)
	return size, tokenText
}

func readSequence(input []byte) (size int, kind tokenKind) {
	// The decoder recurses once for each ESC in a row, so its input must be bounded.
	const maxSequenceBytes = 512
	var decoder uv.EventDecoder
	size, event := decoder.Decode(input[:min(len(input), maxSequenceBytes)])
	sequence := input[:max(size, 1)]
	_, unknown := event.(uv.UnknownEvent)
	isIntroducer := len(input) == 1 || len(input) == 2 && bytes.ContainsAny(input[1:], "[]OP_")
	if isIntroducer || unknown && size == len(input) {
		return len(input), tokenIncomplete
	}
	switch decoded := view.DecodePaste(string(sequence)); {
	case decoded == "\r" || decoded == "\n":
		kind = tokenBreak
	case decoded == "\t", len(sequence) > 2 && sequence[1] == '[' && sequence[2] != '<' && sequence[len(sequence)-1] == 'm':
		kind = tokenFormat
	}
	return len(sequence), kind
}

// measureText returns the length of the run of tokenText at the start of input.
func measureText(input []byte) (size, characterCount int) {
	for size < len(input) {
		tokenSize, kind := readToken(input[size:])
		if kind != tokenText {
			break
		}
		size, characterCount = size+tokenSize, characterCount+1
	}
	return size, characterCount
}

// An inputScan summarizes input that has no bracketed-paste marks.
type inputScan struct {
	// multiline is set if text directly follows a line break.
	multiline bool
	// contentStart and contentEnd enclose all text and line breaks.
	contentStart, contentEnd int
	textBytes                int
	last                     struct {
		start int
		kind  tokenKind
	}
}

func scanInput(input []byte) (scan inputScan) {
	followsBreak := false
	for offset := 0; offset < len(input); {
		size, kind := readToken(input[offset:])
		if kind == tokenText {
			scan.multiline = scan.multiline || followsBreak
			scan.textBytes += size
		}
		if kind == tokenText || kind == tokenBreak {
			if scan.contentEnd == 0 {
				scan.contentStart = offset
			}
			scan.contentEnd = offset + size
		}
		if kind != tokenFormat {
			followsBreak = kind == tokenBreak
		}
		scan.last.start, scan.last.kind = offset, kind
		offset += size
	}
	return scan
}
