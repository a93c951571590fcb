package shellscan

import (
	"runtime"
	"slices"
	"strings"
)

const fileTestOperators = "-e -f -d -r -w -x -s -L -h -b -c -p -S"

// An invocation is one call of a program whose effect is being analyzed.
type invocation struct {
	*scanner
	part        *Part
	name        string
	args        []Word
	heredoc     *Word
	state       shellState
	result      outcome
	isRecursive bool
}

func toReadEffect(isSafe bool) Effect {
	if isSafe {
		return EffectRead
	}
	return EffectUnknown
}

func (inv *invocation) analyzeEffect() Effect {
	if inv.isVersionQuery() {
		return EffectRead
	}
	if r, ok := lookupReader(inv.name); ok {
		return inv.analyzeReader(r)
	}
	switch inv.name {
	case "git":
		return inv.analyzeGit()
	case "grep", "egrep", "fgrep":
		return inv.analyzeGrep()
	case "rg":
		return inv.analyzeRipgrep()
	case "find":
		return inv.analyzeFind()
	case "sed":
		return inv.analyzeSed()
	case "awk", "gawk", "mawk":
		return inv.analyzeAwk()
	case "jq":
		return inv.analyzeJq()
	case "mkdir", "touch", "tee":
		return inv.analyzeCreate()
	case "cp", "mv":
		return inv.analyzeTransfer()
	case "rm", "rmdir", "unlink", "truncate", "shred", "ln", "chmod":
		inv.recordWrites(optionGrammar("").parseArguments(inv.args).operands...)
	case "less", "more", "bat", "zcat", "gzip", "bzip2", "xz", "iconv", "split":
		inv.recordReads(optionGrammar("").parseArguments(inv.args).operands...)
	case "dd":
		inv.analyzeDd()
	default:
		if !inv.analyzeShellCommand() {
			return inv.analyzeBuiltin()
		}
	}
	return EffectUnknown
}

func (inv *invocation) isVersionQuery() bool {
	if len(inv.args) != 1 || inv.args[0].Unknown {
		return false
	}
	// The list omits launchers that download or run a project-defined toolchain, such as go, cargo and
	// yarn.
	const programs = "git node python python3 ruby perl gcc g++ cc clang make cmake java rg jq curl bash docker"
	return inv.name == "node" && inv.args[0].Text == "-v" || inv.args[0].Text == "--version" && isOneOf(inv.name, programs)
}

// analyzeBuiltin analyzes shell builtins and utilities that open no file.
func (inv *invocation) analyzeBuiltin() Effect {
	first := Word{}
	if len(inv.args) > 0 {
		first = inv.args[0]
	}
	switch inv.name {
	case "cd":
		var targetDir string
		targetDir, inv.result = inv.scanCd(inv.args, inv.state)
		inv.part.Files = append(inv.part.Files, Access{Path: targetDir})
		return EffectRead
	case "break", "continue":
		jumpState := inv.mergeJumpStates(inv.state)
		inv.jumpState = &jumpState
		return EffectRead
	case "printf":
		// -v and %n assign to a variable, whose name is evaluated.
		if first.Unknown || strings.HasPrefix(first.Text, "-v") || hasCountDirective(first.Text) ||
			first.Text == "--" && (len(inv.args) < 2 || inv.args[1].Unknown || hasCountDirective(inv.args[1].Text)) {
			inv.hasEvaluation, inv.result = true, newUniformOutcome(shellState{dir: inv.state.dir})
			return EffectUnknown
		}
		fallthrough
	case "echo", "true", "false", ":", "exit", "sleep", "seq", "basename", "dirname", "tr", "expr", "pwd", "whoami",
		"id", "groups", "uname", "arch", "nproc", "uptime", "tty", "locale", "getconf",
		"which", "type", "command":
		inv.recordListing(inv.args, inv.state)
		_, isWrapper := lookupWrapper(inv.name)
		hasSecret := slices.ContainsFunc(inv.args, func(w Word) bool { return w.mayBeSecret })
		return toReadEffect(!hasSecret && (!isWrapper || isOneOf(first.Text, "-v -V")))
	case "hostname":
		return toReadEffect(len(inv.args) == 0)
	case "date":
		parsed := optionGrammar("-uR -I? --utc --iso-8601 --rfc-3339= --rfc-email --date=").parseArguments(inv.args)
		setsClock := slices.ContainsFunc(parsed.operands, func(w Word) bool { return !strings.HasPrefix(w.Text, "+") })
		return toReadEffect(!parsed.hasUnknownOption && !setsClock)
	case "set":
		parsed := optionGrammar("-eux -o=").parseArguments(inv.args)
		hasUnsafeOption := slices.ContainsFunc(parsed.getValues("-o"), func(w Word) bool {
			return !isOneOf(w.Text, "pipefail errexit nounset xtrace")
		})
		return toReadEffect(!parsed.hasUnknownOption && !hasUnsafeOption && len(parsed.operands) == 0 &&
			len(parsed.options) > 0)
	case "read":
		parsed := optionGrammar("-r").parseArguments(inv.args)
		inv.result = newUniformOutcome(shellState{dir: inv.state.dir})
		isSafe := !parsed.hasUnknownOption && !slices.ContainsFunc(parsed.operands, func(w Word) bool {
			return strings.Contains(w.Text, "[") || !inv.isSafeShellVariable(w.Text)
		})
		inv.hasEvaluation = inv.hasEvaluation || !isSafe
		return toReadEffect(isSafe)
	case "test", "[":
		return inv.analyzeCondition()
	}
	return EffectUnknown
}

// hasCountDirective reports whether the printf format contains %n, which assigns to a variable.
func hasCountDirective(format string) bool {
	for _, directive := range strings.Split(format, "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "0123456789.*#+-' hjlLtz"), "n") {
			return true
		}
	}
	return false
}

func (inv *invocation) analyzeCondition() Effect {
	if inv.hasConstantOperator() {
		return EffectRead
	}
	isSafe := areKnown(inv.args)
	for i, w := range inv.args {
		if isOneOf(w.Text, fileTestOperators) && i+1 < len(inv.args) {
			inv.recordReads(inv.args[i+1])
		}
		isSafe = isSafe && !isOneOf(w.Text, "-v -R -nt -ot -ef")
	}
	inv.hasEvaluation = inv.hasEvaluation || !isSafe
	return toReadEffect(isSafe)
}

// hasConstantOperator reports whether a test's operator is the same for all values of its operands.
func (inv *invocation) hasConstantOperator() bool {
	args := inv.args
	if inv.name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	if slices.ContainsFunc(inv.args, func(w Word) bool { return w.mayBeSecret || w.Unknown && !w.isSingleArgument }) {
		return false
	}
	return len(args) == 2 && !args[0].Unknown && isOneOf(args[0].Text, "-z -n") ||
		len(args) == 3 && !args[1].Unknown && isOneOf(args[1].Text, "= == != -eq -ne -lt -le -gt -ge")
}

// parsePortableOptions parses the arguments of a tool whose BSD version treats every word after the
// first operand as a file.
func (inv *invocation) parsePortableOptions(grammar optionGrammar) arguments {
	parsed := grammar.parseArguments(inv.args)
	parsed.hasUnknownOption = parsed.hasUnknownOption ||
		parsed.hasOptionAfterOperand && (runtime.GOOS != "linux" || inv.env.Get("POSIXLY_CORRECT") != "")
	return parsed
}

func (inv *invocation) recordReads(words ...Word) { inv.recordTreeReads(nil, words...) }

func (inv *invocation) recordTreeReads(tree *Tree, words ...Word) {
	inv.isRecursive = inv.isRecursive || tree != nil
	for _, w := range words {
		if path := inv.state.resolvePath(w); (w.Text != "-" || w.Unknown) && !isExemptPath(path, false) {
			inv.part.Files = append(inv.part.Files, Access{Path: path, Tree: tree})
		}
	}
}

// defaultToWorkingDir returns the operands, or the working directory if there are none.
func defaultToWorkingDir(operands []Word) []Word {
	if len(operands) == 0 {
		return []Word{{Text: "."}}
	}
	return operands
}
