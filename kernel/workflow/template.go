// Package workflow validates templates and executes their steps. It persists each step, so that a run can
// resume after a crash.
package workflow

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"weft/kernel/sdk"
)

// The limits of a template.
const (
	MaxTemplateBytes = 256 << 10
	maxSteps         = 500
	maxNestingDepth  = 4
	maxRounds        = 1000
)

// A document is a decoded template. Its values are strings, integers, booleans or lists of strings.
type document struct {
	Version int
	Summary string
	Result  string
	Inputs  map[string]inputSpec
	Steps   []*step
}

type inputSpec struct {
	Type    sdk.ValueType
	Summary string
	Default any
}

type step struct {
	ID, Title, Block string
	// After lists the IDs of the steps that must finish first. It defaults to the preceding step.
	After      *[]string
	If, Unless string
	With       map[string]any

	// These fields apply only to a repeat.
	Until, Collect string
	Parallel       bool
	Steps          []*step

	// [Check] sets these fields.
	key          string // as in [lineIndex]
	spec         sdk.WorkflowBlockSpec
	dependencies []*step
}

// lineIndex maps each key, such as "steps.2.with.command", to its line number.
type lineIndex map[string]int

// findLine returns the line of key, or of its nearest ancestor.
func (l lineIndex) findLine(key string) int {
	for key = strings.ToLower(key); l[key] == 0 && strings.Contains(key, "."); {
		key, _, _ = strings.CutLast(key, ".")
	}
	return max(l[key], 1)
}

func parseTemplate(t sdk.Template) (doc document, keyLines lineIndex, err error) {
	if len(t.Source) > MaxTemplateBytes {
		return doc, nil, fmt.Errorf("%s is larger than %d KiB", t.Origin, MaxTemplateBytes>>10)
	}
	err = toml.NewDecoder(strings.NewReader(t.Source)).DisallowUnknownFields().Decode(&doc)
	if unknownKeyErr, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknownKeyErr.Errors[0].Position()
		return doc, nil, fmt.Errorf("%s:%d: a template has no key %s", t.Origin, line,
			strings.Join(unknownKeyErr.Errors[0].Key(), "."))
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return doc, nil, fmt.Errorf("%s:%d: %s", t.Origin, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return doc, nil, fmt.Errorf("%s: %w", t.Origin, err)
	}
	return doc, indexKeyLines([]byte(t.Source)), nil
}

func indexKeyLines(source []byte) lineIndex {
	keyLines, tableCounts := lineIndex{}, map[string]int{} // how many tables each array has so far
	var parser unstable.Parser
	table := ""
	line, scannedOffset := 1, 0
	for parser.Reset(source); parser.NextExpression(); {
		expression, key := parser.Expression(), ""
		if expression.Kind == unstable.KeyValue {
			key = table
		}
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, scannedOffset = line+strings.Count(string(source[scannedOffset:offset]), "\n"), offset
			key += "." + strings.ToLower(string(parts.Node().Data))
			if expression.Kind == unstable.ArrayTable && parts.IsLast() {
				tableCounts[key]++
			}
			if n := tableCounts[key]; n > 0 {
				key += "." + strconv.Itoa(n-1)
			}
		}
		keyLines[key[1:]] = line
		if expression.Kind != unstable.KeyValue {
			table = key
		}
	}
	return keyLines
}
