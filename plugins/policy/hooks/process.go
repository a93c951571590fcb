package hooks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"weft/plugins/internal/shellproc"
)

const (
	maxOutputBytes = 1 << 20
	// killDelay is the time between SIGTERM and SIGKILL. It is shorter than for a
	// shell command, because a turn or weft's exit waits for the hook.
	killDelay = 200 * time.Millisecond
	// shutdownWaitTimeout is how long Stop waits for the host to start the shutdown hooks.
	shutdownWaitTimeout = 100 * time.Millisecond
)

// A processResult is the exit status and the output of a hook's process.
type processResult struct {
	status         int
	stdout, stderr string
}

// executeCommand runs commandLine in dir until it exits or ctx is canceled.
func (p *Plugin) executeCommand(ctx context.Context, commandLine, dir string, stdin []byte) (processResult, error) {
	shell := p.shell()
	args := []string{shell.Path}
	if shell.Bash {
		args = append(args, "--norc")
	}
	env := append(p.workspace.Env.Without(p.workspace.SecretVars...), "CLAUDE_PROJECT_DIR="+p.root, "WEFT_PROJECT_DIR="+p.root)
	result, err := p.runner.Run(ctx,
		shellproc.Spec{Args: append(args, "-c", commandLine), Dir: dir, Env: env},
		shellproc.RunOptions{Input: stdin, SeparateStderr: true, MaxOutputBytes: maxOutputBytes, KillDelay: killDelay})
	return processResult{status: result.Status, stdout: string(result.Stdout.Data), stderr: string(result.Stderr.Data)},
		cmp.Or(err, result.CancelCause, result.Err)
}

func quoteShellWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
