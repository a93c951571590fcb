package main

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"weft/kernel/sdk/protocol"
)

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readReference() string {
	return string(mustSucceed(os.ReadFile(moduleDir + "/docs/plugins/protocol.md")))
}

func listMethodNames(methods []method) (all []string) {
	for _, m := range methods {
		all = append(all, m.Signature().Name)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestSchemaFileIsCurrent(t *testing.T) {
	if !bytes.Equal(mustSucceed(generateSchema()), mustSucceed(os.ReadFile(schemaFile))) {
		t.Error("docs/protocol.schema.json is out of date; run go generate ./kernel/sdk/protocol/...")
	}
}

func TestMethodListsIncludeEveryDeclaredMethod(t *testing.T) {
	var declared []string
	for _, name := range mustSucceed(readSource()).values[methodType] {
		declared = append(declared, name.(string))
	}
	slices.Sort(declared)
	if listed := listMethodNames(slices.Concat(toPlugin, toWeft, fromClient)); !slices.Equal(listed, declared) {
		t.Errorf("listed:\n%v\ndeclared:\n%v", listed, declared)
	}
}

func TestReferenceDocumentsEachMethod(t *testing.T) {
	row := regexp.MustCompile("(?m)^\\| `([^`]+)` \\|")
	for heading, methods := range map[string][]method{"What weft calls": toPlugin, "What a plugin calls": toWeft} {
		_, section, _ := strings.Cut(readReference(), "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		var documented []string
		for _, match := range row.FindAllStringSubmatch(section, -1) {
			documented = append(documented, match[1])
		}
		slices.Sort(documented)
		if !slices.Equal(documented, listMethodNames(methods)) {
			t.Errorf("section %q documents\n%v\nexpected\n%v", heading, documented, listMethodNames(methods))
		}
	}
}

// validateMessage checks the "params" or the "result" of a method against the schema.
func validateMessage(direction, method, part string, value json.RawMessage) error {
	var schema jsonschema.Schema
	var instance any
	if err := json.Unmarshal(mustSucceed(os.ReadFile(schemaFile)), &schema); err != nil {
		return err
	}
	if err := json.Unmarshal(value, &instance); err != nil {
		return err
	}
	return mustSucceed(schema.Resolve(nil)).Validate(map[string]any{
		direction: map[string]any{method: map[string]any{part: instance}},
	})
}

func TestSchemaValidatesNestedViews(t *testing.T) {
	for role, valid := range map[string]bool{`"accent"`: true, `"purple"`: false, `7`: false} {
		scene := `{"view":{"panel":{"body":{"stack":{"children":[{"text":{"text":"x","role":` + role + `}}]}}}}}`
		if err := validateMessage("to_plugin", "screen/event", "result", []byte(scene)); (err == nil) != valid {
			t.Errorf("role %s: error = %v, expected valid = %t", role, err, valid)
		}
	}
}

func TestReferenceExamplesMatchTypes(t *testing.T) {
	lines := regexp.MustCompile(`(?m)^(weft|plugin) +(\{.*)$`).FindAllStringSubmatch(readReference(), -1)
	if len(lines) == 0 {
		t.Fatal("no example was found")
	}
	methodsByID := map[string]string{} // keyed by direction and request ID
	for _, line := range lines {
		var m struct {
			Method             string
			ID, Params, Result json.RawMessage
		}
		if err := json.Unmarshal([]byte(line[2]), &m); err != nil {
			t.Fatalf("%s: %v", line[0], err)
		}
		direction, methods, part, value := "to_weft", toWeft, "params", m.Params
		if (line[1] == "weft") == (m.Method != "") {
			direction, methods = "to_plugin", toPlugin
		}
		if m.Method != "" {
			methodsByID[direction+string(m.ID)] = m.Method
		} else {
			m.Method, part, value = methodsByID[direction+string(m.ID)], "result", m.Result
			if value == nil {
				continue // an error response has no result
			}
		}
		i := slices.IndexFunc(methods, func(other method) bool { return other.Signature().Name == m.Method })
		if i < 0 {
			t.Fatalf("%s: there is no such method", line[0])
		}
		types := map[string]reflect.Type{"params": methods[i].Signature().Params, "result": methods[i].Signature().Result}
		strictDecoder := json.NewDecoder(bytes.NewReader(value))
		strictDecoder.DisallowUnknownFields()
		if err := strictDecoder.Decode(reflect.New(types[part]).Interface()); err != nil {
			t.Errorf("decode %s: %v", line[0], err)
		}
		if err := validateMessage(direction, m.Method, part, value); err != nil {
			t.Errorf("validate %s: %v", line[0], err)
		}
	}
}

func TestReferenceManifestIsValid(t *testing.T) {
	_, text, _ := strings.Cut(readReference(), "```toml\n")
	text, _, _ = strings.Cut(text, "```")
	if _, err := protocol.ParseManifest(text); err != nil {
		t.Error(err)
	}
}
