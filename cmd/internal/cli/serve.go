package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"weft/kernel/config"
	"weft/kernel/host"
	"weft/kernel/router"
	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/socket"
)

const socketUsage = "the Unix socket's `path`; also WEFT_SOCKET"

func resolveSocketPath(flag string) (string, error) {
	if path := cmp.Or(flag, os.Getenv("WEFT_SOCKET")); path != "" {
		return path, socket.CheckPath(path)
	}
	ws, err := LocateWorkspace("/", os.Environ())
	if err != nil {
		return "", err
	}
	return socket.DefaultPath(ws.DataDir)
}

func (in *invocation) newServeCommand() *cobra.Command {
	var path string
	var idleTimeout time.Duration
	serve := &cobra.Command{
		Use: "serve [stop]", Short: "Run the host for other terminals to attach to",
		ValidArgs: []string{"stop"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := resolveSocketPath(path)
			switch {
			case err != nil:
				return err
			case len(args) > 0:
				return socket.Stop(cmd.Context(), path)
			}
			return in.runServer(cmd.Context(), path, idleTimeout)
		},
	}
	serve.Flags().StringVar(&path, "socket", "", socketUsage)
	serve.Flags().DurationVar(&idleTimeout, "idle-exit", 0, "exit after this `duration` without clients or sessions")
	return serve
}

func (in *invocation) runServer(ctx context.Context, path string, idleTimeout time.Duration) error {
	if err := in.openLog(); err != nil {
		return err
	}
	listener, err := socket.Listen(path)
	if err != nil {
		return err
	}
	defer listener.Release() //nolint:errcheck // process exit releases the lock
	fmt.Fprintf(os.Stderr, "weft serves %s. Join it with: weft attach\n", path)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	pool, cleanupDone := router.NewPool(), make(chan struct{})
	go func() {
		defer close(cleanupDone)
		timer := time.AfterFunc(time.Hour, stop)
		pool.RunIdleCleanup(ctx, func(busy bool) {
			timer.Stop()
			if !busy && idleTimeout > 0 {
				timer.Reset(idleTimeout)
			}
		})
	}()
	connect := func(params protocol.ConnectParams) (socket.Peer, error) {
		opts, err := in.newClientOptions(params)
		if err != nil {
			return nil, err
		}
		return pool.Connect(opts)
	}
	listener.Serve(ctx, socket.Server{Build: formatVersion(), Connect: connect})
	<-cleanupDone
	closeCtx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	return pool.Close(closeCtx)
}

// newClientOptions applies a client's flags after those that the host was started with.
func (in *invocation) newClientOptions(params protocol.ConnectParams) (host.Options, error) {
	env := os.Environ()
	if hostname, _ := os.Hostname(); params.Machine == hostname && len(params.Env) > 0 { // Env applies only to a local client
		env = params.Env
	}
	ws, err := LocateWorkspace(params.Dir, env)
	if errors.Is(err, os.ErrNotExist) {
		err = sdk.WithHint(err, "set --dir to a directory on the host's machine")
	}
	opts := in.newHostOptions(ws)
	opts.Plugins, opts.Workspace.Trusted = nil, params.Trust
	for _, flag := range params.Flags {
		opts.Flags = append(opts.Flags, config.Flag(flag))
	}
	return opts, err
}
