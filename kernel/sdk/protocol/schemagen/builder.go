package main

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"weft/kernel/sdk/jsonrpc"
)

// A builder defines each named type once and refers to it, since views contain
// themselves, which [jsonschema.For] refuses.
type builder struct {
	source
	defs map[string]*jsonschema.Schema
}

func addProperty(object *jsonschema.Schema, name string, property *jsonschema.Schema) {
	if object.Properties == nil {
		object.Properties = map[string]*jsonschema.Schema{}
	}
	if object.Properties[name] == nil {
		object.PropertyOrder = append(object.PropertyOrder, name)
	}
	object.Properties[name] = property
}

func (b builder) describeMethods(all []method) *jsonschema.Schema {
	byName := &jsonschema.Schema{Type: "object"}
	for _, m := range all {
		signature, call := m.Signature(), &jsonschema.Schema{Type: "object"}
		addProperty(call, "params", b.getSchema(signature.Params))
		addProperty(call, "result", b.getSchema(signature.Result))
		addProperty(byName, signature.Name, call)
	}
	return byName
}

func (b builder) getSchema(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{}
	case reflect.TypeFor[jsonrpc.None]():
		return &jsonschema.Schema{Types: []string{"object", "null"}}
	case reflect.TypeFor[[]byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "integer", Title: "nanoseconds"}
	}
	if t.PkgPath() == "" {
		return b.buildSchema(t)
	}
	name := t.String()
	if b.defs[name] == nil {
		b.defs[name] = &jsonschema.Schema{} // a placeholder that ends the recursion for self-referential types
		def := b.buildSchema(t)
		def.Description, def.Enum = b.comments[name], b.values[name]
		b.defs[name] = def
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + name}
}

func (b builder) buildSchema(t reflect.Type) *jsonschema.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{b.getSchema(t.Elem()), {Type: "null"}}}
	case reflect.Slice:
		return &jsonschema.Schema{Types: []string{"array", "null"}, Items: b.getSchema(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: b.getSchema(t.Elem())}
	case reflect.Struct:
		object := &jsonschema.Schema{Type: "object"}
		b.addFields(object, t)
		return object
	}
	scalar, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(err) // a type without a schema cannot be encoded as JSON either
	}
	return scalar
}

func (b builder) addFields(object *jsonschema.Schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-" || !field.IsExported():
		case field.Anonymous && name == "":
			b.addFields(object, field.Type)
		default:
			if field.Type.Kind() == reflect.Pointer && options != "" {
				field.Type = field.Type.Elem() // a nil pointer is omitted, never encoded as null
			}
			property := b.getSchema(field.Type)
			property.Description = b.comments[t.String()+"."+field.Name]
			addProperty(object, cmp.Or(name, field.Name), property)
		}
	}
}
