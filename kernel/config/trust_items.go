package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

// TrustItems returns the project's settings files that contain keys without AllowUntrusted. [Load] reports
// an unreadable file.
func TrustItems(ws sdk.Workspace, specs []sdk.SettingSpec) (items []sdk.TrustItem) {
	for _, layer := range []sdk.Layer{sdk.LayerProject, sdk.LayerLocal} {
		entries, _ := readFile(resolveSettingsPath(ws, layer), specs)
		var keys, lines []string
		for _, entry := range entries {
			if spec, parts, ok := specList(specs).findSpec(entry.path); ok && !spec.AllowUntrusted {
				key := strings.Join(parts, ".")
				keys, lines = append(keys, key), append(lines, formatValueLines(key, entry.value)...)
			}
		}
		if len(keys) > 0 {
			items = append(items, sdk.TrustItem{Path: resolveSettingsPath(ws, layer), Description: strings.Join(keys, ", "),
				Text: strings.Join(lines, "\n")})
		}
	}
	return items
}

// formatValueLines returns one unescaped line for each scalar in value, so that a command is displayed
// exactly as it runs.
func formatValueLines(key string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, formatValueLines(key+"."+name, value[name])...)
		}
	case []any:
		for _, element := range value {
			lines = append(lines, formatValueLines(key, element)...)
		}
	default:
		lines = []string{fmt.Sprintf("%s = '%v'", key, value)}
	}
	return lines
}

// Fingerprint returns a value that changes when any settings file of ws does.
func Fingerprint(ws sdk.Workspace) (fingerprint string) {
	for _, layer := range []sdk.Layer{sdk.LayerUser, sdk.LayerProject, sdk.LayerLocal} {
		text, _ := textfile.Read(resolveSettingsPath(ws, layer), maxFileBytes) // [Load] reports a read error
		fingerprint += text + "\x00"
	}
	return fingerprint
}
