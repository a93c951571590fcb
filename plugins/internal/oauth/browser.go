package oauth

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"

	"weft/kernel/sdk"
)

// findBrowserCommand returns the program that opens a URL, or "" if there is no graphical session.
func findBrowserCommand(env sdk.Env) string {
	switch {
	case env.Get("BROWSER") != "":
		return env.Get("BROWSER")
	case env.Get("SSH_CONNECTION") != "" || env.Get("PATH") == "":
		return ""
	case runtime.GOOS == "darwin":
		return "open"
	case env.Get("DISPLAY") != "" || env.Get("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

func openBrowser(ctx context.Context, ws sdk.Workspace, address string) {
	program := findBrowserCommand(ws.Env)
	if program == "" {
		return
	}
	// The shell searches the workspace's PATH, and starts the browser in the background so that it outlives
	// weft.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `"$0" "$1" &`, program, address)
	cmd.Env, cmd.SysProcAttr = ws.Env.Without(ws.SecretVars...), &syscall.SysProcAttr{Setsid: true}
	_ = cmd.Run() // the URL is also displayed, so a failure is not fatal
}
