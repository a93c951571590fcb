package markdown

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"weft/kernel/sdk/view"
)

// maxBlockBytes is the size above which a block is displayed as plain text,
// because parsing brackets and emphasis can take quadratic time.
const maxBlockBytes = 16 << 10

// A long code fence is split into chunks, so that only visible ones are highlighted.
const (
	minChunkLines = 40
	maxChunkLines = 160
)

// Text that streams at about 1,000 tokens per second scrolls off screen before it
// can be read, so its code is highlighted only once the reply is complete.
const (
	fastStreamBytesPerUpdate = 200
	fastStreamMinUpdates     = 10
)

// A Block is a unit of Markdown that is rendered independently: a top-level
// block, an item of a top-level list, or a chunk of a code fence.
type Block struct {
	Source          string
	BlankLineBefore bool
	// ContinuesLine is set if Source starts in the middle of a very long line.
	ContinuesLine bool

	isPlainText bool // a chunk of a block that exceeds maxBlockBytes
	isCode      bool
	isStreaming bool // a code chunk that may still grow
	language    string
}

// IsProse reports whether the block is nonempty and not part of a code fence.
func (b Block) IsProse() bool { return b.Source != "" && !b.isCode }

// ExtractCodeBlocks returns the contents of the code fences in markdown.
func ExtractCodeBlocks(markdown string) (blocks []view.Code) {
	source := []byte(markdown)
	_ = ast.Walk(parseOutline(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if fence, ok := node.(*ast.FencedCodeBlock); ok && entering {
			blocks = append(blocks, view.Code{Source: string(fence.Lines().Value(source)), Language: string(fence.Language(source))})
		}
		return ast.WalkContinue, nil
	}) // the callback returns no error
	return blocks
}

// SplitBlocks splits complete Markdown into blocks.
func SplitBlocks(source string) []Block { return new(Splitter).Split([]byte(source), false) }

// A Splitter splits streaming Markdown into blocks, and parses each finished
// block only once. The zero value is ready to use.
type Splitter struct {
	finished        []Block
	offset          int  // where the unfinished blocks start
	blankLineBefore bool // of the block at offset
	updateCount     int
}

// Split returns the blocks of source, which must extend the source of the
// previous call. isStreaming reports whether more text may follow.
func (s *Splitter) Split(source []byte, isStreaming bool) []Block {
	baseOffset, tail := s.offset, source[s.offset:]
	starts := findBlockStarts(tail)
	s.updateCount++
	isFastStream := s.updateCount > fastStreamMinUpdates && len(source) > s.updateCount*fastStreamBytesPerUpdate
	var unfinished []Block
	for i, start := range starts {
		end := len(tail)
		if i+1 < len(starts) {
			end = starts[i+1].offset
		}
		blocks := start.extractBlocks(tail, end, isStreaming && end == len(tail))
		for j := range blocks {
			if isFastStream {
				blocks[j].language = ""
			}
		}
		blocks[0].BlankLineBefore = start.blankLineBefore
		if i == 0 {
			blocks[0].BlankLineBefore = s.blankLineBefore
		}
		// Until its first line is complete, the next block may still merge into this one.
		if len(unfinished) == 0 && bytes.IndexByte(tail[end:], '\n') >= 0 {
			s.finished = append(s.finished, blocks...)
			s.offset, s.blankLineBefore = baseOffset+end, starts[i+1].blankLineBefore
		} else {
			unfinished = append(unfinished, blocks...)
		}
	}
	return slices.Concat(s.finished, unfinished)
}

var outlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
})

// parseOutline parses the block structure of source, but no inline markup.
func parseOutline(source []byte) ast.Node {
	return outlineParser().Parse(text.NewReader(maskDeepNesting(source)))
}

// maskDeepNesting overwrites one byte in each line that starts with a very long
// run of markers, because thousands of nested quotes or lists take quadratic time
// to parse. It returns source itself if no line qualifies.
func maskDeepNesting(source []byte) []byte {
	const maxMarkerBytes = 200
	var masked []byte
	offset := 0
	for line := range bytes.Lines(source) {
		if len(line) > maxMarkerBytes+1 && !bytes.ContainsFunc(line[:maxMarkerBytes], func(r rune) bool { return r >= 'A' }) {
			if masked == nil {
				masked = bytes.Clone(source)
			}
			masked[offset+maxMarkerBytes] = 'x'
		}
		offset += len(line)
	}
	if masked == nil {
		return source
	}
	return masked
}

type blockStart struct {
	offset          int
	blankLineBefore bool
	fence           *ast.FencedCodeBlock // nil unless the block is a code fence
}

func findBlockStarts(source []byte) (starts []blockStart) {
	addStart := func(node ast.Node, blankLineBefore bool) {
		offset := bytes.LastIndexByte(source[:min(max(node.Pos(), 0), len(source))], '\n') + 1
		if len(starts) == 0 || offset > starts[len(starts)-1].offset {
			fence, _ := node.(*ast.FencedCodeBlock)
			starts = append(starts, blockStart{offset, blankLineBefore, fence})
		}
	}
	for node := range childNodes(parseOutline(source)) {
		addStart(node, true)
		if node.Kind() == ast.KindList {
			for item := range childNodes(node) {
				addStart(item, item.HasBlankPreviousLines())
			}
		}
	}
	return starts
}

// extractBlocks returns at least one block for source[s.offset:end].
func (s blockStart) extractBlocks(source []byte, end int, isStreaming bool) []Block {
	switch {
	case s.fence != nil:
		return splitFence(s.fence, source, isStreaming)
	case end-s.offset > maxBlockBytes:
		return splitOversized(Block{isPlainText: true}, string(bytes.TrimSpace(source[s.offset:end])))
	case isStreaming:
		return []Block{{Source: string(trimIncompleteTableRow(source[s.offset:end]))}}
	}
	return []Block{{Source: string(source[s.offset:end])}}
}

// trimIncompleteTableRow hides a table row until its newline arrives. Laying out
// a table is expensive, and this limits it to once per row.
func trimIncompleteTableRow(source []byte) []byte {
	lastLineStart := bytes.LastIndexByte(source, '\n') + 1
	if lastLineStart > 0 && bytes.HasPrefix(bytes.TrimLeft(source[lastLineStart:], " "), []byte("|")) {
		return source[:lastLineStart]
	}
	return source
}

func splitFence(fence *ast.FencedCodeBlock, source []byte, isStreaming bool) (blocks []Block) {
	var chunk strings.Builder
	language, lineCount, followsBlankLine := string(fence.Language(source)), 0, false
	for i := range fence.Lines().Len() {
		segment := fence.Lines().At(i)
		line := segment.Value(source)
		if isStreaming && segment.Stop == len(source) && !bytes.HasSuffix(source, []byte("\n")) {
			// An incomplete line is not highlighted, and an incomplete closing fence is hidden.
			line = bytes.TrimSuffix(line, []byte("\n"))
			if len(bytes.Trim(line, "`~ ")) == 0 {
				break
			}
		}
		isOversized := len(line) > maxBlockBytes
		// An unindented line after a blank line is rarely inside a string or a comment.
		if isOversized && lineCount > 0 || lineCount >= maxChunkLines || lineCount >= minChunkLines && followsBlankLine && line[0] > ' ' {
			blocks, lineCount = append(blocks, Block{Source: chunk.String(), isCode: true, language: language}), 0
			chunk.Reset()
		}
		if isOversized {
			blocks = append(blocks, splitOversized(Block{isCode: true}, string(line))...)
			continue
		}
		chunk.Write(line)
		lineCount, followsBlankLine = lineCount+1, len(bytes.TrimSpace(line)) == 0
	}
	return append(blocks, Block{Source: chunk.String(), isCode: true, language: language, isStreaming: isStreaming})
}

// splitOversized splits source into copies of block with at most maxBlockBytes
// each, so that only visible ones are laid out. Appending text moves no boundary.
func splitOversized(block Block, source string) (blocks []Block) {
	for len(source) > maxBlockBytes {
		end := strings.LastIndexByte(source[:maxBlockBytes], '\n') + 1
		if end == 0 {
			end = strings.LastIndexByte(source[:maxBlockBytes], ' ') + 1
		}
		if end == 0 {
			for end = maxBlockBytes; end > maxBlockBytes-utf8.UTFMax && !utf8.RuneStart(source[end]); {
				end--
			}
		}
		block.Source = source[:end]
		blocks = append(blocks, block)
		block.ContinuesLine, source = source[end-1] != '\n', source[end:]
	}
	block.Source = source
	return append(blocks, block)
}
