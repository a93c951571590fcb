// Package cli implements the weft command line and lists the bundled plugins.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// stopTimeout limits the wait for sessions and plugins to shut down.
const stopTimeout = 2500 * time.Millisecond

// Run executes the command line in os.Args and returns the exit status. Each call
// of plugins must return new plugin instances.
func Run(plugins func() []sdk.Plugin) (status int) {
	deferFirstGC()
	ctx, signals := newSignalContext()
	in := &invocation{plugins: plugins(), newPlugins: plugins, signals: signals}
	err := newRootCommand(in).ExecuteContext(ctx)
	if signalErr, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return 128 + int(signalErr.Signal)
	}
	if request, ok := errors.AsType[*sdk.RelaunchError](err); ok {
		err = relaunchProcess(request)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE):
		return 128 + int(syscall.SIGPIPE)
	}
	for _, plugin := range in.plugins {
		if reporter, ok := plugin.(sdk.FailureReporter); ok {
			reporter.ReportFailure(os.Args[1:], newStdio(), err)
		}
	}
	sdkErr := sdk.ToError(err)
	fmt.Fprintln(os.Stderr, "weft:", view.StripControls(sdkErr.Message))
	if sdkErr.Hint != "" {
		fmt.Fprintln(os.Stderr, "  →", view.StripControls(sdkErr.Hint))
	}
	if errors.Is(err, errUsage) {
		return 2
	}
	return 1
}

// relaunchProcess replaces the process with a new execution of weft. It returns only on failure.
func relaunchProcess(request *sdk.RelaunchError) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	args := slices.Clone(os.Args)
	if request.Target != nil {
		args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--"+reopenFlag+"=") })
		args = slices.Insert(args, 1, "--"+reopenFlag+"="+request.Target.Session)
	}
	if request.Flag != "" {
		args = slices.Insert(args, 1, request.Flag)
	}
	return syscall.Exec(executable, args, os.Environ())
}
