package config

import (
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// A Selection is a settings table, such as [plugins] or [tools], that enables and disables items by name.
type Selection struct {
	Default           string
	Enabled, Disabled []string
}

// SelectionSpecs returns the specs of a selection table. Its default mode, standardMode, enables everything
// that is not opt-in.
func SelectionSpecs(table, standardMode string, allowUntrustedDisable bool) []sdk.SettingSpec {
	return []sdk.SettingSpec{
		{Key: table + ".default", Type: sdk.String, OneOf: []string{standardMode, "all", "none"},
			Summary: "which " + table + " are enabled by default"},
		{Key: table + ".enabled", Type: sdk.Strings, Accumulate: true, Summary: table + " to enable"},
		{Key: table + ".disabled", Type: sdk.Strings, Accumulate: true, AllowUntrusted: allowUntrustedDisable,
			Summary: table + " to disable; overrides enabled"},
	}
}

// ReadSelection reads the selection table named table from s.
func ReadSelection(s sdk.Settings, table string) Selection {
	return Selection{Default: s.Get(table+".default", ""), Enabled: s.List(table + ".enabled"),
		Disabled: s.List(table + ".disabled")}
}

// Includes reports whether name is enabled.
func (c Selection) Includes(name string, optIn bool) bool {
	switch {
	case containsName(c.Disabled, name):
		return false
	case containsName(c.Enabled, name), c.Default == "all":
		return true
	}
	return c.Default != "none" && !optIn
}

// Empty reports whether the selection enables nothing.
func (c Selection) Empty() bool { return c.Default == "none" && len(c.Enabled) == 0 }

// Disables reports whether name is in Disabled.
func (c Selection) Disables(name string) bool { return containsName(c.Disabled, name) }

// Unknown returns a warning for each listed name that is not in known.
func (c Selection) Unknown(noun string, known []string) []sdk.Notification {
	var warnings []sdk.Notification
	for _, name := range slices.Concat(c.Enabled, c.Disabled) {
		if containsName(known, name) {
			continue
		}
		warning := sdk.Notification{Level: sdk.LevelWarning,
			Text: "The settings reference the unknown " + noun + " " + name + "."}
		if closest := sdk.ClosestMatch(name, known); closest != "" {
			warning.Hint = "the nearest is " + closest
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name))
	})
}
