package shellscan

import "strings"

// scanNestedScript scans words that a shell will join and run, and returns the state after them.
func (s *scanner) scanNestedScript(words []Word, current shellState) (after shellState) {
	if !areKnown(words) {
		s.markUnlisted(reasonDynamicScript)
	}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	s.scanInner(func() { after = s.scanScript(strings.Join(texts, " "), current) })
	return after
}

// analyzeShell analyzes a call of bash or a similar shell. Script files are not scanned.
func (inv *invocation) analyzeShell() {
	parsed := arguments{separatorIndex: -1}
	const options optionGrammar = "-abcefhiklmnprstuvxBCEHPT -oO= --login --norc --noprofile --posix --version " +
		"--help --rcfile= --init-file="
	rest := options.parseLeadingOptions(&parsed, inv.args)
	childState := shellState{dir: inv.state.dir}
	switch {
	case parsed.hasUnknownOption || len(rest) > 0 && strings.HasPrefix(rest[0].Text, "+"):
		inv.markUnlisted(describeUnknownCommand(inv.name))
	case parsed.hasOption("--version --help"):
	case parsed.hasOption("-c"):
		inv.scanNestedScript(rest[:min(1, len(rest))], childState)
	case len(rest) > 0 && !parsed.hasOption("-s") && !isStreamPath(rest[0]):
		inv.recordReads(rest[0])
	case inv.heredoc != nil:
		inv.scanNestedScript([]Word{*inv.heredoc}, childState)
	default:
		inv.markUnlisted(reasonShellReadsStdin)
	}
}

// isStreamPath reports whether a script may come from a pipe rather than from a file.
func isStreamPath(w Word) bool {
	return w.Unknown && w.Text == "" || w.Text == "-" || strings.HasPrefix(w.Text, "/dev/") ||
		strings.HasPrefix(w.Text, "/proc/")
}

// analyzeShellCommand analyzes the commands that evaluate code or modify the shell, and reports
// whether inv is such a command.
func (inv *invocation) analyzeShellCommand() bool {
	switch inv.name {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh":
		inv.analyzeShell()
	case "eval":
		script := optionGrammar("").parseLeadingOptions(&arguments{}, inv.args)
		inv.result = newUniformOutcome(inv.scanNestedScript(script, inv.state))
	case "trap":
		rest := optionGrammar("-lp").parseLeadingOptions(&arguments{}, inv.args)
		inv.scanNestedScript(rest[:min(1, len(rest))], shellState{dir: inv.state.dir})
	case "watch":
		var parsed arguments
		const options optionGrammar = "-bcegptwx -n= -d? --interval= --differences --color --no-title --exec"
		inv.scanNestedScript(options.parseLeadingOptions(&parsed, inv.args), inv.state)
		if parsed.hasUnknownOption {
			inv.markUnlisted(describeUnknownCommand("watch"))
		}
	case "source", ".":
		if len(inv.args) > 0 && isStreamPath(inv.args[0]) {
			inv.markUnlisted(reasonDynamicScript)
		}
		inv.recordReads(inv.args[:min(1, len(inv.args))]...)
		inv.result = newUniformOutcome(shellState{dir: inv.state.dir})
	case "alias", "hash", "enable", "su", "runuser", "script", "parallel", "compgen", "fc":
		if len(inv.args) > 0 {
			inv.markUnlisted(describeUnknownCommand(inv.name))
		}
	case "pushd", "popd", "shopt":
		inv.result = outcome{}
	case "mapfile", "readarray", "getopts", "unset", "declare", "typeset", "local", "export", "readonly", "let":
		inv.hasEvaluation, inv.result = true, newUniformOutcome(shellState{dir: inv.state.dir})
	default:
		return false
	}
	return true
}
