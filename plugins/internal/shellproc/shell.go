// Package shellproc runs shell commands, each in a process session of its own,
// on a pseudo-terminal or on a pipe. It does not interpret their output.
package shellproc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

// A Shell is the program that runs commands.
type Shell struct {
	Path string
	Bash bool // otherwise it is a POSIX sh
}

// FindShell returns the first bash in a PATH, or else the first sh.
func FindShell(path string) Shell {
	for _, name := range []string{"bash", "sh"} {
		if found, err := (sdk.Env{"PATH=" + path}).LookPath(name); err == nil {
			return Shell{Path: found, Bash: name == "bash"}
		}
	}
	return Shell{Path: "/bin/sh"}
}

// wrapperScript runs the command, reports how it ended, and then waits until its hold
// pipe closes. It waits because the kernel hangs up on background children, and
// on children that are still cleaning up, once a session's leader exits. If
// weft dies, the pipe closes too.
//
// The command comes from the environment, so that "pkill -f" does not match the
// shell that runs it. A command that execs, or sets its own EXIT trap, ends the
// shell in the ordinary way. A child that is killed just after its fork runs the
// trap too, and must not write a report.
const wrapperScript = `weft_command=$WEFT_COMMAND weft_status=; unset WEFT_COMMAND; ` +
	`trap '{ weft_last=$?; set +evx; } 2>/dev/null; case ${BASHPID:-$$} in "$$") { trap "" TERM PIPE; ` +
	`command printf "%%s\000" last "${weft_status:-$weft_last}" "${weft_status:+sure}" "${PWD-}" >&%[1]d; } 2>/dev/null; ` +
	`exec <&- >&- 2>&-; command read -r weft_last <&%[2]d; esac' EXIT; ` +
	`eval "$weft_command"%[3]s; ` +
	`{ weft_status=$?; set +evx; command printf "%%s\000" more "" "" "${PWD-}" >&%[1]d; } 2>/dev/null; ` +
	`exit "$weft_status"`

func (s Shell) buildCommand(spec Spec, reports, hold *os.File) *exec.Cmd {
	if len(spec.Args) > 0 {
		return &exec.Cmd{Path: spec.Args[0], Args: spec.Args, Dir: spec.Dir, Env: append(slices.Clip(spec.Env), "PWD="+spec.Dir)}
	}
	// Scripts commonly use low file descriptors, but sh supports only 0-9. Under sh, the wrapper's
	// descriptors are therefore closed while the command runs.
	args, fd, redirections := []string{"sh"}, 8, " 8>&- 9>&-"
	if s.Bash {
		// Without --norc, bash reads ~/.bashrc when it believes that sshd ran it.
		args, fd, redirections = []string{"bash", "--norc"}, 48, ""
	}
	const firstExtra = 3
	return &exec.Cmd{
		Path:       s.Path,
		Args:       append(args, "-c", fmt.Sprintf(wrapperScript, fd, fd+1, redirections)),
		Dir:        spec.Dir,
		Env:        append(slices.Clip(spec.Env), "PWD="+spec.Dir, "WEFT_COMMAND="+spec.Command),
		ExtraFiles: append(make([]*os.File, fd-firstExtra), reports, hold),
	}
}

// exitReport is the status that wrapperScript writes after the command ends.
type exitReport struct {
	isFinal          bool // the shell is now waiting on its hold pipe
	status           int
	statusIsReliable bool // false if a signal may have ended the command, whatever status says
	dir              string
}

// readReports reads until a final report or EOF, and returns the last report read.
func readReports(r io.Reader) (newest exitReport) {
	in := bufio.NewReaderSize(io.LimitReader(r, 64<<10), 512)
	for !newest.isFinal {
		var fields [4]string
		for i := range fields {
			field, err := in.ReadString(0)
			if err != nil {
				return newest
			}
			fields[i] = strings.TrimSuffix(field, "\x00")
		}
		status, err := strconv.Atoi(fields[1])
		newest = exitReport{
			isFinal:          fields[0] == "last" && err == nil,
			status:           status,
			statusIsReliable: fields[2] != "",
			dir:              fields[3],
		}
	}
	return newest
}
