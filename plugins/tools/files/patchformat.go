package files

import (
	"slices"
	"strings"
)

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	endOfFile  = "*** End of File"
	moveTo     = "*** Move to:"
)

// An operationKind is the prefix of an operation's header line.
type operationKind string

const (
	addFile    operationKind = "*** Add File:"
	deleteFile operationKind = "*** Delete File:"
	updateFile operationKind = "*** Update File:"
)

// A patchOperation adds, deletes or updates one file.
type patchOperation struct {
	kind        operationKind
	file        string
	destination string // set if the file is moved
	addedLines  []string
	chunks      []chunk
}

// A chunk is one contiguous change within an update.
type chunk struct {
	anchors []string // the "@@" lines that must precede the change, in order
	lines   []string // each starts with " ", "-" or "+"
	atEnd   bool
}

func parsePatch(text string) ([]patchOperation, error) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\n")
	if strings.TrimSpace(lines[0]) != beginPatch || strings.TrimSpace(lines[len(lines)-1]) != endPatch {
		return nil, newHintedError(
			"Send the whole patch, with nothing around it.",
			"a patch starts with %q and ends with %q",
			beginPatch,
			endPatch,
		)
	}
	var ops []patchOperation
	for i, line := range lines[1 : len(lines)-1] {
		op, isHeader := parseHeader(line)
		switch {
		case isHeader:
			ops = append(ops, op)
		case line == "" && startsNewSection(lines[i+2:]):
		case len(ops) > 0 && ops[len(ops)-1].appendLine(line), line == "":
		default:
			return nil, newHintedError(
				`After a file's header, each line starts with "+", or in an update also with " ", "-" or "@@".`,
				"line %d of the patch is unexpected: %.80q",
				i+2,
				line,
			)
		}
	}
	if len(ops) == 0 {
		return nil, newHintedError("Add, update or delete at least one.", "the patch names no file")
	}
	for _, op := range ops {
		empty := slices.ContainsFunc(op.chunks, func(c chunk) bool { return len(c.lines) == 0 })
		if empty || op.kind == updateFile && len(op.chunks) == 0 && op.destination == "" {
			return nil, newHintedError("Give the lines to change.", "the update of %s has an empty chunk", op.file)
		}
	}
	return ops, nil
}

// startsNewSection reports whether the first non-blank line of rest starts an operation or a chunk, or ends the
// patch.
func startsNewSection(rest []string) bool {
	const maxLookahead = 100 // keeps parsing linear for a long run of blank lines
	for _, line := range rest[:min(len(rest), maxLookahead)] {
		if line != "" {
			_, isHeader := parseHeader(line)
			return isHeader || strings.HasPrefix(line, "@@") || strings.TrimSpace(line) == endPatch
		}
	}
	return false
}

func parseHeader(line string) (patchOperation, bool) {
	for _, v := range []operationKind{addFile, deleteFile, updateFile} {
		if path, ok := strings.CutPrefix(line, string(v)); ok {
			path = strings.TrimSpace(path)
			return patchOperation{kind: v, file: path}, path != ""
		}
	}
	return patchOperation{}, false
}

// appendLine adds line to op, and reports whether line is valid at this position.
func (op *patchOperation) appendLine(line string) bool {
	if op.kind != updateFile {
		text, ok := strings.CutPrefix(line, "+")
		ok = ok && op.kind == addFile
		if ok {
			op.addedLines = append(op.addedLines, text)
		} else if line == "" && len(op.addedLines) > 0 {
			op.addedLines = append(op.addedLines, "") // the model omitted the "+" marker
		}
		return ok
	}
	if path, ok := strings.CutPrefix(line, moveTo); ok && len(op.chunks) == 0 && op.destination == "" {
		op.destination = strings.TrimSpace(path)
		return op.destination != ""
	}
	anchor, startsChunk := strings.CutPrefix(line, "@@")
	if len(op.chunks) == 0 && line != "" || startsChunk && len(op.chunks[len(op.chunks)-1].lines) > 0 {
		op.chunks = append(op.chunks, chunk{})
	}
	if len(op.chunks) == 0 {
		return false
	}
	switch c := &op.chunks[len(op.chunks)-1]; {
	case startsChunk:
		if strings.TrimSpace(anchor) != "" {
			c.anchors = append(c.anchors, strings.TrimPrefix(anchor, " "))
		}
	case c.atEnd:
		return false
	case strings.TrimRight(line, " \t") == endOfFile:
		c.atEnd = true
	case line == "":
		c.lines = append(c.lines, " ")
	case strings.IndexByte(" -+", line[0]) >= 0:
		c.lines = append(c.lines, line)
	default:
		return false
	}
	return true
}

// linesExcept returns the text of the chunk's lines that do not start with marker.
func (c chunk) linesExcept(marker byte) (texts []string) {
	for _, line := range c.lines {
		if line[0] != marker {
			texts = append(texts, line[1:])
		}
	}
	return texts
}
