// Package git runs weft's internal git commands with the programs that a repository can configure
// disabled: hooks, the file system monitor and filters.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"weft/kernel/sdk"
)

// A Repo runs git in the directory Root with the environment Env.
type Repo struct {
	Root string
	Env  []string
}

// Open returns the repository at workspace.Root. It reads the git configuration to find the filters to
// disable. It preserves configuration from GIT_CONFIG_* variables, such as safe.directory.
func Open(ctx context.Context, workspace sdk.Workspace) (Repo, error) {
	env := slices.DeleteFunc(workspace.Env.Without(workspace.SecretVars...), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	repo := Repo{Root: workspace.Root, Env: env}
	repo.Env = append(repo.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", "LC_ALL=C")
	settings, err := repo.RunAndSplit(ctx, "", "config", "-z", "--list")
	overrides := map[string]string{"core.fsmonitor": "", "core.hooksPath": "/dev/null"}
	for _, setting := range settings {
		if key, _, _ := strings.Cut(setting, "\n"); strings.HasPrefix(key, "filter.") {
			overrides[key] = ""
		}
	}
	// Atoi returns 0 if the variable is unset. git has already rejected any other non-numeric value.
	configCount, _ := strconv.Atoi(sdk.Env(repo.Env).Get("GIT_CONFIG_COUNT"))
	for key, value := range overrides {
		repo.Env = append(repo.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", configCount, key),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", configCount, value))
		configCount++
	}
	repo.Env = append(repo.Env, fmt.Sprint("GIT_CONFIG_COUNT=", configCount))
	return repo, err
}

// Run runs git with args and with input as standard input, and returns its standard output. For a
// subcommand that prints a diff, args must include --no-ext-diff and --no-textconv.
func (r Repo) Run(ctx context.Context, input string, args ...string) ([]byte, error) {
	program, err := sdk.Env(r.Env).LookPath("git")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = r.Root, r.Env, strings.NewReader(input), time.Second
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, errors.New("git timed out")
	}
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(string(exitErr.Stderr), "\n")
		reason = cmp.Or(strings.TrimPrefix(reason, "fatal: "), exitErr.Error())
		return nil, &commandError{fmt.Sprintf("git %s: %s", args[0], reason), exitErr}
	}
	return output, err
}

// A commandError is a git failure whose message is the first line of stderr. It wraps the
// [exec.ExitError].
type commandError struct {
	message string
	exitErr *exec.ExitError
}

func (e *commandError) Error() string { return e.message }
func (e *commandError) Unwrap() error { return e.exitErr }

// RunAndSplit calls [Repo.Run] and splits the output at NUL bytes.
func (r Repo) RunAndSplit(ctx context.Context, input string, args ...string) ([]string, error) {
	output, err := r.Run(ctx, input, args...)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), err
}
