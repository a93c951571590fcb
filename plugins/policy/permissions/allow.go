package permissions

import (
	"fmt"
	"slices"
	"strings"

	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

// listRequirements returns the parts of the call that need the user's approval.
func (c *call) listRequirements() (requirements []approvalRequirement) {
	subjects, traits := c.req.Subjects, c.req.Traits
	if c.mode == modeBypass || traits.Trusted && traits.SessionOnly {
		return nil
	}
	if toolRule := c.getAllowRules().findToolRule(c.listAllowNames()...); toolRule != nil {
		return c.listUncoveredRequirements(toolRule)
	}
	if !traits.Trusted || len(c.lines)+len(c.terminalLines)+len(c.files)+len(subjects.URLs) == 0 && !traits.ReadOnly {
		return c.listUnknownToolRequirements()
	}
	if len(c.terminalLines) > 0 {
		return []approvalRequirement{{reason: "the call sends input to a running program"}}
	}
	for _, address := range subjects.URLs {
		if !c.hasAllowRule(func(r *rule) bool { return r.matchURL(address) == definiteMatch }) {
			host, _ := parseHostPort(address)
			requirements = append(requirements, approvalRequirement{"the call contacts " + host, c.suggestDomainRule(host)})
		}
	}
	for _, line := range c.lines {
		matchesWholeLine := func(r *rule) bool {
			return r.pattern == line.text && !strings.Contains(line.text, "*") && r.learnedScope == ""
		}
		if c.hasAllowRule(matchesWholeLine) {
			continue
		}
		requirements = append(requirements, c.listLineRequirements(line)...)
	}
	for _, fileAccess := range c.files {
		if !fileAccess.isFromShell {
			requirements = append(requirements, c.listFileRequirements(fileAccess)...)
		}
	}
	return requirements
}

// listUncoveredRequirements returns the requirements that toolRule, a rule without a pattern, does not
// cover. A rule learned from a permission prompt covers only the project, and only a Read rule lets a
// search read secret files.
func (c *call) listUncoveredRequirements(toolRule *rule) (requirements []approvalRequirement) {
	for _, fileAccess := range c.files {
		if fileAccess.isFromShell {
			continue
		}
		isOutsideScope := toolRule.learnedScope != "" &&
			(c.findProjectDir(fileAccess.resolvedPath) == "" || c.describeSensitivity(fileAccess) != "")
		if isOutsideScope || !fileAccess.isWrite && c.isSecret(fileAccess.file) {
			requirements = append(requirements, c.listFileRequirements(fileAccess)...)
		}
	}
	return requirements
}

func (c *call) listUnknownToolRequirements() []approvalRequirement {
	names := c.req.Subjects.Names
	var requirements []approvalRequirement
	for _, name := range names {
		if !c.hasAllowRule(func(r *rule) bool { return matchWords(r.pattern, name) }) {
			requirements = append(requirements,
				approvalRequirement{"the call uses " + abbreviateCommand(name), c.suggestExactRule(name)})
		}
	}
	if len(names) > 0 {
		return requirements
	}
	return []approvalRequirement{{"the effects of this tool are unknown", c.suggestToolRule()}}
}

// hasAllowRule reports whether matches is true for an allow rule of the call's tool that has a
// pattern.
func (c *call) hasAllowRule(matches func(*rule) bool) bool {
	tools := c.listAllowNames()
	return c.getAllowRules().findFirst(func(r *rule) bool {
		return r.pattern != "" && r.path == nil && slices.ContainsFunc(tools, r.matchesTool) &&
			r.describeIneffective() == "" && matches(r)
	}) != nil
}

func (c *call) listLineRequirements(line commandLine) (requirements []approvalRequirement) {
	if line.UnresolvedReason != "" {
		requirements = append(requirements, approvalRequirement{reason: line.UnresolvedReason})
	}
	var nestedReasons []string
	for i := range line.Parts {
		part := &line.Parts[i]
		if len(part.Spellings) == 0 || c.hasAllowRule(func(r *rule) bool { return r.allowsPart(part) }) {
			continue
		}
		needsApproval := part.Effect == shellscan.EffectUnknown ||
			part.Effect == shellscan.EffectWrite && c.mode != modeAcceptEdits
		switch {
		case needsApproval && part.Inner:
			nestedReasons = append(nestedReasons, describePart(part))
		case needsApproval:
			requirements = append(requirements, approvalRequirement{describePart(part), c.suggestCommandRule(part)})
		case !part.Inner:
			requirements = append(requirements, c.listPartRequirements(part)...)
		}
	}
	requirements = append(requirements, c.listPartRequirements(nil)...)
	if len(requirements) == 0 {
		return nil
	}
	// Approval of the outer command covers a nested one, which therefore adds no rule.
	for _, reason := range nestedReasons {
		requirements = append(requirements, approvalRequirement{reason, requirements[0].rule})
	}
	return requirements
}

// describePart abbreviates a command, but keeps every option, such as --force.
func describePart(part *shellscan.Part) string {
	words := []string{"the call runs", abbreviateCommand(part.Spellings[len(part.Spellings)-1])}
	if strings.HasSuffix(words[1], "…") {
		visible := strings.Fields(words[1])
		for _, word := range part.Words {
			if strings.HasPrefix(word.Text, "-") && !slices.Contains(visible, word.Text) {
				words = append(words, abbreviateCommand(word.Text))
			}
		}
	}
	return strings.Join(words, " ")
}

// listPartRequirements checks the files of part, or those that the shell itself opens if part is nil.
// After maxSuggestedRules files, it only counts those whose directory is already listed.
func (c *call) listPartRequirements(part *shellscan.Part) (requirements []approvalRequirement) {
	omittedCount := 0
	for _, fileAccess := range c.files {
		if !fileAccess.isFromShell || fileAccess.part != part || fileAccess.isInnerCommand {
			continue
		}
		for _, requirement := range c.listFileRequirements(fileAccess) {
			hasSameRule := func(listed approvalRequirement) bool { return listed.rule == requirement.rule }
			if len(requirements) >= maxSuggestedRules && requirement.rule != "" &&
				slices.ContainsFunc(requirements, hasSameRule) {
				omittedCount++
			} else {
				requirements = append(requirements, requirement)
			}
		}
	}
	if omittedCount > 0 {
		requirements = append(requirements,
			approvalRequirement{fmt.Sprintf("and %d more in the same directories", omittedCount), requirements[0].rule})
	}
	return requirements
}

func (r *rule) allowsPart(part *shellscan.Part) bool {
	if part.PrefixIsAmbiguous && strings.Contains(r.pattern, "*") {
		return false
	}
	return slices.ContainsFunc(part.Spellings, func(text string) bool { return matchWords(r.pattern, text) })
}

// listFileRequirements checks fileAccess, including the descendants of a recursive one.
func (c *call) listFileRequirements(fileAccess access) []approvalRequirement {
	verb := "reads"
	if fileAccess.isWrite {
		verb = "changes"
	}
	if fileAccess.resolvedPath == "" {
		return []approvalRequirement{{reason: fmt.Sprintf("the call %s a file whose path cannot be determined", verb)}}
	}
	reason := c.describeSensitivity(fileAccess)
	if !c.allowsFile(fileAccess, reason != "") {
		isInProject := c.findProjectDir(fileAccess.resolvedPath) != ""
		switch {
		case reason != "":
			return []approvalRequirement{{
				reason: fmt.Sprintf("the call %s %s, which %s", verb, c.formatPath(fileAccess.file), reason),
			}}
		case !isInProject && (fileAccess.isWrite || !c.isAlwaysReadable(fileAccess.resolvedPath)):
			reason = fmt.Sprintf("the call %s %s, outside the project", verb, c.formatPath(fileAccess.file))
			return []approvalRequirement{{reason, c.suggestDirectoryRule(fileAccess)}}
		case fileAccess.isWrite && c.mode != modeAcceptEdits:
			reason = "the call changes " + c.formatPath(fileAccess.file)
			return []approvalRequirement{{reason, c.suggestDirectoryRule(fileAccess)}}
		}
	}
	if reason := c.describeSensitiveDescendant(fileAccess); reason != "" {
		return []approvalRequirement{{reason: reason}}
	}
	return nil
}

// describeSensitivity returns why fileAccess needs approval even inside the project, or "".
func (c *call) describeSensitivity(fileAccess access) string {
	switch {
	case fileAccess.isWrite && c.isProtected(fileAccess.file):
		return "is protected"
	case c.isSecret(fileAccess.file):
		return "may contain secrets"
	}
	return ""
}

func (c *call) isAlwaysReadable(target string) bool {
	return slices.ContainsFunc(c.getReadableDirs(), func(dir string) bool { return paths.IsWithin(dir, target) })
}

// allowsFile reports whether an allow rule covers fileAccess. A directory's rule excludes its sensitive files.
func (c *call) allowsFile(fileAccess access, isSensitive bool) bool {
	return c.getAllowRules().findFirst(func(r *rule) bool {
		switch {
		case r.toolGlob != toolEdit && (r.toolGlob != toolRead || fileAccess.isWrite):
			return false
		case r.path == nil:
			return r.toolGlob == toolRead && r.learnedScope == ""
		case isSensitive && !r.path.matchesExactPath(fileAccess.resolvedPath) &&
			(r.learnedScope != "" || !isSecretName(r.pattern) && !isProtectedName(r.pattern)):
			return false
		}
		return fileAccess.matchesAllPaths(r.path.matchesPath)
	}) != nil
}

// abbreviateCommand truncates text for use in a reason. The permission prompt shows the full command.
func abbreviateCommand(text string) string {
	const maxRunes = 60
	firstLine, _, isMultiline := strings.Cut(text, "\n")
	if truncated := fmt.Sprintf("%.*s", maxRunes, firstLine); isMultiline || truncated != firstLine {
		return truncated + "…"
	}
	return text
}
