package shellscan

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command which follows its own arguments.
type wrapper struct {
	options       optionGrammar
	operandCount  int  // the number of the wrapper's own operands, such as a duration
	isTransparent bool // the wrapper does not change the command's behavior
	// scriptOptions lists the options whose value is a shell script, and chdirOptions those that change
	// the working directory.
	scriptOptions, chdirOptions string
}

func lookupWrapper(name string) (wrapper, bool) {
	switch name {
	case "timeout", "gtimeout":
		return wrapper{
			options: "-vfp -ks= --kill-after= --signal= --foreground --preserve-status --verbose", operandCount: 1,
			isTransparent: true,
		}, true
	case "time":
		return wrapper{options: "-pvlq -f= --format= --portability --verbose", isTransparent: true}, true
	case "nice":
		return wrapper{options: "-# -n= --adjustment=", isTransparent: true}, true
	case "stdbuf":
		return wrapper{options: "-ioe= --input= --output= --error=", isTransparent: true}, true
	case "nohup", "builtin", "noglob":
		return wrapper{isTransparent: true}, true
	case "command":
		return wrapper{options: "-pvV", isTransparent: true}, true
	case "env":
		return wrapper{
			options:       "-i0v -uCSPa= --ignore-environment --null --unset= --chdir= --split-string= --argv0=",
			scriptOptions: "-S --split-string", chdirOptions: "-C --chdir",
		}, true
	case "xargs":
		return wrapper{
			options: "-0oprtx -adEIJLnPRsS= -eil? --null --no-run-if-empty --verbose --exit --replace " +
				"--arg-file= --delimiter= --max-args= --max-procs= --max-chars= --max-lines",
		}, true
	case "sudo", "doas":
		return wrapper{
			options: "-AbEHiknPSs -CDgpRrTtUu= --user= --group= --chdir= --preserve-env --login --shell " +
				"--non-interactive --set-home --stdin",
			chdirOptions: "-D -i -R --chdir --login",
		}, true
	case "exec":
		return wrapper{options: "-cl -a="}, true
	case "setsid":
		return wrapper{options: "-cfw --ctty --fork --wait"}, true
	case "ionice":
		return wrapper{options: "-t -cn= --class= --classdata= --ignore"}, true
	case "flock":
		return wrapper{
			options:      "-sexnouF -wEc= --shared --exclusive --nonblock --close --timeout= --wait= --command=",
			operandCount: 1, scriptOptions: "-c --command",
		}, true
	case "taskset", "chrt", "chroot":
		return wrapper{options: "-abcfior", operandCount: 1}, true
	case "strace", "ltrace":
		return wrapper{options: "-cfqtTvy -eosp="}, true
	case "busybox", "toybox", "unbuffer", "caffeinate", "fakeroot", "unshare", "chronic", "valgrind":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// A wrappedCommand is the command that a wrapper runs, and the wrapper's effect on it.
type wrappedCommand struct {
	command                   []Word
	isTransparent, changesDir bool
}

// unwrapCommand returns the command that a program runs, if it is a wrapper and has one.
func (s *scanner) unwrapCommand(name string, args []Word) (wrappedCommand, bool) {
	w, ok := lookupWrapper(name)
	if !ok {
		return wrappedCommand{}, false
	}
	parsed := arguments{separatorIndex: -1}
	rest := w.options.parseLeadingOptions(&parsed, args)
	wrapperOperands := rest[:min(w.operandCount, len(rest))]
	rest = rest[len(wrapperOperands):]
	if name == "flock" {
		rest = w.options.parseLeadingOptions(&parsed, rest)
	}
	if parsed.hasUnknownOption || !areKnown(wrapperOperands) {
		s.markUnlisted(describeUnknownCommand(name))
	}
	if scripts := parsed.getValues(w.scriptOptions); len(scripts) > 0 {
		s.scanNestedScript(append(scripts, rest...), shellState{})
		return wrappedCommand{}, false
	}
	result := wrappedCommand{
		isTransparent: w.isTransparent && !parsed.hasUnknownOption, changesDir: parsed.hasOption(w.chdirOptions),
	}
	switch name {
	case "command":
		if parsed.hasOption("-v -V") {
			return wrappedCommand{}, false
		}
	case "env", "sudo":
		result.isTransparent = name == "env" && len(parsed.options) == 0
		for ; len(rest) > 0 && (rest[0].Text == "-" || strings.Contains(rest[0].Text, "=")); rest = rest[1:] {
			variable, _, _ := strings.Cut(rest[0].Text, "=")
			result.isTransparent = result.isTransparent && isSafeEnvironmentVariable(variable) && !rest[0].Unknown
		}
		if len(rest) == 0 && parsed.hasOption("-s -i --shell --login") && name == "sudo" {
			s.markUnlisted(reasonShellReadsStdin)
		}
	case "xargs":
		result.isTransparent = len(parsed.options) == 0
		if len(rest) > 0 {
			rest = append(substitutePlaceholders(rest, parsed.getValues("-I -J -i --replace")), Word{Unknown: true})
		}
	}
	result.command = rest
	return result, len(rest) > 0
}

// substitutePlaceholders marks as unknown the words in which xargs or find replaces a placeholder.
func substitutePlaceholders(words, placeholders []Word) []Word {
	words = slices.Clone(words)
	for _, placeholder := range placeholders {
		if placeholder.Text == "" {
			placeholder.Text = "{}"
		}
		for i, w := range words {
			if prefix, _, found := strings.Cut(w.Text, placeholder.Text); found {
				words[i].Text, words[i].Unknown = prefix, true
			}
		}
	}
	return words
}
