package agents

import (
	"path"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// A toolset restricts a session's tools. Its entries are tool names as written in a profile.
type toolset struct {
	// Only and Allowed are the allow lists "tools" and "allowed-tools". A tool must match both.
	// A nil list permits all tools, and an empty list permits none.
	Only    []string `json:"only"`
	Allowed []string `json:"allowed,omitzero"`
	Except  []string `json:"except,omitempty"`
}

func (t toolset) allowsTool(tool string) bool {
	matches := func(entry string) bool { return matchesTool(entry, tool) }
	denies := func(entry string) bool {
		_, hasAgentList := parseAgentList(entry)
		return matches(entry) && !hasAgentList
	}
	return t.matchesAllowLists(matches) && !slices.ContainsFunc(t.Except, denies)
}

// allowsAgent reports whether agent may be started. It applies entries such as Agent(reviewer, Explore).
func (t toolset) allowsAgent(agent string) bool {
	matches := func(entry string) bool {
		names, hasAgentList := parseAgentList(entry)
		return matchesTool(entry, toolName) && (!hasAgentList || slices.Contains(names, strings.ToLower(agent)))
	}
	return t.matchesAllowLists(matches) && !slices.ContainsFunc(t.Except, matches)
}

func (t toolset) matchesAllowLists(match func(entry string) bool) bool {
	return (t.Only == nil || slices.ContainsFunc(t.Only, match)) && (t.Allowed == nil || slices.ContainsFunc(t.Allowed, match))
}

// listPatterns returns the patterns of the entries that name use.Tool, or nil if one of them permits every call.
func listPatterns(entries []string, use sdk.ToolUse) (patterns []string) {
	// allowsAgent applies the lists of Agent. A job tool without input only reads or stops a permitted command.
	if use.Tool == toolName || isJobTool(use.Tool) && len(use.Subjects.TerminalInput) == 0 {
		return nil
	}
	for _, entry := range entries {
		if !matchesTool(entry, use.Tool) {
			continue
		}
		_, pattern, hasPattern := strings.Cut(entry, "(")
		pattern = strings.TrimSpace(strings.TrimSuffix(pattern, ")"))
		if !hasPattern || pattern == "*" {
			return nil
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func isJobTool(tool string) bool {
	return strings.EqualFold(tool, "TaskOutput") || strings.EqualFold(tool, "TaskStop")
}

func parseAgentList(entry string) (names []string, hasAgentList bool) {
	_, list, hasAgentList := strings.Cut(strings.ToLower(entry), "(")
	names = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", )", r) })
	return names, hasAgentList && matchesTool(entry, toolName)
}

// matchesTool reports whether entry names tool, an equivalent tool, or a group that includes tool.
func matchesTool(entry, tool string) bool {
	entry, _, _ = strings.Cut(strings.ToLower(entry), "(")
	tool = strings.ToLower(tool)
	if matched, _ := path.Match(entry, tool); matched {
		return true
	}
	switch entry {
	case "task":
		return tool == "agent"
	case "edit", "multiedit":
		return tool == "edit" || tool == "apply_patch"
	case "write":
		return tool == "apply_patch"
	case "bash":
		return isJobTool(tool)
	}
	return strings.HasPrefix(entry, "mcp__") && strings.HasPrefix(tool, entry+"__")
}
