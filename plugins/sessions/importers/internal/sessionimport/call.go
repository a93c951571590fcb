package sessionimport

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
	"weft/plugins/internal/toolname"
)

// Display limits for a tool call in the transcript. The model receives the full content.
const (
	maxTitleBytes  = 500
	maxOutputBytes = 2000
	maxDiffBytes   = 8000
)

type toolCall struct {
	sdk.ContentBlock
	startedAt, endedAt time.Time
	result             *sdk.ToolResult
}

func sanitizeToolName(name string) string {
	name = toolname.Sanitize(cmp.Or(name, "unknown"))
	return name[:min(len(name), toolname.MaxBytes)]
}

func toJSONObject(input string) json.RawMessage {
	if isBlank(input) {
		return json.RawMessage("{}")
	}
	if data := []byte(textutil.ReplaceInvalidBytes(input)); IsObject(data) {
		return data
	}
	data, _ := json.Marshal(map[string]string{"input": input}) // strings always encode
	return data
}

// buildCallStart returns the call's start frame and sets the display of its result, based on the tool
// names that the source programs have in common. Paths are shown relative to dir.
func (c *toolCall) buildCallStart(dir string) *sdk.CallStart {
	input := gjson.ParseBytes(c.Input)
	displayPath := sdk.Workspace{Dir: dir}.DisplayPath
	path := displayPath(getFirstString(input, "file_path", "filePath", "path", "notebook_path"))
	start := &sdk.CallStart{CallID: c.CallID}
	var change fileChanges
	switch strings.ToLower(c.Tool) {
	case "bash", "shell", "shell_command", "exec_command", "local_shell", "exec":
		start.Title = getFirstString(input, "command", "cmd", "input")
		if words := input.Get("command").Array(); len(words) > 1 {
			start.Title = formatCommandLine(words)
		}
		if c.result != nil {
			c.result.Display = renderOutputTail(c.result.Text)
		}
	case "read", "grep", "glob", "find", "ls", "list":
		start.Title, start.ReadOnly = cmp.Or(getFirstString(input, "pattern"), path), true
	case "edit", "multiedit", "write":
		start.Title, change = path, parseEditInput(path, input)
	case "apply_patch", "patch":
		change = parsePatch(getFirstString(input, "input", "patch", "patchText"), displayPath)
		start.Title = strings.Join(change.paths, ", ")
	default:
		start.Title = cmp.Or(
			getFirstString(input, "description", "url", "query", "command", "pattern", "skill", "name", "subject"),
			path,
		)
	}
	if c.result != nil && !c.result.IsError && len(change.views) > 0 {
		c.result.Summary, c.result.Display = change.Summary(), change.renderView()
	}
	start.Title = textutil.ClipBytes(start.Title, maxTitleBytes)
	return start
}

// formatCommandLine joins words, or returns only the script of a "SHELL -c SCRIPT" command.
func formatCommandLine(words []gjson.Result) string {
	if len(words) == 3 && (words[1].Str == "-lc" || words[1].Str == "-c") {
		return words[2].Str
	}
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Str
	}
	return strings.Join(texts, " ")
}

func getFirstString(object gjson.Result, keys ...string) string {
	for _, key := range keys {
		if text := object.Get(key).Str; text != "" {
			return text
		}
	}
	return ""
}

func renderOutputTail(output string) view.View {
	output = strings.TrimRight(output, "\n")
	if output == "" {
		return view.View{}
	}
	if len(output) > maxOutputBytes {
		output = "…" + output[textutil.RuneStart(output, len(output)-maxOutputBytes):]
	}
	return view.View{Code: &view.Code{Source: output, Tail: true}}
}
