package permissions

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/shellscan"
	"weft/plugins/internal/toolname"
)

// A call is a policy request, parsed into the commands and file accesses that rules match.
type call struct {
	*Plugin
	req       sdk.PolicyRequest
	sessions  []managedSession // the request's session and its ancestors, root last
	mode      mode
	denyRules rules

	lines         []commandLine
	terminalLines []commandLine
	// files holds the accesses of a file tool and of every command line.
	files []access

	git             gitCache
	committedFiles  map[*shellscan.GitQuery][]string // cache of listCommittedFiles
	getAllowRules   func() rules
	getReadableDirs func() []string // directories that are readable without a rule
}

type commandLine struct {
	shellscan.Line
	text string
}

// An access is a read or write of one file.
type access struct {
	file
	isWrite bool
	tree    *shellscan.Tree
	// part is the command that accesses the file. It is nil for a file tool and for the shell itself.
	part           *shellscan.Part
	isFromShell    bool
	isInnerCommand bool
}

// parseCall does not use req.Session, because hooks match rules without a session.
func (p *Plugin) parseCall(req sdk.PolicyRequest) *call {
	c := &call{Plugin: p, req: req, git: gitCache{workspace: p.workspace}}
	for _, path := range req.Subjects.Reads {
		c.files = append(c.files, access{file: p.resolveFile(path)})
	}
	for _, path := range req.Subjects.Writes {
		c.files = append(c.files, access{file: p.resolveFile(path), isWrite: true})
	}
	for _, text := range req.Subjects.Commands {
		c.lines = append(c.lines, c.scanLine(text))
	}
	for _, text := range req.Subjects.TerminalInput {
		c.terminalLines = append(c.terminalLines, c.scanLine(normalizeKeystrokes(text)))
	}
	return c
}

// normalizeKeystrokes converts Enter, Ctrl+C and Ctrl+D in text to line feeds, since each starts a new
// command line.
func normalizeKeystrokes(text string) string {
	return strings.NewReplacer("\r", "\n", "\x03", "\n", "\x04", "\n").Replace(text)
}

func (c *call) scanLine(text string) commandLine {
	dir := cmp.Or(c.req.Subjects.Dir, c.workspace.Dir)
	l := commandLine{shellscan.Scan(text, dir, c.workspace.Env), strings.TrimSpace(text)}
	for _, a := range l.Files {
		c.files = append(c.files, access{
			file: c.resolveFile(a.Path), isWrite: a.Write, isFromShell: true, isInnerCommand: a.Inner,
		})
	}
	for i := range l.Parts {
		part := &l.Parts[i]
		for _, a := range part.Files {
			c.files = append(c.files, access{
				file: c.resolveFile(a.Path), isWrite: a.Write, tree: a.Tree, part: part, isFromShell: true,
				isInnerCommand: part.Inner,
			})
		}
	}
	return l
}

// buildCall parses req, and adds the mode and the rules of its session.
func (p *Plugin) buildCall(req sdk.PolicyRequest, ruleSets ...temporaryRuleSet) *call {
	c := p.parseCall(req)
	c.sessions = p.listLineage(req.Session)
	temporary := p.collectTurnRules(c.sessions)
	for _, ruleSet := range ruleSets {
		temporary.allow, temporary.deny = append(temporary.allow, ruleSet.allow...), append(temporary.deny, ruleSet.deny...)
	}
	c.mode, c.denyRules = p.getMode(req.Session), p.deny
	if len(temporary.deny) > 0 {
		c.denyRules = slices.Concat(p.deny, temporary.deny)
	}
	c.getAllowRules = sync.OnceValue(func() rules {
		return slices.Concat(p.allow, temporary.allow, p.listLearnedRules(req.Session))
	})
	c.getReadableDirs = sync.OnceValue(func() []string { return p.listReadableDirs(c.sessions) })
	return c
}

// listAllowNames returns the tool names whose allow rules cover the call. Suggested rules use the
// first. RuleAlias applies only to a trusted call.
func (c *call) listAllowNames() []string {
	if c.req.RuleAlias != "" && c.req.Traits.Trusted {
		return []string{c.req.RuleAlias, c.req.Tool}
	}
	return c.listToolNames()
}

// listToolNames returns the tool's name and, for an MCP tool, its names before sanitization and
// truncation.
func (c *call) listToolNames() []string {
	names := []string{c.req.Tool}
	if fullName := c.req.FullName; strings.HasPrefix(fullName, mcpPrefix) {
		names = append(names, fullName)
		// A sanitized name that was not truncated may collide with another tool's name.
		if untruncated := toolname.Sanitize(fullName); len(untruncated) > toolname.MaxBytes {
			names = append(names, untruncated)
		}
	}
	return names
}

// listRestrictionNames returns the tools whose deny and ask rules cover a call.
func (c *call) listRestrictionNames() []string {
	switch c.req.RuleAlias {
	case "":
		return c.listToolNames()
	case toolEdit:
		return []string{c.req.Tool, toolEdit, "Write"} // a patch also creates and replaces files
	}
	return []string{c.req.Tool, c.req.RuleAlias}
}

// isReadOnly reports whether the call may run in plan mode.
func (c *call) isReadOnly() bool {
	traits := c.req.Traits
	if !traits.Trusted || len(c.terminalLines) > 0 ||
		slices.ContainsFunc(c.files, func(a access) bool { return a.isWrite }) && !traits.SessionOnly {
		return false
	}
	if len(c.lines) == 0 {
		return traits.SessionOnly || traits.ReadOnly
	}
	return !slices.ContainsFunc(c.lines, func(l commandLine) bool {
		return l.UnresolvedReason != "" ||
			slices.ContainsFunc(l.Parts, func(part shellscan.Part) bool { return part.Effect != shellscan.EffectRead })
	})
}

// formatPath returns the path of f for display.
func (c *call) formatPath(f file) string {
	return c.workspace.DisplayPath(cmp.Or(f.resolvedPath, f.lexicalPath))
}
