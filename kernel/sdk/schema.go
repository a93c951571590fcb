package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
)

// Check returns [ErrMalformed] unless Name is valid for every provider API and Schema is a JSON object.
func (s ToolSpec) Check() error {
	const maxNameBytes = 64
	isInvalidRune := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}
	switch {
	case s.Name == "" || len(s.Name) > maxNameBytes || strings.ContainsFunc(s.Name, isInvalidRune):
		return &Error{
			Code:    ErrMalformed.Code,
			Message: fmt.Sprintf(`tool name %q must be 1 to %d letters, digits, "_" or "-"`, s.Name, maxNameBytes),
		}
	case !json.Valid(s.Schema) || bytes.TrimSpace(s.Schema)[0] != '{':
		return &Error{Code: ErrMalformed.Code, Message: fmt.Sprintf("the schema of %s must be a JSON object", s.Name)}
	}
	return nil
}

// Validator compiles the tool's schema into a check of a call's input.
func (s ToolSpec) Validator() (func(input json.RawMessage) error, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(s.Schema, &schema); err != nil {
		return nil, fmt.Errorf("compile the schema of tool %s: %w", s.Name, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("compile the schema of tool %s: %w", s.Name, err)
	}
	return func(input json.RawMessage) error {
		var fields map[string]any
		if err := json.Unmarshal(input, &fields); err != nil {
			return fmt.Errorf("the input of %s must be a JSON object: %w", s.Name, err)
		}
		// Models write null for a field that they mean to leave out.
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
		if err := resolved.Validate(fields); err != nil {
			return fmt.Errorf("invalid input for %s: %s", s.Name, strings.TrimPrefix(err.Error(), "validating root: "))
		}
		return nil
	}, nil
}
