package checks

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/shellproc"
	"weft/plugins/internal/textutil"
)

const (
	maxOutputBytes = 8 << 10
	liveViewKey    = "running"
)

// runAndReport runs template and returns its finding, or "" if it passed. A start error goes to the
// user and not to the model.
func (p *Plugin) runAndReport(
	ctx context.Context,
	s sdk.Session,
	r rule,
	template command,
	relativePath string,
) (finding string) {
	if ctx.Err() != nil {
		return ""
	}
	name := textutil.ReplaceInvalidBytes(template.expandPlaceholders(relativePath).String())
	s.SetLiveView(liveViewKey, view.NewText(view.RoleMuted, "Running "+name))
	defer s.SetLiveView(liveViewKey, view.View{})
	output, failure, err := p.executeCommand(ctx, r, template, relativePath)
	if err != nil {
		notification := sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("[[checks]]: %s cannot run: %w", template[0], err))
		s.NotifyOnce(notification)
	}
	if failure == "" || ctx.Err() != nil {
		return ""
	}
	s.Notify(sdk.Notification{Level: sdk.LevelWarning, Text: name + " " + failure, Hint: "the model has its output"})
	return strings.TrimSpace(fmt.Sprintf("After your edit, %s ran in %s and %s.\n%s", name, p.workspace.Root, failure, output))
}

func (p *Plugin) executeCommand(
	ctx context.Context,
	r rule,
	args command,
	relativePath string,
) (output, failure string, err error) {
	if r.inProject {
		args, err = p.resolveTrustedCommand(args)
		if err != nil {
			return "", "", err
		}
	}
	args = args.expandPlaceholders(relativePath)
	program, err := p.workspace.Env.LookPath(args[0])
	if err == nil {
		args[0], err = exec.LookPath(sdk.Workspace{Dir: p.workspace.Root, Home: p.workspace.Home}.Abs(program))
	}
	if err != nil {
		return "", "", sdk.WithHint(err, "install it, or fix the settings")
	}
	var runner shellproc.Runner
	defer runner.Stop() // terminates any background children
	spec := shellproc.Spec{Args: args, Dir: p.workspace.Root, Env: p.workspace.Env.Without(p.workspace.SecretVars...)}
	options := shellproc.RunOptions{SeparateStderr: true, MaxOutputBytes: maxOutputBytes, Timeout: r.timeout()}
	result, err := runner.Run(ctx, spec, options)
	if errors.Is(err, syscall.ENOEXEC) { // a script without "#!", which a shell would run too
		spec.Args = append([]string{"/bin/sh"}, args...)
		result, err = runner.Run(ctx, spec, options)
	}
	if err != nil {
		return "", "", err
	}
	switch {
	case result.CancelCause != nil:
		failure = fmt.Sprintf("was stopped after %v", r.timeout())
	case result.Signal != 0:
		failure = fmt.Sprintf("failed (signal: %v)", result.Signal)
	case result.Status != 0:
		failure = fmt.Sprintf("failed (exit status %d)", result.Status)
	}
	return strings.TrimSpace(formatOutput(result.Stdout) + "\n" + formatOutput(result.Stderr)), failure, result.Err
}

// resolveTrustedCommand returns an error if the project has changed since the user trusted it. In a
// worktree it replaces each script in args with the main checkout's copy, which is the trusted one.
func (p *Plugin) resolveTrustedCommand(args command) (command, error) {
	trust, err := sdk.TrustService.Lookup(p.host)
	if err == nil {
		err = trust.Check()
	}
	if err != nil || p.workspace.Main == nil {
		return args, err
	}
	args = slices.Clone(args)
	for i, word := range args {
		if script, err := filepath.EvalSymlinks(filepath.Join(p.workspace.Main.Root, word)); err == nil && trust.Covers(script) {
			args[i] = script
		}
	}
	return args, nil
}

// formatOutput returns capture as printable text, with the number of truncated bytes.
func formatOutput(capture shellproc.Capture) string {
	text := strings.TrimSpace(view.StripControls(strings.ToValidUTF8(string(capture.Data), "\ufffd")))
	if capture.DroppedBytes > 0 {
		text += "\n[" + textutil.FormatCount(capture.DroppedBytes, "more byte") + " omitted]"
	}
	return text
}
