package sdk

import (
	"encoding/json"
	"fmt"
)

// A SettingSpec declares one key of the settings.
type SettingSpec struct {
	Key     string    `json:"key,omitempty"` // dotted; a "*" segment matches any name
	Summary string    `json:"summary,omitempty"`
	Type    ValueType `json:"type,omitempty"`
	OneOf   []string  `json:"one_of,omitempty"` // if set, the only strings allowed
	// Accumulate concatenates the lists of all layers. Otherwise the layer with the highest precedence replaces
	// the others.
	Accumulate bool `json:"accumulate,omitempty"`
	// AllowUntrusted marks a key that cannot grant permissions, so that it applies even in an untrusted project.
	AllowUntrusted bool `json:"harmless,omitempty"`
	// NamesSecretVar says that the value names a variable that commands must not inherit.
	NamesSecretVar bool   `json:"names_secret,omitempty"`
	Env            string `json:"env,omitempty"` // an environment variable that overrides the files
}

// ValueType is the schema of a setting.
type ValueType string

// The types of setting.
const (
	String  ValueType = "string"
	Bool    ValueType = "bool"
	Int     ValueType = "int"
	Float   ValueType = "float"
	Strings ValueType = "strings"
	// Table and Tables (written [[key]]) are JSON for the plugin to decode and check.
	Table  ValueType = "table"
	Tables ValueType = "tables"
)

// Layer says where a setting was made.
type Layer string

// The layers, in order of increasing precedence.
const (
	LayerUser    Layer = "user"
	LayerProject Layer = "project"
	LayerLocal   Layer = "local"
	LayerEnv     Layer = "environment"
	LayerFlag    Layer = "flag"
)

// A Setting is the value that one layer gives one key.
type Setting struct {
	Key    string          `json:"key"`
	Path   []string        `json:"path"` // the parts of Key, which may hold dots themselves
	Value  json.RawMessage `json:"value"`
	Layer  Layer           `json:"layer"`
	Origin string          `json:"origin"`         // the file, variable or flag
	Line   int             `json:"line,omitempty"` // in that file
}

// InProject reports whether the setting came with the project.
func (s Setting) InProject() bool { return s.Layer == LayerProject || s.Layer == LayerLocal }

// Settings are the merged values, in order of increasing precedence. Only a key with [SettingSpec].Accumulate
// appears more than once.
type Settings []Setting

// Entries returns the entries for key, each with its origin.
func (s Settings) Entries(key string) Settings {
	var found Settings
	for _, setting := range s {
		if setting.Key == key {
			found = append(found, setting)
		}
	}
	return found
}

// Decode returns the value as a T. It panics unless T matches the type in the key's [SettingSpec]. That is a bug
// in the plugin, because the kernel has already validated the value.
func (s Setting) Decode[T string | bool | int | float64 | []string]() T {
	var value T
	if err := json.Unmarshal(s.Value, &value); err != nil {
		panic(fmt.Errorf("setting %s: %w", s.Key, err))
	}
	return value
}

// Get returns a key's value, or fallback if no layer sets it.
func (s Settings) Get[T string | bool | int | float64](key string, fallback T) T {
	if found := s.Entries(key); len(found) > 0 {
		return found[len(found)-1].Decode[T]()
	}
	return fallback
}

// List returns a key's strings, from every layer if the key accumulates.
func (s Settings) List(key string) []string {
	var all []string
	for _, setting := range s.Entries(key) {
		all = append(all, setting.Decode[[]string]()...)
	}
	return all
}

// SettingsService is the key of the host's [SettingsFiles].
const SettingsService ServiceKey[SettingsFiles] = "weft.settings/v1"

// SettingsFiles edits the settings file of the user, project or local layer, preserving its comments and layout. A
// change takes effect at the next start. Each method returns the file's path.
type SettingsFiles interface {
	// Add and Remove change a list of strings, such as "permissions.allow".
	Add(layer Layer, key string, values ...string) (string, error)
	Remove(layer Layer, key string, values ...string) (string, error)
	// AddTable adds a JSON object of plain values and lists to [[key]], unless it is there.
	AddTable(layer Layer, key string, table json.RawMessage) (string, error)
}
