package main

import (
	"cmp"
	"slices"
	"strings"

	"weft/cmd/internal/cli"
	"weft/kernel/host"
	"weft/kernel/sdk"
)

func listManifests() []sdk.Manifest {
	all := []sdk.Manifest{host.Manifest()}
	for _, p := range cli.BundledPlugins() {
		all = append(all, p.Manifest())
	}
	return all
}

func generateSettingsPage() string {
	p := newMarkdownPage("Settings reference", "[Settings](../guide/settings.md) explains the files and their layers. A `*` matches any name. "+
		"A project's value applies only after you [trust the project](../guide/security.md#trust), unless the key is marked *no trust required*. "+
		"A list marked *merged* combines the entries of every layer.")
	var specs []sdk.SettingSpec
	flags := map[string][]string{}
	for _, m := range listManifests() {
		specs = append(specs, m.Settings...)
		for _, f := range m.Flags {
			flags[f.Key] = append(flags[f.Key], "--"+f.Name)
		}
	}
	slices.SortStableFunc(specs, func(a, b sdk.SettingSpec) int { return strings.Compare(a.Key, b.Key) })
	p.writeTableHeader("Key", "Value", "Description", "Also set by")
	for _, spec := range slices.CompactFunc(specs, func(a, b sdk.SettingSpec) bool { return a.Key == b.Key }) {
		value := cmp.Or(formatCode(spec.OneOf...), string(spec.Type))
		if spec.Accumulate {
			value += "; merged"
		}
		if spec.AllowUntrusted {
			value += "; no trust required"
		}
		p.writeRow(formatCode(spec.Key), value, escapeMarkdown(spec.Summary), formatCode(append(flags[spec.Key], spec.Env)...))
	}

	p.writeParagraph("## Plugins\n\nUse these IDs in `plugins.enabled` and `plugins.disabled`.")
	p.writeTableHeader("ID", "Description")
	for _, plugin := range cli.BundledPlugins() {
		m := plugin.Manifest()
		if m.OptIn {
			m.Summary += " (disabled by default)"
		}
		p.writeRow(formatCode(m.ID), escapeMarkdown(m.Summary))
	}
	return p.String()
}
