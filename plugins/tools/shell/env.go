package shell

import (
	"slices"

	"weft/kernel/sdk"
)

// buildEnvironment returns a command's environment. Of two entries with the same name, the later one
// applies.
func (p *Plugin) buildEnvironment(tty bool) sdk.Env {
	outerTerminalVars := []string{
		"COLUMNS", "LINES", "COLORTERM", "COLORFGBG", "TERMCAP", "GPG_TTY", "SSH_TTY",
		"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "LC_TERMINAL", "LC_TERMINAL_VERSION",
		"TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME",
		"ITERM_SESSION_ID", "KITTY_WINDOW_ID", "KITTY_PID", "WEZTERM_PANE", "ALACRITTY_WINDOW_ID",
		"KONSOLE_VERSION", "VTE_VERSION", "WT_SESSION",
	}
	term := "TERM=dumb"
	if tty {
		term = "TERM=xterm-256color"
	}
	return append(p.workspace.Env.Without(slices.Concat(outerTerminalVars, p.secretVars)...), term,
		"PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat",
		"BAT_PAGER=cat", "DELTA_PAGER=cat", "PSQL_PAGER=cat", "AWS_PAGER=",
		"EDITOR=false", "VISUAL=false",
		"GIT_PAGER="+buildGitProgram("core.pager", "exec cat"),
		// With a no-op editor git accepts its default message, so that a merge or a rebase continues.
		"GIT_EDITOR="+buildGitProgram("core.editor", `for editor in "$VISUAL" "$EDITOR"; do `+
			`[ "${editor:-false}" = false ] || { eval "$editor \"\$@\""; exit; }; done`),
		"GIT_SEQUENCE_EDITOR="+buildGitProgram("sequence.editor", `eval "${GIT_EDITOR:-true} \"\$@\""`),
	)
}

// buildGitProgram returns a value for a variable such as GIT_EDITOR, which overrides key
// in every scope of git's configuration. The value runs the program that "git -c" gives
// for key, or else the script fallback, and so never one from a configuration file.
func buildGitProgram(key, fallback string) string {
	return `/bin/sh -c 'setting=${GIT_CONFIG_PARAMETERS:+$(git config --show-scope --get ` + key + ` 2>/dev/null)}; ` +
		`case $setting in command??*) eval "${setting#command?} \"\$@\"";; *) ` + fallback + `;; esac' ` + key
}
