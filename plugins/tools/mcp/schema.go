package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSchemaBytes = 128 << 10
	maxSchemaNodes = 5000
	maxSchemaDepth = 64
)

var errSchemaSize = errors.New("input schema is too large")

// An object is a JSON Schema, whose keywords are open-ended.
type object = map[string]any

// toPortableSchema rewrites schema into the JSON Schema subset that every provider API accepts: a top-level
// object without references. It drops constraints that the subset cannot express; the server still validates
// them.
func toPortableSchema(schema any) (json.RawMessage, error) {
	root, ok := schema.(object)
	if !ok && schema != nil {
		return nil, errors.New("input schema is not an object")
	}
	in := inliner{root: root, activeRefs: []string{"#"}}
	inlined := in.inlineSchema(root, 0)
	flattenAlternatives(inlined)
	if in.err != nil {
		return nil, in.err
	}
	encoded, err := json.Marshal(inlined)
	if len(encoded) > maxSchemaBytes {
		return nil, errSchemaSize
	}
	return encoded, err
}

type inliner struct {
	root       object
	activeRefs []string // the references that are being inlined, for cycle detection
	nodeCount  int
	err        error
}

func (in *inliner) inlineSchema(node object, depth int) object {
	out := object{}
	in.nodeCount++
	if in.nodeCount > maxSchemaNodes || depth > maxSchemaDepth {
		in.err = errSchemaSize
	}
	if in.err != nil {
		return out
	}
	if ref, ok := node["$ref"].(string); ok {
		out = in.inlineRef(ref, depth)
	}
	for keyword, value := range node {
		in.inlineKeyword(out, keyword, value, depth+1)
	}
	if _, ok := out["items"]; !ok && out["type"] == "array" {
		out["items"] = object{}
	}
	return out
}

func (in *inliner) inlineKeyword(out object, keyword string, value any, depth int) {
	_, isList := value.([]any)
	_, isBool := value.(bool)
	switch keyword {
	case "$ref", "$defs", "definitions", "$schema", "$id", "$anchor", "$dynamicRef", "$dynamicAnchor", "discriminator":
	case "not", "if", "then", "else": // relaxing their subschemas could reject valid input
	case "properties", "patternProperties", "dependentSchemas":
		named, _ := value.(object)
		inlined := object{}
		for name, child := range named {
			inlined[name] = in.inlineValue(child, depth)
		}
		out[keyword] = inlined
	case "oneOf": // several relaxed alternatives may match
		out["anyOf"] = in.inlineValue(value, depth)
	case "anyOf",
		"allOf",
		"prefixItems",
		"items",
		"additionalProperties",
		"additionalItems",
		"unevaluatedProperties",
		"unevaluatedItems",
		"propertyNames",
		"contains":
		if keyword == "items" && isList {
			keyword = "prefixItems"
		}
		out[keyword] = in.inlineValue(value, depth)
	case "required", "exclusiveMinimum", "exclusiveMaximum":
		if !isBool && value != nil { // drop the boolean form of early drafts
			out[keyword] = value
		}
	default:
		out[keyword] = value
	}
}

func (in *inliner) inlineValue(value any, depth int) any {
	switch v := value.(type) {
	case object:
		return in.inlineSchema(v, depth)
	case []any:
		inlined := make([]any, len(v))
		for i, child := range v {
			inlined[i] = in.inlineValue(child, depth)
		}
		return inlined
	}
	return value
}

// inlineRef returns the inlined target of ref. For a recursive reference, it returns a stub with only the type.
func (in *inliner) inlineRef(ref string, depth int) object {
	target, ok := in.resolveRef(ref)
	if !ok {
		in.err = fmt.Errorf("input schema has the unresolved reference %.100q", ref)
		return object{}
	}
	if slices.Contains(in.activeRefs, ref) {
		stub := object{"description": "The same shape as the value that holds it."}
		if target["type"] == "object" {
			stub["type"] = "object"
		}
		return stub
	}
	in.activeRefs = append(in.activeRefs, ref)
	defer func() { in.activeRefs = in.activeRefs[:len(in.activeRefs)-1] }()
	return in.inlineSchema(target, depth+1)
}

func (in *inliner) resolveRef(ref string) (object, bool) {
	pointer, err := url.PathUnescape(ref)
	segments := strings.Split(pointer, "/")
	if err != nil || segments[0] != "#" {
		return nil, false
	}
	var node any = in.root
	for _, segment := range segments[1:] {
		list, _ := node.([]any)
		fields, _ := node.(object)
		node = fields[strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~")]
		if i, err := strconv.Atoi(segment); err == nil && i >= 0 && i < len(list) {
			node = list[i]
		}
	}
	target, ok := node.(object)
	return target, ok || node == true
}

// flattenAlternatives converts schema to an object schema with the properties of all its allOf and anyOf
// branches.
func flattenAlternatives(schema object) {
	properties, _ := schema["properties"].(object)
	merged := object{}
	required, _ := schema["required"].([]any)
	for _, keyword := range []string{"allOf", "anyOf"} {
		branches, _ := schema[keyword].([]any)
		for _, b := range branches {
			branch, ok := b.(object)
			if !ok {
				continue
			}
			flattenAlternatives(branch)
			for name, property := range branch["properties"].(object) {
				if other, exists := merged[name]; exists {
					property = object{"anyOf": []any{other, property}}
				}
				merged[name] = property
			}
			if branchRequired, ok := branch["required"].([]any); ok && keyword == "allOf" {
				required = slices.Concat(required, slices.DeleteFunc(slices.Clone(branchRequired), func(name any) bool {
					_, isName := name.(string)
					return !isName || slices.Contains(required, name)
				}))
			}
		}
		delete(schema, keyword)
	}
	maps.Copy(merged, properties)
	schema["type"], schema["properties"] = "object", merged
	delete(schema, "required")
	if len(required) > 0 {
		schema["required"] = required
	}
}
