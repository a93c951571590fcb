package hooks

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weft/plugins/policy/internal/hookspec"

	"go.uber.org/goleak"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*sdktest.LoadedPlugin
	t      *testing.T
	plugin *Plugin
}

func loadFixture(t *testing.T, options ...sdktest.Option) fixture {
	t.Helper()
	p := New()
	return fixture{sdktest.Load(t, p, options...), t, p}
}

// withHooks sets one hook for each command.
func withHooks(e hookspec.Event, commands ...string) sdktest.Option {
	var tables []map[string]string
	for _, command := range commands {
		tables = append(tables, map[string]string{"command": command})
	}
	value, _ := json.Marshal(tables)
	return sdktest.WithSetting("hooks."+string(e), string(value))
}

func withPreToolUse(tables string) sdktest.Option {
	return sdktest.WithSetting("hooks.PreToolUse", "["+tables+"]")
}

var bashCall = sdk.ToolUse{
	CallID: "c1",
	Tool:   "Bash",
	Input:  json.RawMessage(`{"command": "make \u0026\u0026 ls", "timeout": 12345678901}`),
}

func (f fixture) requireVerdict(v sdk.HookVerdict, err error) sdk.HookVerdict {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
	return v
}

func (f fixture) callBeforeTool(use sdk.ToolUse) sdk.HookVerdict {
	f.t.Helper()
	return f.requireVerdict(f.plugin.beforeTool(f.t.Context(), f.Session, use))
}

func (f fixture) listNotifications() (all []string) {
	for _, frame := range f.Session.Frames() {
		if frame.Notification != nil {
			all = append(all, frame.Notification.Text+" "+frame.Notification.Hint)
		}
	}
	return all
}

func (f fixture) notificationText() string { return strings.Join(f.listNotifications(), "\n") }

func (f fixture) readFile(name string) string {
	data, _ := os.ReadFile(f.Workspace.Abs(name))
	return string(data)
}

// createFIFO creates a named pipe. open blocks until a hook opens the write end, and its reader
// returns EOF when the last writer exits.
func (f fixture) createFIFO(name string) (open func() io.Reader) {
	f.t.Helper()
	path := f.Workspace.Abs(name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		f.t.Fatal(err)
	}
	return func() io.Reader {
		file, err := os.Open(path)
		if err != nil {
			f.t.Fatal(err)
		}
		f.t.Cleanup(func() { file.Close() })
		return file
	}
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if i := slices.IndexFunc(parts, func(part string) bool { return !strings.Contains(text, part) }); i >= 0 {
		t.Errorf("%q is missing from:\n%.2000s", parts[i], text)
	}
}

// subagentSession is a session whose header marks it as a sub-agent's.
type subagentSession struct{ *sdktest.Session }

func (subagentSession) ID() string { return "child" }

func (a subagentSession) State() (sdk.State, error) {
	state, err := a.Session.State()
	state.Header = sdk.Header{ID: a.ID(), Kind: sdk.KindAgent, Agent: "Explore", Parent: "test"}
	return state, err
}
