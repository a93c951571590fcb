// Package config merges the layers of settings according to the specs that plugins declare, without
// interpreting the values.
package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// A Flag is a key's value as it was written on the command line.
type Flag struct {
	Name  string // such as "--model"
	Key   string
	Value string
}

// Merged contains the settings of every layer, and warnings about them.
type Merged struct {
	Notifications []sdk.Notification
	SecretVars    []string // names of the secret environment variables that the settings reference
	settings      sdk.Settings
	specs         specList
}

// Load reads all layers. An invalid file is an error, because ignoring it could drop a deny rule.
func Load(ws sdk.Workspace, specs []sdk.SettingSpec, flags []Flag) (*Merged, error) {
	merged := &Merged{specs: specs}
	for _, layer := range []sdk.Layer{sdk.LayerUser, sdk.LayerProject, sdk.LayerLocal} {
		if err := merged.addFile(layer, resolveSettingsPath(ws, layer), layer == sdk.LayerUser || ws.Trusted); err != nil {
			return nil, err
		}
	}
	for _, spec := range specs {
		if text := ws.Env.Get(spec.Env); spec.Env != "" && text != "" {
			if err := merged.addText(sdk.LayerEnv, spec.Env, spec.Key, text); err != nil {
				return nil, err
			}
		}
	}
	for _, flag := range flags {
		if err := merged.addText(sdk.LayerFlag, flag.Name, flag.Key, flag.Value); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func resolveSettingsPath(ws sdk.Workspace, layer sdk.Layer) string {
	switch layer {
	case sdk.LayerProject:
		return filepath.Join(ws.Root, ".weft", "config.toml")
	case sdk.LayerLocal:
		return filepath.Join(ws.Root, ".weft", "config.local.toml")
	}
	return filepath.Join(ws.ConfigDir, "config.toml")
}

// For returns the settings that specs declare.
func (m *Merged) For(specs []sdk.SettingSpec) sdk.Settings {
	return slices.DeleteFunc(slices.Clone(m.settings), func(s sdk.Setting) bool {
		_, _, ok := specList(specs).findSpec(s.Path)
		return !ok
	})
}

func (m *Merged) addFile(layer sdk.Layer, path string, trusted bool) error {
	entries, err := readFile(path, m.specs)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		spec, parts, ok := m.specs.findSpec(entry.path)
		key := strings.Join(parts, ".")
		switch {
		case !ok && m.specs.hasKeyUnder(entry.path):
			name := strings.Join(entry.path, ".")
			return sdk.WithHint(fmt.Errorf("%s:%d: %s must be a table, written as [%[3]s]", path, entry.line, name), fixHint)
		case !ok:
			m.reportUnknownKey(path, entry)
		case trusted || spec.AllowUntrusted:
			value, err := validateValue(spec, entry.value)
			if err != nil {
				return sdk.WithHint(fmt.Errorf("%s:%d: %s %w", path, entry.line, key, err), fixHint)
			}
			m.addSetting(spec, sdk.Setting{Key: key, Path: parts, Value: value, Layer: layer, Origin: path, Line: entry.line})
		}
	}
	return nil
}

func (m *Merged) addText(layer sdk.Layer, origin, key, text string) error {
	spec, parts, ok := m.specs.findSpec(strings.Split(key, "."))
	if !ok {
		return fmt.Errorf("%s sets a key that no plugin declares", origin)
	}
	value, err := validateValue(spec, parseText(spec.Type, text))
	if err != nil {
		return fmt.Errorf("%s %w", origin, err)
	}
	m.addSetting(spec, sdk.Setting{Key: key, Path: parts, Value: value, Layer: layer, Origin: origin})
	return nil
}

func (m *Merged) addSetting(spec sdk.SettingSpec, setting sdk.Setting) {
	if spec.NamesSecretVar {
		m.SecretVars = append(m.SecretVars, setting.Decode[string]())
	}
	if !spec.Accumulate {
		m.settings = slices.DeleteFunc(m.settings, func(s sdk.Setting) bool { return s.Key == setting.Key })
	}
	m.settings = append(m.settings, setting)
}

func (m *Merged) reportUnknownKey(path string, entry fileEntry) {
	const maxWarnings = 20 // prevents warnings from filling the screen
	if len(m.Notifications) >= maxWarnings {
		return
	}
	hint := "remove it"
	if closest := m.specs.findClosestKey(entry.path); closest != "" {
		hint = "the nearest known key is " + closest
	}
	key := strings.Join(entry.path, ".")
	m.addWarning(fmt.Sprintf("%s:%d: unknown setting %s.", path, entry.line, key), hint)
}

func (m *Merged) addWarning(text, hint string) {
	m.Notifications = append(m.Notifications, sdk.Notification{Level: sdk.LevelWarning, Text: text, Hint: hint})
}
