package shellscan

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// A shellState is the statically known state of the shell at one point of a line.
type shellState struct {
	dir  string            // empty if it is not known
	vars map[string]string // copied on write
	// isUnreachable marks a branch that is not taken, such as the failure of a cd to an existing directory.
	isUnreachable bool
}

// An outcome holds the shell state after a command succeeds, and the state after it fails.
type outcome struct{ onSuccess, onFailure shellState }

func newUniformOutcome(current shellState) outcome { return outcome{current, current} }

func (o outcome) mergeStates() shellState { return o.onSuccess.mergeWith(o.onFailure) }

// mergeWith returns the state that is common to the branches s and otherState.
func (s shellState) mergeWith(otherState shellState) shellState {
	switch {
	case s.isUnreachable:
		return otherState
	case otherState.isUnreachable || s.isEqual(otherState):
		return s
	case s.dir != otherState.dir:
		s.dir = ""
	}
	s.vars = maps.Clone(s.vars)
	maps.DeleteFunc(s.vars, func(name, value string) bool {
		other, ok := otherState.vars[name]
		return !ok || other != value
	})
	return s
}

func (s shellState) isEqual(otherState shellState) bool {
	return s.dir == otherState.dir && maps.Equal(s.vars, otherState.vars)
}

func (s shellState) withVariable(name string, value Word) shellState {
	vars := make(map[string]string, len(s.vars)+1)
	maps.Copy(vars, s.vars)
	vars[name] = value.Text
	if value.Unknown {
		delete(vars, name)
	}
	s.vars = vars
	return s
}

// resolvePath returns the file that a word names, or "" if that is not known.
func (s shellState) resolvePath(w Word) string {
	switch {
	case w.Unknown:
		return ""
	case filepath.IsAbs(w.Text):
		return w.Text
	case s.dir == "":
		return ""
	case w.Text == ".":
		return s.dir
	}
	return strings.TrimSuffix(s.dir, "/") + "/" + w.Text
}

// scanCd simulates the cd builtin, which resolves ".." lexically.
func (s *scanner) scanCd(args []Word, current shellState) (targetDir string, _ outcome) {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		args = []Word{{Text: s.env.Get("HOME")}}
	}
	target, after := args[0], current
	usesCDPath := s.env.Get("CDPATH") != "" && !filepath.IsAbs(target.Text) && !strings.HasPrefix(target.Text, "./")
	targetDir = current.resolvePath(target)
	if targetDir == "" || len(args) > 1 || strings.HasPrefix(target.Text, "-") || usesCDPath {
		after.dir = ""
		return "", outcome{after, current}
	}
	after.dir = filepath.Clean(targetDir)
	_, err := os.Stat(after.dir + "/.")
	if err != nil && strings.Contains(targetDir, "..") {
		after.dir = "" // bash falls back to the physical path
	}
	current.isUnreachable = current.isUnreachable || err == nil && !s.mayHaveChangedFiles
	return after.dir, outcome{after, current}
}

// isSafeEnvironmentVariable reports whether a variable has no effect on what a program runs or opens.
func isSafeEnvironmentVariable(name string) bool {
	return isOneOf(name, "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TERM COLORTERM "+
		"COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CI TZ CGO_ENABLED GOOS GOARCH GOMAXPROCS GO111MODULE "+
		"NODE_ENV RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED")
}

// isSafeShellVariable is isSafeEnvironmentVariable for an assignment without a command, which affects
// programs only if the variable is already exported.
func (s *scanner) isSafeShellVariable(name string) bool {
	for prefix := range strings.FieldsSeq("BASH COMP HIST LD_ DYLD_ GIT_ OPT PS") {
		if strings.HasPrefix(name, prefix) {
			return false
		}
	}
	if isOneOf(name, "PATH HOME IFS CDPATH ENV PWD OLDPWD SHELL SHELLOPTS SHLVL GLOBIGNORE GLOBSORT EXECIGNORE "+
		"POSIXLY_CORRECT TMPDIR RANDOM SRANDOM SECONDS LINENO MAILCHECK UID EUID PPID GROUPS FUNCNAME "+
		"DIRSTACK PIPESTATUS EPOCHSECONDS EPOCHREALTIME PAGER MANPAGER EDITOR VISUAL _") {
		return false
	}
	for _, entry := range s.env {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return isSafeEnvironmentVariable(name)
		}
	}
	return true
}

// isPublicVariable reports whether the environment variable name is known not to contain a secret.
func isPublicVariable(name string) bool {
	return isSafeEnvironmentVariable(name) ||
		isOneOf(name, "PATH HOME PWD OLDPWD USER LOGNAME SHELL TMPDIR HOSTNAME GOPATH GOROOT JAVA_HOME VIRTUAL_ENV")
}

// isOneOf reports whether list, which is space-separated, contains word.
func isOneOf(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return word != ""
		}
	}
	return false
}
