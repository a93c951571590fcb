package host_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"weft/kernel/config"
	"weft/kernel/debuglog"
	"weft/kernel/host"
	"weft/kernel/router"
	"weft/kernel/sdk"
	"weft/kernel/sdk/serve"
)

// serveArg makes the test binary run as the conformance plugin's process.
const serveArg = "serve-conformance"

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, serveArg) {
		os.Exit(serve.Main(&conformancePlugin{}, os.Args, os.Environ()))
	}
	goleak.VerifyTestMain(m)
}

// A testPluginSpec defines a test plugin by its manifest and callbacks.
type testPluginSpec struct {
	sdk.Manifest
	register func(r *sdk.Registrar) error
	start    func(h sdk.Host) error
	stop     func()
}

type testPlugin struct{ testPluginSpec }

func (p testPlugin) Manifest() sdk.Manifest {
	if p.SDK == "" {
		p.SDK = "^0.1"
	}
	return p.testPluginSpec.Manifest
}

func (p testPlugin) Register(r *sdk.Registrar) error {
	if p.register == nil {
		return nil
	}
	return p.register(r)
}

func (p testPlugin) Start(_ context.Context, h sdk.Host) error {
	if p.start == nil {
		return nil
	}
	return p.start(h)
}

func (p testPlugin) Stop(context.Context) error {
	if p.stop != nil {
		p.stop()
	}
	return nil
}

func newPlugin(id string, register func(r *sdk.Registrar)) testPluginSpec {
	return testPluginSpec{ID: id, register: func(r *sdk.Registrar) error { register(r); return nil }}
}

func newAllowAllPolicy() testPluginSpec {
	return newPolicyPlugin("test.allow", func(sdk.PolicyRequest) sdk.PolicyDecision {
		return sdk.PolicyDecision{Permission: sdk.PermissionAllow}
	})
}

func newPolicyPlugin(id string, decide func(sdk.PolicyRequest) sdk.PolicyDecision) testPluginSpec {
	return newPlugin(id, func(r *sdk.Registrar) {
		r.Policy(sdk.Policy{Decide: func(_ context.Context, req sdk.PolicyRequest) (sdk.PolicyDecision, error) {
			return decide(req), nil
		}})
	})
}

func newHookPlugin(hook sdk.Hook) testPluginSpec {
	hook.ID = "watch"
	return newPlugin("test.hook", func(r *sdk.Registrar) { r.Hook(hook) })
}

func newToolPlugin(name string, traits sdk.Traits, run func(ctx context.Context, call sdk.Call) string) testPluginSpec {
	const schema = `{"type": "object", "properties": {"n": {"type": "integer"}}}`
	return newPlugin("test."+name, func(r *sdk.Registrar) {
		r.Tool(sdk.Tool{
			Spec:    sdk.ToolSpec{Name: name, Schema: json.RawMessage(schema)},
			Inspect: func(sdk.Call) (sdk.Inspection, error) { return sdk.Inspection{Traits: traits}, nil },
			Call: func(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
				return sdk.ToolResult{Text: run(ctx, call)}, nil
			},
		})
	})
}

func newEchoPlugin() testPluginSpec {
	return newToolPlugin("Echo", sdk.Traits{}, func(_ context.Context, call sdk.Call) string { return string(call.Input) })
}

// A scriptedReply is the model's response to one request.
type scriptedReply func(ctx context.Context, out sdk.Stream) (sdk.Reply, error)

func textReply(text string) scriptedReply {
	return func(context.Context, sdk.Stream) (sdk.Reply, error) {
		return sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}}, nil
	}
}

// toolCallReply returns a reply with one tool call for each of lines, such as `Echo {"n": 1}`.
func toolCallReply(lines ...string) scriptedReply {
	return func(context.Context, sdk.Stream) (reply sdk.Reply, _ error) {
		for _, line := range lines {
			name, input, _ := strings.Cut(line, " ")
			reply.Blocks = append(reply.Blocks, sdk.ContentBlock{Kind: sdk.BlockCall, Tool: name,
				Input: json.RawMessage(input)})
		}
		return reply, nil
	}
}

// A memoryStore stores frames as JSON, and fails writes for which shouldFail returns true.
type memoryStore struct {
	sdk.Store
	mu           sync.Mutex
	headers      map[string]sdk.Header
	lines        map[string][][]byte
	shouldFail   func(sdk.Frame) bool
	artifactRoot string
}

func newMemoryStore() *memoryStore {
	return &memoryStore{headers: map[string]sdk.Header{}, lines: map[string][][]byte{}}
}

type memoryJournal struct {
	*memoryStore
	id string
}

func (m *memoryStore) Create(header sdk.Header, frames []sdk.Frame) (sdk.Journal, error) {
	m.mu.Lock()
	m.headers[header.ID] = header
	m.mu.Unlock()
	j := memoryJournal{m, header.ID}
	return j, j.Append(frames...)
}

func (m *memoryStore) ArtifactDir(id string) string {
	return cmp.Or(m.artifactRoot, "/nowhere") + "/" + id
}

func (m *memoryStore) Acquire(id string) (sdk.Journal, error) { return memoryJournal{m, id}, nil }

func (m *memoryStore) Delete(id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.headers, id)
	delete(m.lines, id)
	return nil
}

func (m *memoryStore) Replay(id string, onFrame func(sdk.Frame)) (sdk.ReplayResult, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := m.headers[id]; !ok {
		return sdk.ReplayResult{}, sdk.ErrNotFound
	}
	for _, line := range m.lines[id] {
		var f sdk.Frame
		if err := json.Unmarshal(line, &f); err != nil {
			return sdk.ReplayResult{}, err
		}
		onFrame(f)
	}
	return sdk.ReplayResult{Header: m.headers[id]}, nil
}

func (j memoryJournal) Append(frames ...sdk.Frame) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.shouldFail != nil && slices.ContainsFunc(frames, j.shouldFail) {
		return errors.New("the disk is full")
	}
	for _, f := range frames {
		line, err := json.Marshal(f)
		if err != nil {
			return err
		}
		j.lines[j.id] = append(j.lines[j.id], line)
	}
	return nil
}

func (memoryJournal) RecordArtifact(string, int64) error { return nil }

func (memoryJournal) SetUnseen(bool) error { return nil }

func (*memoryStore) FindProjectRoot(string) string { return "" }

func (memoryJournal) Release() error { return nil }

// A hostFixture is a host with a store, a scripted model and one attached client.
type hostFixture struct {
	t                testing.TB
	store            *memoryStore
	target           sdk.Target
	flags            []config.Flag
	configDir        string
	inProcessPlugins []sdk.Plugin
	log              *debuglog.Log
	env              sdk.Env
	contextWindow    int
	nonInteractive   bool // the client attaches without CanPrompt

	host   *host.Host
	client *host.Client
	state  sdk.State
	closed bool

	mu       sync.Mutex
	replies  []scriptedReply
	requests []sdk.Request
}

func newHostFixture(t testing.TB, replies ...scriptedReply) *hostFixture {
	return &hostFixture{t: t, store: newMemoryStore(), replies: replies}
}

func (f *hostFixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *hostFixture) startHost(plugins ...testPluginSpec) *hostFixture {
	f.t.Helper()
	allPlugins := []sdk.Plugin{testPlugin{newPlugin("test.base", func(r *sdk.Registrar) {
		r.Store(f.store)
		r.Provider(sdk.Provider{
			ID: "script", Family: "script", DefaultModel: "one", Stream: f.streamReply,
			Model: func(string) (sdk.Model, error) { return sdk.Model{ContextWindow: f.contextWindow}, nil },
		})
	})}}
	for _, p := range plugins {
		allPlugins = append(allPlugins, testPlugin{p})
	}
	var err error
	f.host, err = router.StartHost(host.Options{
		Workspace: sdk.Workspace{
			Root: "/nowhere", ConfigDir: cmp.Or(f.configDir, "/nowhere"), DataDir: f.t.TempDir(),
			Env: append(f.env, "PATH="+os.Getenv("PATH")),
		},
		Plugins: append(allPlugins, f.inProcessPlugins...), Flags: f.flags, Log: f.log,
	})
	f.requireNoError(err)
	f.t.Cleanup(f.close)
	f.client = f.host.Connect()
	f.state, err = f.client.Attach(f.t.Context(), f.target, sdk.Capabilities{CanPrompt: !f.nonInteractive})
	f.requireNoError(err)
	return f
}

func (f *hostFixture) close() {
	if !f.closed {
		f.closed = true
		f.requireNoError(f.host.Close(context.Background()))
	}
}

// reopenSession closes the host and returns an unstarted fixture that opens the same session.
func (f *hostFixture) reopenSession(replies ...scriptedReply) *hostFixture {
	f.close()
	return &hostFixture{t: f.t, store: f.store, target: sdk.Target{Session: f.sessionID()}, replies: replies}
}

func (f *hostFixture) streamReply(ctx context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	f.mu.Lock()
	next := textReply("done")
	f.requests = append(f.requests, req)
	if len(f.replies) > 0 {
		next, f.replies = f.replies[0], f.replies[1:]
	}
	f.mu.Unlock()
	return next(ctx, out)
}

func (f *hostFixture) sessionID() string { return f.state.Header.ID }

func (f *hostFixture) waitUntil(condition func() bool) {
	f.t.Helper()
	for !condition() {
		update, err := f.client.Next(f.t.Context(), f.sessionID())
		f.requireNoError(err)
		update.Apply(&f.state)
	}
}

func (f *hostFixture) submitPrompt(text string) {
	f.t.Helper()
	f.requireNoError(f.client.Submit(f.t.Context(), f.sessionID(), sdk.Input{Text: text}))
}

// waitForTurnEnd blocks until the state has a new TurnEnd, and returns it.
func (f *hostFixture) waitForTurnEnd() *sdk.TurnEnd {
	f.t.Helper()
	before := f.state.LastTurnEnd()
	f.waitUntil(func() bool { return f.state.LastTurnEnd() != nil && f.state.LastTurnEnd() != before })
	return f.state.LastTurnEnd()
}

func (f *hostFixture) runTurn(text string) *sdk.TurnEnd {
	f.t.Helper()
	f.submitPrompt(text)
	return f.waitForTurnEnd()
}

func (f *hostFixture) waitForQuestion() sdk.Question {
	f.t.Helper()
	f.waitUntil(func() bool { return len(f.state.Questions) > 0 })
	return f.state.Questions[0]
}

func (f *hostFixture) answerQuestion(choice string) {
	f.t.Helper()
	q := f.waitForQuestion()
	f.requireNoError(f.client.Answer(f.t.Context(), f.sessionID(), sdk.Answer{Question: q.ID, Choice: choice}))
	f.waitUntil(func() bool { return len(f.state.Questions) == 0 || f.state.Questions[0].ID != q.ID })
}

func (f *hostFixture) lastRequest() sdk.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests[len(f.requests)-1]
}

// lastRequestText formats the last request's messages with one line for each block.
func (f *hostFixture) lastRequestText() string {
	var text strings.Builder
	for _, m := range f.lastRequest().Messages {
		for _, block := range m.Blocks {
			fmt.Fprintf(&text, "%s: %s%s\n", m.Role, block.Text, block.Input)
		}
	}
	return text.String()
}

func (f *hostFixture) notificationText() string {
	var text strings.Builder
	for _, item := range f.state.Items {
		if item.Notification != nil {
			text.WriteString(item.Notification.Text + "\n")
		}
	}
	return text.String()
}

func assertContainsInOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func assertNotContains(t testing.TB, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Fatalf("%q should not be in:\n%s", part, text)
	}
}
