package shellscan

import (
	"slices"
	"strings"
)

// A GitQuery describes the committed content that a git command prints.
type GitQuery struct {
	// TopLevel is the repository's top level, and Dir is the directory in which git runs.
	TopLevel, Dir string
	// Revisions are the operands before "--". Without "--", some may be pathspecs.
	Revisions []string
	// Pathspecs are the operands after "--".
	Pathspecs []string
	// ListArgs are the arguments of a git command that lists a superset of the
	// printed files, NUL-separated and relative to TopLevel. It is nil if there is none.
	ListArgs []string
	// PrintsTrees means that the command prints the files of each revision, not a diff.
	PrintsTrees bool
	// AllCommits means that the content may come from any commit.
	AllCommits bool
}

const (
	// gitCommitFilters are the options of git log that select commits regardless of their diff.
	gitCommitFilters = "-ig --since= --until= --after= --before= --author= --committer= --grep= --all --branches " +
		"--tags --remotes --first-parent --merges --no-merges --reverse --topo-order --date-order " +
		"--cherry-pick --ancestry-path --follow --parents --regexp-ignore-case --all-match --invert-grep " +
		"--walk-reflogs --simplify-by-decoration --no-walk"
	gitCountLimits = "-n= --max-count= --skip="
)

// newGitQuery describes the subcommand command with the arguments parsed. operands excludes the
// pattern of git grep.
func (inv *invocation) newGitQuery(command string, parsed arguments, operands []Word, top string) *GitQuery {
	query := &GitQuery{TopLevel: top, Dir: inv.state.dir}
	for index, operand := range operands {
		if parsed.separatorIndex >= 0 && index >= parsed.separatorIndex {
			query.Pathspecs = append(query.Pathspecs, operand.Text)
		} else {
			query.Revisions = append(query.Revisions, operand.Text)
		}
	}
	operandArgs := slices.Clone(query.Revisions)
	if parsed.separatorIndex >= 0 {
		operandArgs = slices.Concat(operandArgs, []string{"--"}, query.Pathspecs)
	}
	nameOptions := []string{"-z", "--name-only", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv"}
	logOptions := slices.Concat(
		[]string{"log", "--format=", "--diff-merges=separate", "--root", "--no-show-signature"}, nameOptions)
	switch command {
	case "cat-file":
		return query
	case "grep":
		query.PrintsTrees = true
	case "diff":
		query.ListArgs = slices.Concat([]string{"diff"}, nameOptions,
			selectOptions(parsed, "--cached --staged --merge-base"), operandArgs)
	case "stash show":
		query.ListArgs = slices.Concat([]string{"stash", "show", "--include-untracked"}, nameOptions, operandArgs)
	case "show":
		if omitsPatch(parsed) {
			return query
		}
		query.ListArgs = slices.Concat(logOptions, []string{"--no-walk"}, selectCommits(parsed), operandArgs)
	case "log":
		selection := selectCommits(parsed)
		// The caller can cache the files of all commits, but not the result of a full walk.
		query.AllCommits = len(selection) == 0 && len(operands) == 0
		if !query.AllCommits {
			query.ListArgs = slices.Concat(logOptions, selection, operandArgs)
		}
	default:
		query.AllCommits = true
	}
	// An earlier command may move a ref, and names below REVISION:DIRECTORY are not relative to top.
	hasColon := slices.ContainsFunc(query.Revisions, func(revision string) bool { return strings.Contains(revision, ":") })
	query.AllCommits = query.AllCommits || inv.mayHaveChangedFiles || hasColon
	return query
}

// requestsPatch reports whether an option makes git print or search file content.
func requestsPatch(parsed arguments) bool {
	return slices.ContainsFunc(parsed.options, func(o option) bool {
		return o.name == "-L" || optionGrammar(gitPatchOptions).getArity(o.name) != 0
	})
}

// omitsPatch reports whether the options replace the default patch with a summary.
func omitsPatch(parsed arguments) bool {
	return !requestsPatch(parsed) &&
		parsed.hasOption("--stat --shortstat --numstat --name-only --name-status --raw --quiet -s --no-patch")
}

// selectCommits returns options of git log that select a superset of the commits that parsed selects.
func selectCommits(parsed arguments) []string {
	var args []string
	if parsed.hasOption("--graph") {
		args = append(args, "--topo-order")
	}
	// These options depend on the diff, so a count would cover other commits without them.
	if parsed.hasOption("-S -G -L --diff-filter --follow") {
		args = append(args, selectOptions(parsed, gitCommitFilters)...)
		if parsed.hasOption("-n --max-count") || slices.ContainsFunc(parsed.options, option.isDigit) {
			args = append(args, "--do-walk")
		}
		return args
	}
	return append(args, selectOptions(parsed, gitCommitFilters+" -# "+gitCountLimits)...)
}

// selectOptions returns the options in parsed that grammar lists, as arguments in their original
// order.
func selectOptions(parsed arguments, grammar optionGrammar) (args []string) {
	for index, o := range parsed.options {
		switch arity := grammar.getArity(o.name); {
		case o.isDigit() && grammar.getArity("-#") != 0:
			if index > 0 && parsed.options[index-1].isDigit() {
				args[len(args)-1] += o.name[1:] // the parser splits -12 into -1 and -2
			} else {
				args = append(args, o.name)
			}
		case arity == '=':
			args = append(args, o.name, o.value.Text)
		case arity != 0 && o.value.Text != "":
			args = append(args, o.name+"="+o.value.Text)
		case arity != 0:
			args = append(args, o.name)
		}
	}
	return args
}

func (o option) isDigit() bool { return len(o.name) == 2 && o.name[1] >= '0' && o.name[1] <= '9' }
