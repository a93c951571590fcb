package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"weft/kernel/sdk"
)

// The limits of a manifest.
const (
	MaxManifestBytes = 1 << 20
	MaxConcurrency   = 256
)

// ParseManifest parses and validates a manifest's TOML. It rejects unknown keys, because a misspelled key could
// silently omit a hook.
func ParseManifest(text string) (m Manifest, err error) {
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return m, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if protocol, ok := document["protocol"].(int64); ok && protocol != Version {
		return m, NewVersionMismatchError(int(protocol))
	}
	data, err := json.Marshal(document)
	if err != nil {
		return m, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&m)
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return m, fmt.Errorf("%s must be of type %s, not %s", typeErr.Field, typeErr.Type, typeErr.Value)
	}
	if err != nil {
		return m, errors.New(strings.Replace(err.Error(), "json: unknown field", "a manifest has no key", 1))
	}
	return m, m.checkFields()
}

// NewVersionMismatchError returns the error for a plugin whose protocol version is not [Version].
func NewVersionMismatchError(pluginVersion int) error {
	return &sdk.Error{
		Code:    sdk.ErrMalformed.Code,
		Message: fmt.Sprintf("the plugin speaks protocol %d, but weft requires protocol %d", pluginVersion, Version),
		Hint:    "update weft or the plugin",
	}
}

// TOML encodes the manifest in the format of its file.
func (m Manifest) TOML() ([]byte, error) {
	data, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = toml.NewEncoder(&out).SetMarshalJSONNumbers(true).Encode(document)
	return out.Bytes(), err
}

func (m Manifest) checkFields() error {
	var errs []error
	require := func(condition bool, format string, args ...any) {
		if !condition {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	require(m.ID != "" && !strings.ContainsFunc(m.ID, isInvalidIDRune),
		`id must be a name of letters, digits, ".", "-" and "_", such as "acme.hello"`)
	require(m.SDK != "", `sdk must be a version range, such as "^%s"`, sdk.Version)
	require(m.Protocol == Version, "protocol must be %d", Version)
	require(len(m.Command) > 0, `command must be a list, such as ["python3", "main.py"]`)
	require(m.Concurrency >= 0 && m.Concurrency <= MaxConcurrency, "concurrency must be from 1 to %d", MaxConcurrency)
	require(m.TimeoutMS >= 0 && m.StartTimeoutMS >= 0, "timeout_ms and start_timeout_ms must not be negative")
	seen := map[string]bool{}
	m.forEachContribution(func(kind, name string, v Versioned) {
		require(name != "" && !strings.ContainsFunc(name, unicode.IsSpace), "each %s needs a name without spaces", kind)
		require(!seen[kind+name], "%s %q is declared twice", kind, name)
		require(v.Version == 0 || v.Version == Version, "%s %q has version %d, expected %d",
			kind, name, v.Version, Version)
		seen[kind+name] = true
	})
	for _, t := range m.Tools {
		errs = append(errs, t.Spec().Check())
	}
	for _, h := range m.Hooks {
		require(len(h.Points) > 0, "hook %q has no points", h.ID)
		errs = append(errs, checkEnumValues("a hook's point", h.Points, AtSubmit, AtBeforeTool, AtAfterTool, AtStop))
	}
	for _, c := range m.Contexts {
		errs = append(errs, checkEnumValues("a placement", []sdk.Placement{c.Placement},
			sdk.PlacementSystem, sdk.PlacementRoundStart, sdk.PlacementBarrier))
	}
	for _, p := range m.Providers {
		require(len(p.Models) > 0, "provider %q has no models", p.ID)
	}
	for _, b := range m.Blocks {
		for _, port := range slices.Concat(b.Inputs, b.Outputs) {
			errs = append(errs, checkEnumValues("a port's type", []sdk.ValueType{port.Type},
				sdk.String, sdk.Int, sdk.Bool, sdk.Strings))
		}
	}
	for _, c := range m.Settings {
		errs = append(errs, checkEnumValues("a setting's type", []sdk.ValueType{c.Type}, sdk.String,
			sdk.Bool, sdk.Int, sdk.Float, sdk.Strings, sdk.Table, sdk.Tables))
		require(!c.NamesSecretVar || c.Type == sdk.String, "the setting %s names a secret, so it must be a string", c.Key)
	}
	return errors.Join(append(errs, checkEnumValues("an event", m.Events, OnSession, OnTurn, OnCompaction, OnFrame))...)
}

func isInvalidIDRune(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
}

func checkEnumValues[T ~string](fieldName string, values []T, allowed ...T) error {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf("%s must be one of %q, not %q", fieldName, allowed, value)
		}
	}
	return nil
}

// Spec returns the tool's description for the model. t.Schema may be empty, a JSON object, or a string that
// contains one.
func (t Tool) Spec() sdk.ToolSpec {
	spec := sdk.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema}
	var text string
	if len(t.Schema) == 0 {
		spec.Schema = json.RawMessage(`{"type":"object"}`)
	} else if t.Schema[0] == '"' && json.Unmarshal(t.Schema, &text) == nil {
		spec.Schema = json.RawMessage(text)
	}
	return spec
}
