package permissions

import (
	"slices"
	"strings"

	"weft/plugins/internal/shellscan"
)

// coversCall reports whether every command, file, URL and name of c matches one of rs, which are allow rules
// for its tool. Unlike [call.listRequirements], it exempts nothing for being read-only or because of the mode.
func (rs rules) coversCall(c *call) bool {
	subjects := c.req.Subjects
	if len(c.terminalLines) > 0 || len(c.lines)+len(c.files)+len(subjects.URLs)+len(subjects.Names) == 0 {
		return false
	}
	return matchesEach(c.lines, rs.coversLine) &&
		matchesEach(c.files, func(a access) bool { return a.isFromShell || rs.coversFile(a) }) &&
		matchesEach(subjects.URLs, func(address string) bool {
			return slices.ContainsFunc(rs, func(r *rule) bool { return r.matchURL(address) == definiteMatch })
		}) &&
		matchesEach(subjects.Names, func(name string) bool {
			return slices.ContainsFunc(rs, func(r *rule) bool { return matchWords(r.pattern, name) })
		})
}

func (rs rules) coversFile(a access) bool {
	return slices.ContainsFunc(rs, func(r *rule) bool { return r.path != nil && a.matchesAllPaths(r.path.matchesPath) })
}

func (rs rules) coversLine(line commandLine) bool {
	if slices.ContainsFunc(rs, func(r *rule) bool { return r.pattern == line.text && !strings.Contains(line.text, "*") }) {
		return true
	}
	// A redirection is not among a command's words, so a pattern does not cover the file that it writes.
	redirectsToFile := slices.ContainsFunc(line.Files, func(a shellscan.Access) bool { return a.Write })
	if line.UnresolvedReason != "" || line.MayRunUnlisted || redirectsToFile {
		return false
	}
	return matchesEach(line.Parts, func(part shellscan.Part) bool {
		return len(part.Spellings) == 0 || slices.ContainsFunc(rs, func(r *rule) bool { return r.allowsPart(&part) })
	})
}

func matchesEach[T any](items []T, matches func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !matches(item) })
}
