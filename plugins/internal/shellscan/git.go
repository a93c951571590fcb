package shellscan

import (
	"path/filepath"
	"slices"
	"strings"
)

const (
	gitSummaryOptions = "-z -MCB? --stat --shortstat --numstat --dirstat --summary --compact-summary --name-only " +
		"--name-status --raw --no-patch --diff-filter= --find-renames --find-copies --no-renames --relative " +
		"--color --no-color --no-ext-diff --no-textconv --abbrev --exit-code --quiet "
	gitPatchOptions = "-pubwW -U? -SG= --patch --unified --word-diff --color-words --color-moved --check " +
		"--minimal --patience --histogram --no-prefix --function-context --ignore-all-space " +
		"--ignore-space-change --ignore-blank-lines --ignore-space-at-eol --cc "
	gitRevisionOptions = "-# -ig -n= --max-count= --skip= --since= --until= --after= --before= --author= " +
		"--committer= --grep= --date= --all --branches --tags --remotes --oneline --graph --decorate " +
		"--no-decorate --pretty --format --abbrev-commit --first-parent --merges --no-merges --reverse " +
		"--topo-order --date-order --left-right --cherry-pick --ancestry-path --follow --parents " +
		"--regexp-ignore-case --all-match --invert-grep --walk-reflogs --simplify-by-decoration --no-walk " +
		"--count "
	gitRefOptions = "--list --contains --no-contains --merged --no-merged --points-at= --sort= --format= --color " +
		"--no-color --column --no-column "
)

// getGitGrammar returns the option grammar of a subcommand that has a read-only form.
func getGitGrammar(command string) (optionGrammar, bool) {
	switch command {
	case "status":
		return "-sbz -u? --short --branch --long --porcelain --untracked-files --ignored --show-stash " +
			"--no-renames --ahead-behind", true
	case "diff":
		return gitSummaryOptions + gitPatchOptions + "-R --cached --staged --merge-base", true
	case "log", "show", "stash list", "stash show", "reflog", "reflog show":
		return gitSummaryOptions + gitPatchOptions + gitRevisionOptions + "-s -L=", true
	case "rev-list":
		return gitRevisionOptions, true
	case "shortlog":
		return "-sne -# --summary --numbered --email --all --no-merges --since= --until= --author=", true
	case "blame":
		return "-bceflnpstw -MC? -L= --porcelain --line-porcelain --show-email --date=", true
	case "grep":
		return "-acEFGhHiIlLnoPpqvwWz -# -ABCem= --cached --count --line-number --ignore-case --word-regexp " +
			"--invert-match --name-only --files-with-matches --extended-regexp --fixed-strings --perl-regexp " +
			"--heading --break --full-name --color --no-color --and --or --not", true
	case "cat-file":
		return "-epst", true
	case "ls-files":
		return "-cdimostuvz --cached --deleted --modified --others --ignored --stage --unmerged --directory " +
			"--exclude-standard --full-name --error-unmatch --eol", true
	case "ls-tree":
		return "-dlrtz --name-only --long --full-name --full-tree --abbrev", true
	case "rev-parse":
		return "-q --abbrev-ref --short --verify --quiet --symbolic-full-name --show-toplevel --show-prefix " +
			"--show-cdup --git-dir --git-common-dir --absolute-git-dir --is-inside-work-tree " +
			"--is-bare-repository --is-shallow-repository", true
	case "describe":
		return "--tags --always --all --long --abbrev --contains --exact-match --first-parent --match= --dirty", true
	case "merge-base":
		return "-a --all --is-ancestor --fork-point --octopus", true
	case "show-ref", "for-each-ref", "name-rev", "count-objects", "check-ignore", "cherry", "worktree list":
		return "-vqH --heads --tags --verify --hash --name-only --porcelain --verbose --sort= --format= --count=", true
	case "branch":
		return gitRefOptions + "-alrv --all --remotes --verbose --show-current", true
	case "tag":
		return gitRefOptions + "-l -n?", true
	case "remote", "remote get-url":
		return "-v --verbose --push --all", true
	case "symbolic-ref":
		return "-q --quiet --short", true
	case "config":
		return "--get --local --global", true
	}
	return "", false
}

func (inv *invocation) analyzeGit() Effect {
	var global arguments
	const globalOptions optionGrammar = "-P -Cc= --no-pager --no-optional-locks --literal-pathspecs --git-dir= " +
		"--work-tree= --namespace= --config-env="
	rest := globalOptions.parseLeadingOptions(&global, inv.args)
	if len(rest) == 0 {
		return EffectUnknown
	}
	if len(global.options) > 0 {
		inv.part.Forms = append(inv.part.Forms, listForms(append([]Word{{Text: "git", sourceText: "git"}}, rest...))...)
	}
	definesAlias := func(w Word) bool { return strings.HasPrefix(strings.ToLower(w.Text), "alias.") }
	if slices.ContainsFunc(global.getValues("-c --config-env"), definesAlias) {
		inv.markUnlisted("the command defines a git alias")
	}
	for _, dir := range global.getValues("-C") {
		inv.state.dir = inv.state.resolvePath(dir)
	}
	command, rest := rest[0].Text, rest[1:]
	if isOneOf(command, "stash reflog remote worktree") && len(rest) > 0 && !strings.HasPrefix(rest[0].Text, "-") {
		command, rest = command+" "+rest[0].Text, rest[1:]
	}
	options, ok := getGitGrammar(command)
	if !ok {
		return EffectUnknown
	}
	parsed := options.parseArguments(rest)
	topLevel, isSafeRepo := findRepository(inv.state.dir)
	inv.part.Files = append(inv.part.Files, Access{Path: inv.state.dir})
	isInsideRepo := inv.recordGitFiles(command, parsed, topLevel)
	overridesRepo := global.hasUnknownOption ||
		global.hasOption("-c --git-dir --work-tree --namespace --config-env") || inv.env.Get("GIT_DIR") != ""
	return toReadEffect(isSafeRepo && isInsideRepo && !overridesRepo && !parsed.hasUnknownOption &&
		areKnown(inv.args) && isListingForm(command, parsed))
}

// isListingForm reports whether a subcommand that can also write is used in its listing form.
func isListingForm(command string, parsed arguments) bool {
	switch command {
	case "branch", "tag":
		return len(parsed.operands) == 0 || parsed.hasOption("-l --list --contains --no-contains --merged --no-merged")
	case "remote", "reflog":
		return len(parsed.operands) == 0
	case "symbolic-ref":
		return len(parsed.operands) == 1
	case "config": // other keys may contain a token
		return len(parsed.operands) == 1 &&
			isOneOf(parsed.operands[0].Text, "user.name user.email core.autocrlf init.defaultBranch remote.origin.url")
	}
	return true
}

// recordGitFiles records the files that a subcommand prints. It returns false for an operand outside the
// repository, with which "git diff" compares arbitrary directories.
func (inv *invocation) recordGitFiles(command string, parsed arguments, topLevel string) (isInsideRepo bool) {
	operands := parsed.operands
	if command == "grep" && !parsed.hasOption("-e") && len(operands) > 0 && parsed.separatorIndex != 0 {
		operands, parsed.separatorIndex = operands[1:], parsed.separatorIndex-1
	}
	isInsideRepo = true
	for _, w := range slices.Concat(operands, parsed.getValues("-L")) {
		if _, revisionPath, found := strings.CutLast(w.Text, ":"); found { // REVISION:PATH
			w.Text = revisionPath
			if topLevel != "" && !strings.HasPrefix(w.Text, "./") && !strings.HasPrefix(w.Text, "../") {
				w.Text = topLevel + "/" + w.Text
			}
		}
		inv.recordReads(w)
		isInsideRepo = isInsideRepo && strings.HasPrefix(filepath.Clean(inv.state.resolvePath(w))+"/", topLevel+"/")
	}
	hasPatch, isSummary := requestsPatch(parsed), omitsPatch(parsed)
	hasRevisions := len(operands) > 0 && parsed.separatorIndex != 0
	tree := &Tree{Git: History, Query: inv.newGitQuery(command, parsed, operands, topLevel)}
	switch {
	case parsed.hasOption("--no-index --untracked"):
		inv.recordTreeReads(&Tree{}, defaultToWorkingDir(operands)...)
		return false
	case command == "diff" && !isSummary, command == "grep":
		switch {
		case !hasRevisions && !parsed.hasOption("--cached --staged"):
			tree.Git = Tracked
		case !hasRevisions || operands[0].Text == "HEAD" && (len(operands) == 1 || parsed.separatorIndex == 1):
			tree.Git = Head
		}
	case isOneOf(command, "show cat-file") && len(operands) > 0 &&
		!slices.ContainsFunc(operands, func(w Word) bool { return !isRevisionPath(w.Text) }):
		return isInsideRepo
	case command == "cat-file" && parsed.hasOption("-e -s -t"):
		return isInsideRepo
	case command == "show", command == "cat-file": // the operand may be a blob
	case command == "stash show" && !isSummary: // stash.showPatch may be set
	case !hasPatch || !isOneOf(strings.Fields(command)[0], "log stash reflog"):
		return isInsideRepo
	}
	paths := []Word{{Text: topLevel, Unknown: topLevel == ""}}
	if parsed.separatorIndex >= 0 && parsed.separatorIndex < len(operands) && isOneOf(command, "diff log") &&
		!parsed.hasOption("--follow") &&
		!slices.ContainsFunc(operands, func(w Word) bool { return strings.ContainsAny(w.Text, `:*?[\`) }) {
		paths = operands[parsed.separatorIndex:]
	}
	inv.recordTreeReads(tree, paths...)
	return isInsideRepo
}

// isRevisionPath reports whether an operand is REVISION:PATH, rather than a search or a date that contains
// a colon.
func isRevisionPath(operand string) bool {
	return strings.Count(operand, ":") == 1 && operand[0] != ':' && !strings.Contains(operand, "{")
}
