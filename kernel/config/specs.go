package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

type specList []sdk.SettingSpec

// findSpec returns the spec that matches path, and the key in the spec's spelling. An exact match takes
// precedence over a wildcard.
func (c specList) findSpec(path []string) (matched sdk.SettingSpec, key []string, ok bool) {
	for _, spec := range c {
		parts := strings.Split(spec.Key, ".")
		if !slices.EqualFunc(parts, path, keyPartMatches) {
			continue
		}
		if !slices.Contains(parts, "*") {
			return spec, parts, true
		}
		matched, key, ok = spec, expandWildcards(parts, path), true
	}
	return matched, key, ok
}

// hasKeyUnder reports whether a declared key is inside the table at path.
func (c specList) hasKeyUnder(path []string) bool {
	return slices.ContainsFunc(c, func(spec sdk.SettingSpec) bool {
		parts := strings.Split(spec.Key, ".")
		return len(parts) > len(path) && slices.EqualFunc(parts[:len(path)], path, keyPartMatches)
	})
}

// findClosestKey returns the declared key that is most similar to path. It also detects a key that is written
// under the wrong table.
func (c specList) findClosestKey(path []string) string {
	var keys, tables []string
	for _, spec := range c {
		parts := strings.Split(spec.Key, ".")
		if len(path) > 1 && slices.EqualFunc(parts, path[max(0, len(path)-len(parts)):], keyPartMatches) {
			return spec.Key + ", which belongs above the table [" + path[0] + "]"
		}
		keys = append(keys, strings.Join(expandWildcards(parts, path), "."))
		tables = append(tables, strings.Join(expandWildcards(parts[:min(len(parts), len(path))], path), "."))
	}
	return sdk.ClosestMatch(strings.Join(path, "."), append(keys, tables...))
}

func keyPartMatches(declared, written string) bool {
	return declared == "*" || strings.EqualFold(declared, strings.ReplaceAll(written, "-", "_"))
}

// expandWildcards replaces each "*" in parts with the corresponding element of path.
func expandWildcards(parts, path []string) []string {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part == "*" && i < len(path) {
			parts[i] = path[i]
		}
	}
	return parts
}

// parseText converts the text of a variable or flag to the value that TOML would decode. Invalid text is
// returned unchanged, for validateValue to reject.
func parseText(kind sdk.ValueType, text string) any {
	if b, err := strconv.ParseBool(text); kind == sdk.Bool && err == nil {
		return b
	}
	if n, err := strconv.ParseInt(text, 10, 64); kind == sdk.Int && err == nil {
		return n
	}
	if n, err := strconv.ParseFloat(text, 64); kind == sdk.Float && err == nil {
		return n
	}
	return text
}

// validateValue returns value as JSON of the spec's type. The caller prefixes an error with the key's name.
func validateValue(spec sdk.SettingSpec, value any) (json.RawMessage, error) {
	switch spec.Type {
	case sdk.Bool:
		if _, ok := value.(bool); !ok {
			return nil, errors.New("must be true or false")
		}
	case sdk.Int:
		if _, ok := value.(int64); !ok {
			return nil, errors.New("must be an integer")
		}
	case sdk.Float:
		_, isInteger := value.(int64)
		if n, ok := value.(float64); !isInteger && (!ok || math.IsNaN(n) || math.IsInf(n, 0)) {
			return nil, errors.New("must be a number")
		}
	case sdk.Strings:
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		if slices.ContainsFunc(list, func(v any) bool { _, ok := v.(string); return !ok }) {
			return nil, errors.New(`must be a list of strings, such as ["a", "b"]`)
		}
		value = list
	case sdk.Table:
		if !isTable(value) {
			return nil, errors.New("must be a table")
		}
	case sdk.Tables:
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		if slices.ContainsFunc(list, func(v any) bool { return !isTable(v) }) {
			return nil, errors.New("must be an array of tables, each with a [[name]] header")
		}
		value = list
	case sdk.String:
		return checkString(spec.OneOf, value)
	}
	return json.Marshal(value)
}

func isTable(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

func checkString(oneOf []string, value any) (json.RawMessage, error) {
	text, ok := value.(string)
	if !ok {
		return nil, errors.New("must be a quoted string")
	}
	text = strings.TrimSpace(text)
	if len(oneOf) == 0 {
		return json.Marshal(text)
	}
	i := slices.IndexFunc(oneOf, func(allowed string) bool { return strings.EqualFold(allowed, text) })
	if i < 0 {
		return nil, fmt.Errorf("must be one of %s, not %q", strings.Join(oneOf, ", "), text)
	}
	return json.Marshal(oneOf[i])
}
