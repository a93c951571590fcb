package permissions

import (
	"slices"
	"strings"
)

// findBestMatch returns the rule in candidates that matches the call with the highest certainty.
func (c *call) findBestMatch(candidates rules) (best *rule, result matchResult) {
	for _, r := range candidates {
		if m := c.matchRule(r); m > result {
			best, result = r, m
			if result == definiteMatch {
				break
			}
		}
	}
	return best, result
}

// matchRule returns whether r, a deny or ask rule, matches any part of the call.
func (c *call) matchRule(r *rule) matchResult {
	namesTool := slices.ContainsFunc(c.listRestrictionNames(), r.matchesTool)
	if namesTool && r.pattern == "" {
		return definiteMatch
	}
	result := c.matchFiles(r, namesTool)
	if r.pattern == "" {
		return result
	}
	if r.path == nil && (namesTool || r.matchesTool(toolBash)) {
		result = max(result, matchLines(r.pattern, c.lines), matchLines(r.pattern, c.terminalLines))
	}
	if !namesTool {
		return result
	}
	matchesInput, isInputPattern := r.matchInput(c.req.Input)
	result = max(result, toMatchResult(matchesInput))
	subjects := c.req.Subjects
	for _, name := range subjects.Names {
		first, _, _ := strings.Cut(name, " ")
		pattern := strings.ToLower(r.pattern)
		result = max(result, toMatchResult(matchWords(pattern, strings.ToLower(name)) ||
			matchWords(pattern, strings.ToLower(first))))
	}
	if isInputPattern && !strings.Contains(r.pattern, "://") {
		return result
	}
	for _, address := range subjects.URLs {
		result = max(result, r.matchURL(address))
	}
	// The tool declares no subject to match the pattern against.
	if len(subjects.Commands)+len(subjects.TerminalInput)+len(subjects.Names)+len(subjects.URLs) == 0 &&
		(r.path == nil || len(c.files) == 0) {
		result = max(result, possibleMatch)
	}
	return result
}

func (c *call) matchFiles(r *rule, namesTool bool) (result matchResult) {
	if (r.appliesToAccess(false, false) || r.appliesToAccess(true, false)) &&
		slices.ContainsFunc(c.lines, func(l commandLine) bool { return l.MayRunUnlisted }) {
		result = possibleMatch
	}
	for _, a := range c.files {
		switch {
		case !r.appliesToAccess(a.isWrite, namesTool && !a.isFromShell):
		case r.path == nil || a.matchesAnyPath(r.path.matchesPath):
			return definiteMatch
		case a.resolvedPath == "" && (!a.isWrite || r.toolGlob != toolRead):
			result = possibleMatch
		}
	}
	return result
}

// appliesToAccess reports whether r, a deny or ask rule, applies to this kind of file access. Read(…)
// and Edit(…) apply to every tool, and denying a read also denies a write.
func (r *rule) appliesToAccess(isWrite, isByNamedTool bool) bool {
	switch {
	case r.pattern == "":
		return r.toolGlob == toolRead && !isWrite
	case r.path == nil:
		return false
	case r.toolGlob == toolRead:
		return !isWrite || r.isDeny
	case r.toolGlob == toolEdit:
		return isWrite
	}
	return isByNamedTool
}

func matchLines(pattern string, lines []commandLine) (result matchResult) {
	// A pattern such as "curl * | sh" spans several commands.
	spansCommands := strings.ContainsAny(pattern, "|&;<>")
	for _, l := range lines {
		if spansCommands && matchWildcard("*"+pattern+"*", l.text) {
			return definiteMatch
		}
		if l.MayRunUnlisted {
			result = possibleMatch
		}
		for _, part := range l.Parts {
			for _, form := range part.Forms {
				result = max(result, matchForm(pattern, form))
				if result == definiteMatch {
					return result
				}
			}
		}
	}
	return result
}

// listReadRestrictions returns the deny and ask rules that apply to files that the call finds by traversal.
func (c *call) listReadRestrictions() (restrictions rules) {
	for _, r := range slices.Concat(c.denyRules, c.ask) {
		if r.appliesToAccess(false, len(c.lines) == 0 && slices.ContainsFunc(c.listRestrictionNames(), r.matchesTool)) {
			restrictions = append(restrictions, r)
		}
	}
	return restrictions
}

func (r *rule) matchesFile(f file) bool { return r.path == nil || f.matchesAnyPath(r.path.matchesPath) }
