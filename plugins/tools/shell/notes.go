package shell

import (
	"regexp"
	"sync"
)

// These notes report output or state that the result of a command does not contain.
const (
	clearedScreenNote = "[The command cleared the screen or closed a full-screen view, and that text is not shown. " +
		"To get it, redirect the output to a file.]"
	backgroundOutputNote = "[A background process is still running, and its further output is discarded. " +
		"To read it, use run_in_background or redirect it to a file.]"
	hangupNote = "[The terminal closed when the shell exited, so any background process received SIGHUP. " +
		"To keep one running, use run_in_background.]"
	directoryNote = "[The shell exited without reporting its working directory, so a change of directory was not kept.]"
)

// The patterns may also match quoted text, which only adds a note that is still true.
var (
	backgroundPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^&<>|]&($|[^&>])`) })
	chdirPattern      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(cd|pushd|popd|source)\b|(^|[;&\n])\s*\.\s`)
	})
)

// describeBackgroundProcesses returns a note if the finished command left processes
// whose output is discarded, or that were sent SIGHUP. Otherwise it returns "".
func (inv *invocation) describeBackgroundProcesses() string {
	exit := inv.process.Exit()
	switch {
	case exit.OutputOpen && inv.process.Orphans():
		return backgroundOutputNote
	case exit.SkippedExitTrap && inv.tty && backgroundPattern().MatchString(inv.command):
		return hangupNote
	}
	return ""
}

// describeDirectoryLoss returns a note if the finished command may have changed to a
// directory that the shell did not report. Otherwise it returns "".
func (inv *invocation) describeDirectoryLoss() string {
	if inv.process.Exit().Dir == "" && chdirPattern().MatchString(inv.command) {
		return directoryNote
	}
	return ""
}
