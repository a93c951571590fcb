package shellscan

import (
	"slices"
	"strings"
)

const grepOptions = "-abcEFGhHiIlLnoPqrRsTUvwxzZ -# -ABCefm= --after-context= --before-context= --context= " +
	"--max-count= --regexp= --file= --include= --exclude= --exclude-dir= --binary-files= --label= " +
	"--color --colour --count --extended-regexp --fixed-strings --basic-regexp --perl-regexp " +
	"--ignore-case --invert-match --word-regexp --line-regexp --line-number --only-matching --quiet " +
	"--silent --no-messages --files-with-matches --files-without-match --with-filename --no-filename " +
	"--recursive --dereference-recursive --text --null --null-data --byte-offset --line-buffered " +
	"--no-group-separator"

const ripgrepOptions = "-.0abcFHiILlNnoPpqSsUuvwx -ABCdeEfgjMmrtT= --after-context= --before-context= --context= " +
	"--max-count= --max-depth= --max-columns= --max-filesize= --regexp= --file= --glob= --iglob= --type= " +
	"--type-not= --replace= --sort= --sortr= --color= --threads= --encoding= --count --count-matches " +
	"--files --files-with-matches --files-without-match --fixed-strings --follow --hidden --no-ignore " +
	"--no-ignore-vcs --unrestricted --ignore-case --smart-case --case-sensitive --invert-match " +
	"--word-regexp --line-regexp --line-number --no-line-number --only-matching --quiet --no-messages " +
	"--with-filename --no-filename --heading --no-heading --column --vimgrep --json --multiline " +
	"--multiline-dotall --pcre2 --text --null --trim --stats --pretty --passthru --type-list " +
	"--max-columns-preview --no-config"

// listSearchRoots returns the paths to search, and records reads of the pattern files.
func (inv *invocation) listSearchRoots(parsed arguments) []Word {
	inv.recordReads(parsed.getValues("-f --file")...)
	if len(parsed.operands) == 0 || parsed.hasOption("-e -f --regexp --file --files") ||
		parsed.hasUnknownOption && len(parsed.operands) > 1 {
		return parsed.operands
	}
	return parsed.operands[1:]
}

func (inv *invocation) analyzeGrep() Effect {
	parsed := optionGrammar(grepOptions).parseArguments(inv.args)
	paths := inv.listSearchRoots(parsed)
	// -d, --directories and abbreviations of --recursive may also enable recursion.
	mayRecurse := slices.ContainsFunc(parsed.options, func(o option) bool {
		return isOneOf(o.name, "-d --directories") || strings.HasPrefix(o.name, "--rec")
	})
	if !mayRecurse && !parsed.hasOption("-r -R --dereference-recursive") {
		inv.recordReads(paths...)
		return toReadEffect(!parsed.hasUnknownOption)
	}
	tree := &Tree{
		FollowsLink: parsed.hasOption("-R --dereference-recursive"),
		SkipDirs:    toNamePatterns(parsed.getValues("--exclude-dir")),
	}
	switch includeGlobs, excludeGlobs := parsed.getValues("--include"), parsed.getValues("--exclude"); {
	case len(includeGlobs) == 0:
		tree.SkipFiles = toNamePatterns(excludeGlobs)
	case len(excludeGlobs) == 0 && len(toNamePatterns(includeGlobs)) == len(includeGlobs):
		tree.IncludeFiles = toNamePatterns(includeGlobs)
	}
	inv.recordTreeReads(tree, defaultToWorkingDir(paths)...)
	return toReadEffect(!parsed.hasUnknownOption)
}

func (inv *invocation) analyzeRipgrep() Effect {
	parsed := optionGrammar(ripgrepOptions).parseArguments(inv.args)
	hasConfigFile := inv.env.Get("RIPGREP_CONFIG_PATH") != "" && !parsed.hasOption("--no-config")
	includeGlobs := slices.DeleteFunc(parsed.getValues("-g --glob"), func(w Word) bool {
		return strings.HasPrefix(w.Text, "!")
	})
	tree := &Tree{
		NamesOnly: parsed.hasOption("--files"), FollowsLink: hasConfigFile || parsed.hasOption("-L --follow"),
		// A matching glob overrides the ignore files, which the line may also have written.
		SkipsIgnored: !hasConfigFile && !parsed.hasOption("-u --unrestricted --no-ignore --no-ignore-vcs --iglob") &&
			len(includeGlobs)+len(inv.writtenPaths) == 0,
	}
	includeGlobs = toBaseNameGlobs(includeGlobs)
	if !hasConfigFile && !parsed.hasOption("--iglob") && len(toNamePatterns(includeGlobs)) == len(includeGlobs) {
		tree.IncludeFiles = toNamePatterns(includeGlobs)
	}
	if paths := inv.listSearchRoots(parsed); len(paths) > 0 || !inv.readsPipe {
		inv.recordTreeReads(tree, defaultToWorkingDir(paths)...)
	} else if parsed.hasOption("--files -f --file") {
		inv.recordTreeReads(tree, defaultToWorkingDir(nil)...)
	}
	return toReadEffect(!parsed.hasUnknownOption)
}

// toBaseNameGlobs converts path globs to base name globs, one for each alternative of a final "{a,b}".
func toBaseNameGlobs(globs []Word) (names []Word) {
	for _, glob := range globs {
		prefix, choices, _ := strings.Cut(glob.Text, "{")
		choices, closed := strings.CutSuffix(choices, "}")
		if !closed {
			prefix, choices = glob.Text, ""
		}
		if !strings.Contains(prefix, "{") {
			prefix = prefix[strings.LastIndexByte(prefix, '/')+1:]
		}
		for choice := range strings.SplitSeq(choices, ",") {
			names = append(names, Word{Text: prefix + choice, Unknown: glob.Unknown})
		}
	}
	return names
}

// toNamePatterns returns the base name globs that every tool interprets as [path.Match] does.
func toNamePatterns(globs []Word) []string {
	var patterns []string
	for _, glob := range globs {
		if !glob.Unknown && glob.Text != "" && !strings.ContainsAny(glob.Text, `/\[{} `) {
			patterns = append(patterns, glob.Text)
		}
	}
	return patterns
}
