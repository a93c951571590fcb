package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const (
	maxFileBytes = 256 << 10
	maxKeyDepth  = 8 // deeper than any declared key
	fixHint      = "correct that line and start weft again"
)

// A fileEntry is one key of a file: a declared key, or the outermost undeclared one.
type fileEntry struct {
	path  []string
	value any
	line  int
}

func readFile(path string, specs specList) ([]fileEntry, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, sdk.WithHint(fmt.Errorf("cannot read the settings: %w", err), "correct or remove that file")
	}
	entries, line, err := decodeEntries([]byte(text), specs)
	if err != nil {
		return nil, sdk.WithHint(fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(err.Error(), "toml: ")), fixHint)
	}
	return entries, nil
}

// decodeEntries returns a document's entries in order, or an error and its line.
func decodeEntries(doc []byte, specs specList) (entries []fileEntry, line int, err error) {
	var root map[string]any
	if err := toml.Unmarshal(doc, &root); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = decodeErr.Position()
		}
		return nil, line, err
	}
	lines := indexKeyLines(doc)
	var walk func(parent []string, line int, table map[string]any)
	walk = func(parent []string, line int, table map[string]any) {
		for name, value := range table {
			entry := fileEntry{path: append(slices.Clone(parent), name), value: value}
			entry.line = cmp.Or(lines[strings.Join(entry.path, ".")], line)
			if subtable, ok := value.(map[string]any); ok && specs.hasKeyUnder(entry.path) {
				walk(entry.path, entry.line, subtable)
			} else {
				entries = append(entries, entry)
			}
		}
	}
	walk(nil, 1, root)
	slices.SortFunc(entries, func(a, b fileEntry) int { return cmp.Or(a.line-b.line, slices.Compare(a.path, b.path)) })
	return entries, 0, nil
}

// indexKeyLines maps each dotted key of a valid document to the line that first names it.
func indexKeyLines(doc []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	var table []string
	line, scannedOffset := 1, 0
	for parser.Reset(doc); parser.NextExpression(); {
		expression := parser.Expression()
		var path []string
		if expression.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		for parts := expression.Key(); parts.Next() && len(path) < maxKeyDepth; {
			offset := int(parts.Node().Raw.Offset)
			line, scannedOffset = line+strings.Count(string(doc[scannedOffset:offset]), "\n"), offset
			path = append(path, string(parts.Node().Data))
			if key := strings.Join(path, "."); lines[key] == 0 {
				lines[key] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}
