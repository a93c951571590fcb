package permissions

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

const (
	allow = sdk.PermissionAllow
	ask   = sdk.PermissionAsk
	deny  = sdk.PermissionDeny
)

type fixture struct {
	*sdktest.LoadedPlugin
	t testing.TB
}

func loadFixture(t testing.TB, options ...sdktest.Option) fixture {
	t.Helper()
	p := New()
	p.managedDir = t.TempDir()
	return fixture{sdktest.Load(t, p, options...), t}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withMode(m mode) sdktest.Option { return sdktest.WithSetting(modeKey, `"`+string(m)+`"`) }

func withFlag(key, value string) sdktest.Option {
	return func(r *sdk.Registrar) {
		r.Settings = append(r.Settings, sdk.Setting{
			Key: key, Value: json.RawMessage(value), Layer: sdk.LayerFlag, Origin: "a flag",
		})
	}
}

func (f fixture) newRequest(tool string, traits sdk.Traits, subjects sdk.Subjects) sdk.PolicyRequest {
	return sdk.PolicyRequest{Session: f.Session, Tool: tool, Traits: traits, Subjects: subjects}
}

func (f fixture) newReadRequest(tool, path string) sdk.PolicyRequest {
	return f.newRequest(tool, sdk.Traits{Trusted: true, ReadOnly: true},
		sdk.Subjects{Reads: []string{f.Workspace.Abs(path)}})
}

func (f fixture) newWriteRequest(path string) sdk.PolicyRequest {
	return f.newRequest("Write", sdk.Traits{Trusted: true}, sdk.Subjects{Writes: []string{f.Workspace.Abs(path)}})
}

func (f fixture) newBashRequest() sdk.PolicyRequest { return f.newCommandRequest("go test ./...") }

func (f fixture) newCommandRequest(line string) sdk.PolicyRequest {
	return f.newRequest("Bash", sdk.Traits{Trusted: true}, sdk.Subjects{Commands: []string{line}, Dir: f.Workspace.Dir})
}

// assertCommands checks that each command in lines gets permission. lines has one command per line,
// with ⏎ for a line break within a command.
func (f fixture) assertCommands(permission sdk.Permission, lines string) {
	f.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		f.assertPermission(permission, f.newCommandRequest(strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n")))
	}
}

// runShell runs a setup script in the project directory.
func (f fixture) runShell(script string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = f.Workspace.Dir, f.Workspace.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

const commitCommand = "git -c user.name=a -c user.email=a@b commit -qm change"

func withListSetting(key string, texts ...string) sdktest.Option {
	data, _ := json.Marshal(texts)
	return sdktest.WithSetting(key, string(data))
}

// withFile writes content to path before the plugin starts.
func withFile(t testing.TB, path, content string) sdktest.Option {
	return func(r *sdk.Registrar) {
		path := r.Workspace.Abs(path)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func (f fixture) getService() services.Permissions {
	return f.Services[len(f.Services)-1].Value.(services.Permissions)
}

func (f fixture) getNotifications() string {
	var all strings.Builder
	for _, frame := range f.Session.Frames() {
		if frame.Notification != nil {
			all.WriteString(frame.Notification.Text + " " + frame.Notification.Hint + "\n")
		}
	}
	return all.String()
}

func assertContains(t testing.TB, actual string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(actual, part) {
			t.Errorf("expected %q in:\n%s", part, actual)
		}
	}
}

// newMCPRequest returns a request for an untrusted tool that declares itself read-only.
func (f fixture) newMCPRequest(tool string) sdk.PolicyRequest {
	return f.newRequest(tool, sdk.Traits{ReadOnly: true, SessionOnly: true}, sdk.Subjects{})
}

func (f fixture) assertPermission(permission sdk.Permission, req sdk.PolicyRequest) sdk.PolicyDecision {
	f.t.Helper()
	decision, err := f.Policies[0].Decide(f.t.Context(), req)
	requireNoError(f.t, err)
	if decision.Permission != permission || permission != allow && decision.Reason == "" {
		f.t.Errorf("%s %+v: %+v, expected %q with a reason", req.Tool, req.Subjects, decision, permission)
	}
	return decision
}

// assertPrompt checks that req needs approval, and that the suggested rules, joined by spaces, equal
// expectedRules.
func (f fixture) assertPrompt(expectedRules string, req sdk.PolicyRequest) {
	f.t.Helper()
	if actual := strings.Join(f.assertPermission(ask, req).Rules, " "); actual != expectedRules {
		f.t.Errorf("%s %+v offers the rule %q, expected %q", req.Tool, req.Subjects, actual, expectedRules)
	}
}

func (f fixture) createSymlink(path, target string) {
	f.t.Helper()
	requireNoError(f.t, os.Symlink(target, f.Workspace.Abs(path)))
}

func (f fixture) addRule(rule string) {
	f.t.Helper()
	requireNoError(f.t, f.Policies[0].AddAllowRules(f.t.Context(), f.Session, []string{rule}, sdk.ScopeSession))
}

func (f fixture) runCommand(line string) sdk.CommandOutcome {
	f.t.Helper()
	outcome, err := f.Run(line, sdk.Capabilities{})
	requireNoError(f.t, err)
	return outcome
}

func (f fixture) getState() sdk.State {
	state, _ := f.Session.State()
	return state
}

func (f fixture) startTurn() {
	f.Session.Append(sdk.Frame{TurnStart: &sdk.TurnStart{}})
	requireNoError(f.t, f.Hooks[0].BeforeTurn(f.t.Context(), f.Session))
}

// resumeSession returns a new fixture whose session has the durable frames of this fixture's session.
func (f fixture) resumeSession(options ...sdktest.Option) fixture {
	resumed := loadFixture(f.t, options...)
	for _, frame := range f.Session.Frames() {
		if frame.Seq > 0 {
			resumed.Session.Append(frame)
		}
	}
	return resumed
}
