package hooks

import (
	"encoding/json"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/policy/internal/hookspec"

	"github.com/tidwall/gjson"
)

const (
	mcpToolPrefix  = "mcp__"
	withheldOutput = "[The tool ran, but its output is withheld: a hook tried to replace it and printed invalid JSON.]"
)

// mayReplaceOutput reports whether a synchronous hook would run after use.
func (p *Plugin) mayReplaceOutput(use sdk.ToolUse) bool {
	return slices.ContainsFunc([]hookspec.Event{hookspec.PostToolUse, hookspec.PostToolUseFailure}, func(e hookspec.Event) bool {
		event, _ := newToolEvent(e, use, p.workspace) // the event has the tool's name even after an error
		selected, _ := p.selectHooks(event)
		return slices.ContainsFunc(selected, func(h hook) bool { return !h.async })
	})
}

// parseReplacement returns the text that replaces the output of tool, or nil if stdout sets none.
func parseReplacement(stdout, tool string) *string {
	keys := []string{"updatedToolOutput"}
	if strings.HasPrefix(tool, mcpToolPrefix) {
		keys = append(keys, "updatedMCPToolOutput")
	}
	for _, key := range keys {
		if !strings.Contains(stdout, `"`+key+`"`) {
			continue
		}
		if !json.Valid([]byte(stdout)) {
			return new(withheldOutput) // the original may contain the text that the hook redacts
		}
		for _, path := range []string{"hookSpecificOutput." + key, key} {
			if value := gjson.Get(stdout, path); value.Type != gjson.Null {
				return new(renderOutput(value))
			}
		}
	}
	return nil
}

// renderOutput converts Claude Code's output shapes to text, and leaves any other value as JSON.
func renderOutput(value gjson.Result) string {
	switch {
	case value.Type == gjson.String:
		return value.Str
	case value.IsArray():
		var texts []string
		for _, block := range value.ForEach {
			texts = append(texts, renderOutput(block))
		}
		return strings.Join(texts, "\n")
	case value.Get("type").Str == "text" && value.Get("text").Exists():
		return value.Get("text").String()
	}
	// These come first, since a hook may add them to a copy of tool_response that still has the original stdout.
	for _, path := range []string{"file.content", "content"} {
		if content := value.Get(path); content.Exists() {
			return joinDistinct(renderOutput(content), value.Get("structuredContent").Raw)
		}
	}
	if stdout := value.Get("stdout"); stdout.Exists() {
		return joinDistinct(stdout.String(), value.Get("stderr").String())
	}
	return value.Raw
}

// setToolOutput stores text in the field that in's event has for the tool's output.
func (in *input) setToolOutput(text string) {
	in.ToolResponse = &toolResponse{Stdout: text}
	if in.Event == hookspec.PostToolUseFailure {
		in.Error = text
	}
}
