package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/debuglog"
	"weft/kernel/router"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"weft/kernel/config"
	"weft/kernel/host"
	"weft/kernel/sdk"
)

var errUsage = &sdk.Error{Code: "usage"}

func usageError(err error) error {
	return &sdk.Error{Code: errUsage.Code, Message: err.Error(), Hint: "weft --help lists the flags"}
}

// reopenFlag is how a relaunch overrides the session and the prompt of its command line.
const reopenFlag = "reopen"

// An invocation is one command line.
type invocation struct {
	plugins    []sdk.Plugin
	newPlugins func() []sdk.Plugin
	flags      []config.Flag
	target     sdk.Target
	trust      bool
	signals    *signalHandler
	debug      bool
	log        *debuglog.Log // nil unless logging is on
	logPath    string
	// attachment is set if the sessions are another process's.
	attachment *attachOptions
}

func newRootCommand(in *invocation) *cobra.Command {
	root := &cobra.Command{
		Use:           "weft [flags] [PROMPT]",
		Short:         "A coding agent for the terminal",
		Version:       formatVersion(),
		Args:          cobra.ArbitraryArgs,
		RunE:          in.launchSurface,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError(err) })
	root.PersistentFlags().BoolVar(&in.trust, "trust", false,
		"trust this project's settings, hooks, MCP servers and plugins for this run")
	root.PersistentFlags().BoolVar(&in.debug, "debug", false,
		"write a debug log with secrets redacted; also WEFT_LOG=1 or WEFT_LOG=PATH")
	in.declareTarget(root)
	root.AddCommand(in.newServeCommand(), in.newAttachCommand())
	in.declareManifest(root, host.Manifest())
	for _, p := range in.plugins {
		in.declareManifest(root, p.Manifest())
	}
	root.SetArgs(escapePrompt(root, completeResume(os.Args[1:])))
	return root
}

func (in *invocation) declareTarget(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&in.target.Latest, "continue", "c", false, "continue this project's newest session")
	cmd.Flags().StringVarP(&in.target.Session, "resume", "r", "", "resume the session with this `ID`; without one, pick it from a list")
	cmd.Flags().BoolVar(&in.target.Copy, "fork-session", false, "with --continue or --resume, continue in a copy")
	cmd.Flags().BoolVarP(&in.target.Worktree, "worktree", "w", false,
		"work in a new git worktree; with --continue or --resume, in a copy of that session")
	cmd.Flags().String(reopenFlag, "", "")
	cmd.Flags().Lookup(reopenFlag).Hidden = true
}

func (in *invocation) launchSurface(cmd *cobra.Command, args []string) error {
	if reopen := cmd.Flags().Lookup(reopenFlag); reopen.Changed {
		in.target = sdk.Target{Session: reopen.Value.String()}
		return in.runSurface(cmd.Context(), "", false)
	}
	return in.runSurface(cmd.Context(), joinPrompt(args), cmd.Flags().Changed("resume"))
}

// pickSessionID is the placeholder ID for --resume without a value.
const pickSessionID = "?"

// completeResume gives a bare --resume a value, since a flag's value cannot be optional.
func completeResume(args []string) []string {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if (arg == "--resume" || arg == "-r") && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-")) {
			return slices.Insert(slices.Clone(args), i+1, pickSessionID)
		}
	}
	return args
}

func (in *invocation) runSurface(ctx context.Context, prompt string, resume bool) error {
	switch target := in.target; {
	case resume && target.Latest:
		return usageError(errors.New("--continue and --resume are mutually exclusive"))
	case resume && (target.Session == "" || target.Session == pickSessionID && (prompt != "" || target.Copy)):
		return usageError(errors.New("--resume needs a session's id here"))
	case target.Copy && !resume && !target.Latest:
		return usageError(errors.New("--fork-session needs --continue or --resume"))
	}
	launch := sdk.Launch{Stdio: newStdio(), Env: os.Environ(), Target: in.target, Prompt: prompt,
		Interrupts: in.signals.takeInterrupts}
	return in.withHost(func(h *host.Host) (err error) {
		run := h.RunSurface
		if in.attachment != nil {
			run = func(ctx context.Context, launch sdk.Launch) error { return in.runAttached(ctx, h, launch) }
		}
		if in.target.Session != pickSessionID {
			err = run(ctx, launch)
		}
		switch {
		case errors.Is(err, sdk.ErrInUse):
			return sdk.WithHint(err, "close it there, or add --fork-session to work on a fork")
		case in.target.Session == pickSessionID, resume && prompt == "" && errors.Is(err, sdk.ErrNotFound) &&
			term.IsTerminal(os.Stdin.Fd()):
			launch.Target, launch.Prompt = sdk.Target{}, strings.TrimSpace("/resume "+strings.TrimPrefix(in.target.Session, pickSessionID))
			return run(ctx, launch)
		}
		return err
	})
}

// declareManifest adds a manifest's flags and subcommands.
func (in *invocation) declareManifest(root *cobra.Command, m sdk.Manifest) {
	for _, f := range m.Flags {
		set := func(value string) {
			in.flags = append(in.flags, config.Flag{Name: "--" + f.Name, Key: f.Key, Value: value})
		}
		if f.Value == "" {
			root.PersistentFlags().FuncP(f.Name, f.Short, f.Usage, func(value string) error { set(value); return nil })
			continue
		}
		root.PersistentFlags().BoolFuncP(f.Name, f.Short, f.Usage, func(value string) error {
			on, err := strconv.ParseBool(value)
			if on {
				set(f.Value)
			}
			return err
		})
	}
	for _, spec := range m.Subcommands {
		root.AddCommand(in.newSubcommand(spec))
	}
}

func (in *invocation) newSubcommand(spec sdk.SubcommandSpec) *cobra.Command {
	call := sdk.SubcommandContext{Stdio: newStdio(), Flags: sdk.FlagValues{}}
	sub := &cobra.Command{
		Use: strings.TrimSpace(spec.Name + " " + spec.Args), Short: spec.Summary,
		RunE: func(cmd *cobra.Command, args []string) error {
			call.Args = args
			return in.withHost(func(h *host.Host) error { return h.RunSubcommand(cmd.Context(), spec.Name, call) })
		},
	}
	for _, option := range spec.Flags {
		declare := sub.Flags().FuncP
		if option.Switch {
			declare = sub.Flags().BoolFuncP
		}
		declare(option.Name, option.Short, option.Usage, func(value string) error {
			call.Flags[option.Name] = append(call.Flags[option.Name], value)
			return nil
		})
	}
	return sub
}

func (in *invocation) newHostOptions(ws sdk.Workspace) host.Options {
	ws.Trusted = in.trust
	return host.Options{
		Workspace: ws, Plugins: in.plugins, Fresh: in.newPlugins, Flags: slices.Clone(in.flags), ExecutableDir: executableDir(),
		Log:    in.log,
		Locate: func(dir string) (sdk.Workspace, error) { return LocateWorkspace(dir, ws.Env) },
	}
}

func (in *invocation) withHost(use func(*host.Host) error) error {
	ws, err := LocateWorkspace(".", os.Environ())
	if err != nil {
		return err
	}
	if err := in.openLog(); err != nil {
		return err
	}
	h, err := router.StartHost(in.newHostOptions(ws))
	if err != nil {
		return err
	}
	err = use(h)
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	closeErr := h.Close(ctx)
	return cmp.Or(err, closeErr)
}

func newStdio() sdk.Stdio { return sdk.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }
