package skills

import (
	"cmp"
	"path/filepath"
	"slices"

	"weft/kernel/sdk"
)

type entryKind string

const (
	kindSkill   entryKind = "skill"
	kindCommand entryKind = "command"
)

// A searchRoot is a directory of skills or of commands.
type searchRoot struct {
	path      string
	kind      entryKind
	dialect   *dialect
	inProject bool
	isFlat    bool // subdirectories are not searched
	// isNested marks a root below the working directory. It was found during
	// a session, so project trust does not cover it.
	isNested bool
}

// listRoots returns the search roots in order of precedence.
func listRoots(ws sdk.Workspace) []searchRoot {
	resolveDir := func(variable, defaultDir string) string { return ws.Abs(cmp.Or(ws.Env.Get(variable), defaultDir)) }
	claudeHome, codexHome := resolveDir("CLAUDE_CONFIG_DIR", "~/.claude"), resolveDir("CODEX_HOME", "~/.codex")
	opencodeHome, piHome := filepath.Join(
		resolveDir("XDG_CONFIG_HOME", "~/.config"), "opencode",
	), resolveDir("PI_CODING_AGENT_DIR", "~/.pi/agent")

	var roots []searchRoot
	var r searchRoot
	addUser := func(parts ...string) {
		r.path, r.inProject = filepath.Join(parts...), false
		roots = append(roots, r)
	}
	addProject := func(subdir string) {
		for dir := ws.Dir; ; dir = filepath.Dir(dir) {
			r.path, r.inProject = filepath.Join(dir, subdir), true
			roots = append(roots, r)
			if len(dir) <= len(ws.Root) {
				return
			}
		}
	}
	addWeftAndClaude := func(subdir string) {
		addProject(".weft/" + subdir)
		addUser(ws.ConfigDir, subdir)
		addUser(claudeHome, subdir)
		addProject(".claude/" + subdir)
	}
	addOpencode := func(subdir string) {
		addProject(".opencode/" + subdir + "s")
		addProject(".opencode/" + subdir)
		addUser(opencodeHome, subdir+"s")
		addUser(opencodeHome, subdir)
	}

	r = searchRoot{kind: kindSkill, dialect: claudeDialect}
	addWeftAndClaude("skills")
	r.dialect = standardSkill
	addProject(".agents/skills")
	addUser(ws.Home, ".agents/skills")
	addUser(codexHome, "skills")
	addUser("/etc/codex/skills")
	r.dialect = opencodeSkill
	addOpencode("skill")
	r.dialect = standardSkill
	addProject(".pi/skills")
	addUser(piHome, "skills")

	r = searchRoot{kind: kindCommand, dialect: claudeDialect}
	addWeftAndClaude("commands")
	r.dialect = opencodeCommand
	addOpencode("command")
	r.dialect, r.isFlat = piPrompt, true
	addProject(".pi/prompts")
	addUser(piHome, "prompts")

	// If the project is the home directory, a project root can equal
	// a user root. Retain only the user root.
	return slices.DeleteFunc(slices.Clone(roots), func(r searchRoot) bool {
		return r.inProject &&
			slices.ContainsFunc(roots, func(userRoot searchRoot) bool { return !userRoot.inProject && userRoot.path == r.path })
	})
}
