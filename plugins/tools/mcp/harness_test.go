package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// TestMain runs the test binary as an MCP server if SERVE_MCP is set.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_MCP") == "" {
		os.Exit(m.Run())
	}
	server := newServer(nil)
	addTool(server, "env", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return newTextResult(strings.Join(os.Environ(), "\n"))
	})
	addTool(server, "crash", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		_, _ = os.Stderr.WriteString("out of cheese\n")
		os.Exit(7)
		return nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func newServer(options *mcp.ServerOptions) *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: "test"}, options)
}

func addTool(s *mcp.Server, name string, run func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) {
	s.AddTool(
		&mcp.Tool{Name: name, InputSchema: object{"type": "object"}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return run(ctx, req), nil
		},
	)
}

func echoName(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	return newTextResult(req.Params.Name)
}

func newTextResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func newStreamableHandler(s *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil)
}

func startHTTPServer(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// newShellSpec returns a spec that runs script, in which "$0" is a working MCP server.
func newShellSpec(t *testing.T, script string) serverSpec {
	t.Helper()
	executable, err := os.Executable()
	requireNoError(t, err)
	return serverSpec{
		Command: "sh",
		Args:    []scalarString{"-c", scalarString(script), scalarString(executable)},
		Env:     map[string]scalarString{"SERVE_MCP": "1"},
	}
}

type harness struct {
	*sdktest.LoadedPlugin
	t      *testing.T
	plugin *Plugin
}

func loadPlugin(t *testing.T, options ...sdktest.Option) harness {
	t.Helper()
	h := harness{t: t, plugin: New()}
	h.LoadedPlugin = sdktest.Load(t, h.plugin, options...)
	<-h.plugin.loaded
	return h
}

// withServer configures one server, named "s".
func withServer(s serverSpec) sdktest.Option {
	config, _ := json.Marshal(map[string]serverSpec{"s": s})
	value, _ := json.Marshal([]string{string(config)})
	return sdktest.WithSetting(configKey, string(value))
}

// withFile writes a file before the plugin starts. It replaces ROOT in content with the project root.
func withFile(t *testing.T, path, content string) sdktest.Option {
	return func(r *sdk.Registrar) {
		path := r.Workspace.Abs(path)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		requireNoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(content, "ROOT", r.Workspace.Root)), 0o600))
	}
}

// discoverTools runs discovery for the first server, and makes its tools callable through h.
func (h harness) discoverTools(ctx context.Context) error {
	listing, err := h.plugin.listContributions().Discoveries[0].Discover(ctx)
	if err == nil {
		h.Tools = listing.Tools
	}
	return err
}

func (h harness) listToolNames() (names []string) {
	h.t.Helper()
	requireNoError(h.t, h.discoverTools(h.t.Context()))
	for _, tool := range h.Tools {
		requireNoError(h.t, tool.Spec.Check())
		names = append(names, tool.Spec.Name)
	}
	return names
}

func connectToSpec(t *testing.T, s serverSpec, options ...sdktest.Option) harness {
	t.Helper()
	h := loadPlugin(t, append(options, withServer(s))...)
	h.listToolNames()
	return h
}

// waitUntil evaluates condition after each screen refresh, until it is true.
func (h harness) waitUntil(condition func() bool) {
	screen := h.Open(sdk.ScreenRef{ID: screenID})
	for !condition() {
		<-screen.Refreshed
	}
}

func (h harness) notificationTexts() (texts []string) {
	for _, f := range h.Session.Frames() {
		if f.Notification != nil {
			texts = append(texts, f.Notification.Text)
		}
	}
	return texts
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertContains(t *testing.T, text string, expectedParts ...string) {
	t.Helper()
	for _, expected := range expectedParts {
		if substring, negated := strings.CutPrefix(expected, "!"); strings.Contains(text, substring) == negated {
			t.Errorf("expected %q in:\n%.3000s", expected, text)
		}
	}
}

func assertError(t *testing.T, err error, expectedParts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("expected an error with %q", expectedParts)
	}
	assertContains(t, sdk.ErrorResult(err).Text, expectedParts...)
}

func assertEqual(t *testing.T, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
