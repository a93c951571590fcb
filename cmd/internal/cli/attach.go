package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weft/kernel/host"
	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/socket"
)

const (
	startTimeout = 5 * time.Second
	// idleExit is how long a host that attach started keeps running without clients and sessions.
	idleExit = "10m"
)

// attachOptions locate a host in another process.
type attachOptions struct {
	path, dir string
	start     bool
}

func (in *invocation) newAttachCommand() *cobra.Command {
	var endpoint attachOptions
	attach := &cobra.Command{
		Use: "attach [flags] [PROMPT]", Short: "Attach to a host that keeps running after this terminal closes",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if endpoint.path, err = resolveSocketPath(endpoint.path); err != nil {
				return err
			}
			in.attachment = &endpoint
			return in.launchSurface(cmd, args)
		},
	}
	attach.Flags().StringVar(&endpoint.path, "socket", "", socketUsage)
	attach.Flags().StringVar(&endpoint.dir, "dir", "", "work in this `directory` of the host's machine")
	attach.Flags().BoolVar(&endpoint.start, "start", false, "start the host if none is running")
	in.declareTarget(attach)
	return attach
}

// runAttached runs this process's surface, with the local theme and keys, on the remote host's sessions.
func (in *invocation) runAttached(ctx context.Context, local *host.Host, launch sdk.Launch) (err error) {
	client, err := in.dialHost(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	defer func() {
		// Settings apply when a session opens, so the host must release the session before the relaunch.
		if request, ok := errors.AsType[*sdk.RelaunchError](err); ok && request.Target != nil {
			_ = client.Detach(ctx, request.Target.Session) // closing the connection does the same, a moment later
		}
	}()
	launch.Attached = true
	if launch.Target == (sdk.Target{}) && launch.Prompt == "" {
		overview, err := client.Watch(ctx, 0)
		if err != nil {
			return err
		}
		launch.Target.Session = findDetachedSession(overview.Sessions)
		launch.Target.Unseen = launch.Target.Session == ""
	}
	return local.RunSurfaceOn(ctx, client, launch)
}

// findDetachedSession returns a session that continued after its terminal closed, preferring one that waits
// for input.
func findDetachedSession(sessions []sdk.SessionSummary) string {
	for _, activity := range []sdk.Activity{sdk.ActivityWaiting, sdk.ActivityRunning, sdk.ActivityDone, sdk.ActivityIdle} {
		for _, s := range slices.Backward(sessions) {
			if s.Kind == sdk.KindUser && !s.HasClients && s.Activity == activity &&
				(activity != sdk.ActivityIdle || len(s.Jobs) > 0) {
				return s.ID
			}
		}
	}
	return ""
}

func (in *invocation) dialHost(ctx context.Context) (*socket.Client, error) {
	endpoint := in.attachment
	params := protocol.ConnectParams{Protocol: protocol.Version, Build: formatVersion(), Dir: endpoint.dir,
		Env: os.Environ(), Trust: in.trust}
	params.Machine, _ = os.Hostname() // without a name, the host keeps its own environment
	var err error
	if params.Dir, err = filepath.Abs(endpoint.dir); err != nil {
		return nil, err
	}
	if endpoint.dir != "" {
		params.Env = nil // do not send the environment to a host that may be on another machine
	}
	for _, f := range in.flags {
		params.Flags = append(params.Flags, protocol.Flag(f))
	}
	dial := func() (io.ReadWriteCloser, error) { return net.Dial("unix", endpoint.path) }
	isHostAbsent := func(err error) bool { return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) }
	client, err := socket.Dial(ctx, dial, params)
	if isHostAbsent(err) && endpoint.start {
		if err := startHost(endpoint.path, in.logPath); err != nil {
			return nil, err
		}
		for deadline := time.Now().Add(startTimeout); isHostAbsent(err) && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			client, err = socket.Dial(ctx, dial, params)
		}
		if isHostAbsent(err) {
			return nil, sdk.WithHint(errors.New("the host did not start"), "see "+endpoint.path+".log")
		}
	}
	if isHostAbsent(err) {
		return nil, sdk.WithHint(errors.New("no host is serving "+endpoint.path), "weft attach --start starts one")
	}
	return client, err
}

// startHost starts a host that is detached from this process and its terminal.
func startHost(path, logPath string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	log, err := os.OpenFile(path+".log", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("/bin/sh", "-c", `"$0" serve --socket "$1" --idle-exit "$2" &`, self, path, idleExit)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", log, &syscall.SysProcAttr{Setsid: true}
	if logPath != "" {
		cmd.Env = append(os.Environ(), logEnvVar+"="+logPath)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("start the host: %w", err)
	}
	return nil
}
