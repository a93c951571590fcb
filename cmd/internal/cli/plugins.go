package cli

import (
	"weft/kernel/sdk"
	"weft/plugins/context/attachments"
	"weft/plugins/context/compaction"
	"weft/plugins/context/instructions"
	"weft/plugins/context/skills"
	"weft/plugins/policy/checks"
	"weft/plugins/policy/hooks"
	"weft/plugins/policy/loopguard"
	"weft/plugins/policy/permissions"
	"weft/plugins/policy/trust"
	"weft/plugins/providers/anthropic"
	"weft/plugins/providers/auth"
	"weft/plugins/providers/chatcompletions"
	"weft/plugins/providers/gemini"
	"weft/plugins/providers/models"
	"weft/plugins/providers/openai"
	"weft/plugins/sessions/browser"
	"weft/plugins/sessions/checkpoints"
	"weft/plugins/sessions/export"
	"weft/plugins/sessions/fork"
	"weft/plugins/sessions/importers/claude"
	"weft/plugins/sessions/importers/codex"
	"weft/plugins/sessions/importers/opencode"
	"weft/plugins/sessions/importers/pi"
	exports "weft/plugins/sessions/importers/weft"
	"weft/plugins/sessions/journal"
	"weft/plugins/sessions/tree"
	"weft/plugins/sessions/worktrees"
	"weft/plugins/surfaces/acp"
	"weft/plugins/surfaces/headless"
	"weft/plugins/surfaces/plain"
	"weft/plugins/system/demo"
	"weft/plugins/system/doctor"
	"weft/plugins/system/pluginmanager"
	"weft/plugins/system/welcome"
	"weft/plugins/tasks/agents"
	"weft/plugins/tasks/board"
	"weft/plugins/tasks/review"
	"weft/plugins/tasks/workflows"
	"weft/plugins/tools/askuser"
	"weft/plugins/tools/files"
	"weft/plugins/tools/mcp"
	"weft/plugins/tools/search"
	"weft/plugins/tools/shell"
	"weft/plugins/tools/toolsearch"
	"weft/plugins/tools/web"
	"weft/tui"
)

// BundledPlugins returns new instances of the compiled-in plugins. If two register a contribution with the
// same name, the earlier one takes precedence.
func BundledPlugins() []sdk.Plugin {
	return []sdk.Plugin{
		journal.New(),
		permissions.New(),
		hooks.New(),
		trust.New(),
		anthropic.New(),
		openai.New(),
		gemini.New(),
		chatcompletions.New(),
		auth.New(),
		models.New(),
		files.New(),
		attachments.New(),
		search.New(),
		web.New(),
		shell.New(),
		mcp.New(),
		toolsearch.New(),
		board.New(),
		askuser.New(),
		agents.New(),
		worktrees.New(),
		workflows.New(),
		checks.New(),
		checkpoints.New(),
		browser.New(),
		exports.New(),
		codex.New(),
		pi.New(),
		claude.New(), // claude and opencode are last: they parse much of a file before rejecting it
		opencode.New(),
		tree.New(),
		export.New(),
		fork.New(),
		compaction.New(),
		loopguard.New(),
		welcome.New(),
		doctor.New(),
		skills.New(),
		instructions.New(),
		review.New(),
		pluginmanager.New(),
		demo.New(),
		tui.New(),
		headless.New(),
		plain.New(),
		acp.New(),
	}
}
