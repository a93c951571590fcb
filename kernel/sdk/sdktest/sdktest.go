// Package sdktest tests a plugin on its own, in a temporary workspace:
//
//	p := sdktest.Load(t, files.New())
//	result := p.Call("Read", `{"file_path": "notes.txt"}`)
package sdktest

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// LoadedPlugin is a plugin that has registered and started. It stops with the test.
type LoadedPlugin struct {
	sdk.Registrar
	Session *Session
	// MayRead replaces the policy behind [sdk.Call.MayRead].
	MayRead func(path string) bool

	t testing.TB
}

// An Option changes the workspace or the settings before the plugin sees them.
type Option func(r *sdk.Registrar)

// WithSetting gives a key a value, written as JSON.
func WithSetting(key, value string) Option {
	return func(r *sdk.Registrar) {
		r.Settings = append(r.Settings, sdk.Setting{
			Key: key, Path: strings.Split(key, "."), Value: json.RawMessage(value), Layer: sdk.LayerUser, Origin: "test",
		})
	}
}

// WithService replaces the host's service, or another plugin's.
func WithService(key string, value any) Option {
	return func(r *sdk.Registrar) { r.Service(sdk.Service{Key: key, Value: value}) }
}

// WithEnv adds "NAME=value" entries to the workspace's environment.
func WithEnv(entries ...string) Option {
	return func(r *sdk.Registrar) { r.Workspace.Env = append(r.Workspace.Env, entries...) }
}

// Load registers and starts a plugin, with one open session.
func Load(t testing.TB, plugin sdk.Plugin, options ...Option) *LoadedPlugin {
	t.Helper()
	if os.Getenv(asProcessVar) != "" {
		plugin = AsProcess(t, plugin)
	}
	l := &LoadedPlugin{t: t, MayRead: func(string) bool { return true }}
	l.Workspace, l.Credentials = newTempWorkspace(t), credentials{}
	l.Logger = slog.New(slog.DiscardHandler)
	l.Session = &Session{parentCtx: t.Context(), pluginID: plugin.Manifest().ID, artifactDir: t.TempDir()}
	l.Session.state.Header = sdk.Header{ID: "test", Root: l.Workspace.Root, Kind: sdk.KindUser}
	for _, option := range options {
		option(&l.Registrar)
	}
	requireNoError(t, plugin.Register(&l.Registrar))

	h := &host{ctx: t.Context(), session: l.Session, services: l.Services}
	t.Cleanup(func() {
		if stopper, ok := plugin.(sdk.Stopper); ok {
			requireNoError(t, stopper.Stop(context.Background()))
		}
		h.goroutines.Wait()
	})
	if starter, ok := plugin.(sdk.Starter); ok {
		requireNoError(t, starter.Start(t.Context(), h))
	}
	return l
}

func newTempWorkspace(t testing.TB) sdk.Workspace {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	root := filepath.Join(home, "project")
	requireNoError(t, os.Mkdir(root, 0o700))
	return sdk.Workspace{
		Root: root, Dir: root, Home: home,
		ConfigDir: filepath.Join(home, "config"), DataDir: filepath.Join(home, "data"),
		Env: sdk.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH")},
	}
}

// WriteFile makes a file in the workspace and returns its absolute path.
func (l *LoadedPlugin) WriteFile(path, content string) string {
	l.t.Helper()
	path = l.Workspace.Abs(path)
	requireNoError(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(l.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Prepare returns a tool and a call of it whose input matches its schema.
func (l *LoadedPlugin) Prepare(name, input string) (sdk.Tool, sdk.Call) {
	l.t.Helper()
	tool := findByName(l.t, l.Tools, name, func(t sdk.Tool) string { return t.Spec.Name })
	validate, err := tool.Spec.Validator()
	requireNoError(l.t, err)
	requireNoError(l.t, validate(json.RawMessage(input)))
	return tool, sdk.Call{
		ID: "call", Session: l.Session, Input: json.RawMessage(input), Dir: l.Workspace.Dir,
		Progress: func(string, view.View) {}, MayRead: l.MayRead, Credentials: l.Credentials,
	}
}

// Call inspects and runs a tool as the kernel does, without hooks or authorization.
func (l *LoadedPlugin) Call(name, input string) sdk.ToolResult {
	l.t.Helper()
	tool, call := l.Prepare(name, input)
	if tool.Inspect != nil {
		if _, err := tool.Inspect(call); err != nil {
			return sdk.ErrorResult(err)
		}
	}
	result, err := tool.Call(l.t.Context(), call)
	if err != nil {
		return sdk.ErrorResult(err)
	}
	return result
}

// Run runs a command line, such as "/mode plan".
func (l *LoadedPlugin) Run(text string, capabilities sdk.Capabilities) (sdk.CommandOutcome, error) {
	l.t.Helper()
	line, _ := sdk.ParseCommandLine(text)
	command := findByName(l.t, l.Commands, line.Name, func(c sdk.Command) string { return c.Spec.Name })
	state, _ := l.Session.State()
	return command.Run(l.t.Context(), sdk.CommandContext{
		Version: sdk.CommandContextVersion, Session: l.Session, Generation: state.Generation,
		Dir: l.Workspace.Dir, Args: line.Args, Capabilities: capabilities,
		Progress: func(r sdk.Record) { l.Session.broadcastFrame(sdk.Frame{Pending: &r}) },
	})
}

// Contribute returns the text of the context contributor with that id.
func (l *LoadedPlugin) Contribute(id string) string {
	l.t.Helper()
	contributor := findByName(l.t, l.ContextContributors, id, func(c sdk.ContextContributor) string { return c.ID })
	text, err := contributor.Contribute(l.t.Context(), l.Session)
	requireNoError(l.t, err)
	return text
}

func findByName[T any](t testing.TB, all []T, name string, nameOf func(T) string) T {
	t.Helper()
	i := slices.IndexFunc(all, func(c T) bool { return nameOf(c) == name })
	if i < 0 {
		t.Fatalf("the plugin did not register %q", name)
	}
	return all[i]
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type host struct {
	ctx        context.Context
	session    *Session
	services   []sdk.Service
	goroutines sync.WaitGroup
}

func (h *host) Go(work func(context.Context))       { h.goroutines.Go(func() { work(h.ctx) }) }
func (h *host) Session(string) (sdk.Session, error) { return h.session, nil }
func (h *host) Notify(n sdk.Notification)           { h.session.Notify(n) }

func (h *host) NotifyOnce(n sdk.Notification) { h.session.NotifyOnce(n) }

func (h *host) Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	if i := slices.IndexFunc(h.services, func(s sdk.Service) bool { return s.Key == key }); i >= 0 {
		return h.services[i].Call(ctx, operation, input)
	}
	return nil, sdk.NewServiceNotFoundError(key)
}

func (h *host) Service(key string) (any, bool) {
	if i := slices.IndexFunc(h.services, func(s sdk.Service) bool { return s.Key == key }); i >= 0 {
		return h.services[i].Value, true
	}
	return nil, false
}
