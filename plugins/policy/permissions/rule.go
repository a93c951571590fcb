package permissions

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"weft/kernel/sdk"
	"weft/plugins/internal/toolname"
)

const (
	mcpPrefix = "mcp__"
	toolBash  = "Bash"
	toolRead  = "Read"
	toolEdit  = "Edit"
	toolFetch = "WebFetch"

	maxRuleBytes = 8 << 10
	ruleHint     = "a rule is a tool's name with an optional pattern, such as Bash(go test *), Edit(docs/**) " +
		"or mcp__server__*"
)

// A rule is "Tool" or "Tool(pattern)".
type rule struct {
	ruleSource
	text     string // the source text
	toolGlob string // a glob that matches tool names
	pattern  string // empty if the rule covers every call
	path     *pathPattern
}

// A ruleSource is the origin of a rule, which determines how its paths are interpreted.
type ruleSource struct {
	origin  string
	anchor  string // the directory that a leading "/" refers to
	isAllow bool   // set for allow rules, which match narrowly
	// isDeny is set for deny rules. A rule with neither isAllow nor isDeny is an ask rule.
	isDeny bool
	// learnedScope is the scope of a rule that the user accepted in a permission prompt.
	learnedScope sdk.RuleScope
}

type rules []*rule

func (p *Plugin) parseSettingRules(settings sdk.Settings, key string) (rules, error) {
	var all rules
	for _, setting := range settings.Entries(key) {
		texts := setting.Decode[[]string]()
		source := ruleSource{
			origin: setting.Origin, anchor: p.workspace.Dir, isAllow: key == allowKey, isDeny: key == denyKey,
		}
		switch setting.Layer {
		case sdk.LayerFlag:
			texts = toolname.SplitRules(texts...)
		case sdk.LayerProject:
			source.anchor = p.workspace.Root
		case sdk.LayerUser:
			source.anchor = p.workspace.ConfigDir
		}
		parsed, err := p.parseRules(texts, source)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", formatLocation(setting.Origin, setting.Line), key, err)
		}
		all = append(all, parsed...)
	}
	return all, nil
}

func formatLocation(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// parseRules returns the valid rules, and an error for the first invalid one.
func (p *Plugin) parseRules(texts []string, source ruleSource) (all rules, firstErr error) {
	for _, text := range texts {
		r, err := p.parseRule(strings.TrimSpace(text), source)
		if err == nil {
			all = append(all, r)
		} else if firstErr == nil {
			firstErr = sdk.WithHint(fmt.Errorf("the rule %.200q is malformed: %w", text, err), ruleHint)
		}
	}
	return all, firstErr
}

func (p *Plugin) parseRule(text string, source ruleSource) (*rule, error) {
	name, rest, hasPattern := strings.Cut(text, "(")
	pattern, hasClosingParen := strings.CutSuffix(rest, ")")
	pattern = strings.TrimSpace(pattern)
	switch {
	case len(text) > maxRuleBytes:
		return nil, fmt.Errorf("the rule is longer than %d KiB", maxRuleBytes>>10)
	case name == "":
		return nil, errors.New("the rule names no tool")
	case strings.ContainsFunc(name, isInvalidNameRune):
		return nil, fmt.Errorf("%q is not the name of one tool", name)
	case hasPattern && !hasClosingParen:
		return nil, errors.New(`the rule must end with ")"`)
	case hasPattern && pattern == "":
		return nil, errors.New("the parentheses are empty")
	}
	server, isMCP := strings.CutPrefix(name, mcpPrefix)
	if isMCP && !strings.Contains(server, "__") && !strings.HasSuffix(server, "*") {
		name += "__*"
	} else if name == "Task" {
		name = "Agent"
	}
	r := &rule{ruleSource: source, text: text, toolGlob: name, pattern: pattern}
	var err error
	switch {
	case source.isAllow && r.isTooBroadToAllow():
		err = errors.New("an allow rule takes * only after mcp__SERVER__")
	case pattern != "" && acceptsPathPattern(name):
		r.path, err = p.parsePath(pattern, source)
	case pattern == "*":
		r.pattern = ""
	case !source.isAllow:
		r.pattern = strings.Map(normalizeSpaces, pattern)
	}
	return r, err
}

// normalizeSpaces normalizes Unicode spaces, so that a deny rule pasted from a web page still matches.
func normalizeSpaces(c rune) rune {
	if unicode.Is(unicode.Zs, c) {
		return ' '
	}
	return c
}

func acceptsPathPattern(tool string) bool {
	return slices.Contains([]string{toolRead, toolEdit, "Write", "MultiEdit", "NotebookEdit", "Glob", "Grep",
		"apply_patch"}, tool)
}

func isInvalidNameRune(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-.:/*", c)
}

// isTooBroadToAllow reports whether a glob could allow the tools of servers that are added later.
func (r *rule) isTooBroadToAllow() bool {
	literalPrefix, _, isGlob := strings.Cut(r.toolGlob, "*")
	server, isMCP := strings.CutPrefix(literalPrefix, mcpPrefix)
	return isGlob && (!isMCP || !strings.Contains(server, "__"))
}

// describeIneffective returns why an allow rule can never match, or "".
func (r *rule) describeIneffective() string {
	switch {
	case !r.isAllow || r.pattern == "":
	case r.path != nil && r.toolGlob != toolRead && r.toolGlob != toolEdit:
		return "only Read(…) and Edit(…) allow paths"
	case r.toolGlob == toolFetch && !strings.HasPrefix(r.pattern, domainPrefix):
		return "use the form WebFetch(domain:example.com)"
	case strings.HasPrefix(r.toolGlob, mcpPrefix):
		return "an MCP tool is allowed by its name alone"
	}
	return ""
}

func (r *rule) matchesTool(tool string) bool {
	if r.toolGlob == tool || !strings.Contains(r.toolGlob, "*") {
		return r.toolGlob == tool
	}
	escapeSlashes := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") } // so that * matches "/"
	// parseRule rejects the characters that could make toolGlob malformed.
	matched, _ := path.Match(escapeSlashes(r.toolGlob), escapeSlashes(tool))
	return matched
}

func (r *rule) String() string { return fmt.Sprintf("%s (%s)", r.text, r.origin) }

// findToolRule returns the first rule that covers every call of one of the tools, or nil.
func (rs rules) findToolRule(tools ...string) *rule {
	return rs.findFirst(func(r *rule) bool { return r.pattern == "" && slices.ContainsFunc(tools, r.matchesTool) })
}

func (rs rules) findFirst(matches func(*rule) bool) *rule {
	if i := slices.IndexFunc(rs, matches); i >= 0 {
		return rs[i]
	}
	return nil
}
