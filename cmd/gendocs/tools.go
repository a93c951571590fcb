package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/cmd/internal/cli"
	"weft/cmd/internal/testenv"
	"weft/kernel/sdk"
)

func generateToolsPage(t testenv.TB) string {
	t.Helper()
	p := newMarkdownPage(
		"Tools reference",
		"The bundled tools, with the descriptions that are sent to the model. [MCP servers](../guide/mcp.md) and [plugins](../plugins/tutorial.md) add more. "+
			"[Settings](../guide/settings.md#choosing-plugins-and-tools) turn a tool off, and [rules](../guide/permissions.md#rules) decide which calls run.",
	)
	workspace, err := cli.LocateWorkspace(t.TempDir(), sdk.Env{"HOME=" + t.TempDir()})
	if err != nil {
		t.Fatalf("locate the workspace: %v", err)
	}
	for _, plugin := range cli.BundledPlugins() {
		r := &sdk.Registrar{Workspace: workspace}
		if err := plugin.Register(r); err != nil {
			t.Fatalf("register plugin %s: %v", plugin.Manifest().ID, err)
		}
		for _, tool := range r.Tools {
			p.writeParagraph("## " + tool.Spec.Name)
			p.writeParagraph(fmt.Sprintf("From %s%s.", formatCode(plugin.Manifest().ID), describeAvailability(plugin.Manifest(), tool)))
			p.writeParagraph(strings.ReplaceAll(escapeMarkdown(strings.TrimSpace(tool.Spec.Description)), "\n", "<br>\n"))
			if schema := gjson.ParseBytes(tool.Spec.Schema); len(schema.Get("properties").Map()) > 0 {
				p.writeTableHeader("Input", "Type", "Description")
				p.writeInputs("", schema)
			}
		}
	}
	return p.String()
}

func describeAvailability(m sdk.Manifest, tool sdk.Tool) string {
	switch {
	case m.OptIn || tool.OptIn:
		return "; disabled by default"
	case tool.Finder != nil:
		return fmt.Sprintf("; offered in place of more than %d MCP tools", sdk.MaxDeferrable)
	case tool.SupportsModel != nil:
		return "; offered only to models that support it"
	}
	return ""
}

// writeInputs writes a row for each property of the schema object, and recursively for the items of
// its arrays.
func (p *markdownPage) writeInputs(prefix string, object gjson.Result) {
	for name, field := range object.Get("properties").ForEach {
		kind := field.Get("type").String()
		if choices := field.Get("enum"); choices.Exists() {
			kind = formatCode(toStrings(choices)...)
		}
		if slices.Contains(toStrings(object.Get("required")), name.Str) {
			kind += "; required"
		}
		p.writeRow(formatCode(prefix+name.Str), kind, escapeMarkdown(field.Get("description").Str))
		p.writeInputs(prefix+name.Str+"[].", field.Get("items"))
	}
}

func toStrings(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}
