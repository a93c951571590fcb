package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/services"
	"weft/plugins/internal/shellproc"
)

const (
	commandTimeout   = 2 * time.Minute
	maxOutputBytes   = 64 << 10
	maxAttachedBytes = 256 << 10
)

// expandEmbeddedCommand returns the output of an embedded command. If the command
// cannot run, it warns the user and returns the reason for the model.
func (u *invocation) expandEmbeddedCommand(ctx context.Context, template string) string {
	output, err := u.authorizeAndRun(ctx, template)
	if err == nil || ctx.Err() != nil {
		return output
	}
	u.notifyWarning(cloneOneLine(template, maxSummaryRunes)+" was not run", err)
	return fmt.Sprintf("[`%s` was not run: %v]", u.args.expandText(template), services.FormatErrorForModel(err))
}

func (u *invocation) authorizeAndRun(ctx context.Context, template string) (string, error) {
	if err := u.trustError(); err != nil {
		return "", err
	}
	line, err := u.args.expandCommand(template, u.workspace)
	if err != nil {
		return "", err
	}
	input, _ := json.Marshal(map[string]string{"command": line}) // encoding a string cannot fail
	req := sdk.AuthorizeRequest{Tool: "Bash", Input: input,
		Title: line, Traits: sdk.Traits{Trusted: true}, Subjects: sdk.Subjects{Commands: []string{line}, Dir: u.workspace.Dir}}
	req.Preview = view.View{Code: &view.Code{Source: line, Language: "bash"}}
	if err := u.authorizeEmbed(ctx, req); err != nil {
		return "", err
	}
	return u.runCommand(ctx, line)
}

func (u *invocation) runCommand(ctx context.Context, line string) (string, error) {
	ws := u.workspace
	spec := shellproc.Spec{
		Shell: shellproc.FindShell(ws.Env.Get("PATH")), Command: line, Dir: ws.Dir, Env: ws.Env.Without(ws.SecretVars...),
	}
	result, err := u.runner.Run(ctx, spec, shellproc.RunOptions{MaxOutputBytes: maxOutputBytes, Timeout: commandTimeout})
	if err != nil {
		return "", err
	}
	output := strings.TrimRight(view.StripControls(strings.ToValidUTF8(string(result.Stdout.Data), "\ufffd")), "\n")
	if result.Stdout.DroppedBytes > 0 {
		output += fmt.Sprintf("\n[truncated at %d KiB]", maxOutputBytes>>10)
	}
	switch {
	case result.CancelCause != nil:
		output += fmt.Sprintf("\n[stopped after %v]", commandTimeout)
	case result.Status != 0:
		output += fmt.Sprintf("\n[exit status %d]", result.Status)
	}
	return output, nil
}

// resolveMention returns the file that name refers to, or "" if there is none, as for "@alice".
func (u *invocation) resolveMention(name string) string {
	for _, dir := range []string{u.workspace.Dir, u.workspace.Root, u.file.skillDir()} {
		base := sdk.Workspace{Dir: dir, Home: u.workspace.Home}
		for _, path := range []string{base.Abs(name), base.Abs(strings.TrimRight(name, `.:!?"'*]`))} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return path
			}
		}
	}
	return ""
}

func (u *invocation) formatAttachment(ctx context.Context, path string) string {
	text, err := u.authorizeAndRead(ctx, path)
	if err == nil || ctx.Err() != nil {
		return fmt.Sprintf("\n\n<file path=%q>\n%s\n</file>", path, strings.TrimRight(text, "\r\n"))
	}
	u.notifyWarning(u.displayPath(path)+" is not attached", err)
	return fmt.Sprintf("\n\n[%s is not attached: %v]", path, services.FormatErrorForModel(err))
}

func (u *invocation) authorizeAndRead(ctx context.Context, path string) (string, error) {
	req := services.NewReadRequest(path)
	req.Preview = view.NewText(view.RoleText, view.EscapeControls(path))
	if err := u.authorizeEmbed(ctx, req); err != nil {
		return "", err
	}
	text, err := textfile.Read(path, maxAttachedBytes)
	if err == nil && (strings.ContainsRune(text, 0) || !utf8.ValidString(text)) {
		return "", errors.New("file is not UTF-8 text")
	}
	return text, err
}

// authorizeEmbed authorizes an embed like a call by the model. The file's own rules apply
// only to a request that is not already allowed, which avoids a trust check for most embeds.
func (u *invocation) authorizeEmbed(ctx context.Context, req sdk.AuthorizeRequest) error {
	req.CallID, req.PromptTitle = u.callID, req.Tool+" in /"+u.file.name
	if len(u.file.allow) > 0 && u.session.EvaluatePolicies(ctx, req).Permission != sdk.PermissionAllow {
		req.TemporaryRules = u.buildTemporaryRules()
	}
	_, err := u.session.Authorize(ctx, req)
	return services.WrapDenial(err, "to allow it without a prompt, use allowed-tools or --allowed-tools")
}
