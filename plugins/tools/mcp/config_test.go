package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func withTrust(r *sdk.Registrar) { r.Workspace.Trusted = true }

func (h harness) listOrigins() (all []string) {
	for _, s := range h.plugin.enabledServers() {
		all = append(all, s.name+": "+s.scope)
	}
	return all
}

// formatServers returns an "mcpServers" member with one server per letter.
func formatServers(letters string) string {
	var entries []string
	for _, name := range letters {
		entries = append(entries, fmt.Sprintf(`"%c": {"command": "true"}`, name))
	}
	return `"mcpServers": {` + strings.Join(entries, ",") + "}"
}

func TestConfigSourcesApplyInPrecedenceOrder(t *testing.T) {
	files := func(branchRequired ...sdktest.Option) harness {
		return loadPlugin(t, append(
			branchRequired,
			withFile(t, "given.json", "{"+formatServers("a")+"}"),
			sdktest.WithSetting(configKey, `["given.json"]`),
			withFile(
				t,
				"~/config/mcp.json",
				`{"projects": {"ROOT": {`+formatServers(
					"ab",
				)+`}, "/other": {`+formatServers(
					"z",
				)+`}}, `+formatServers(
					"abcde",
				)+"}",
			),
			withFile(t, "~/.claude.json", `{"history": "`+strings.Repeat("x", maxFileBytes)+`", `+formatServers("abcdefy")+
				`, "projects": {"ROOT": {"disabledMcpServers": ["y"], "disabledMcpjsonServers": ["x", "f"], `+formatServers("abc")+`}}}`),
			withFile(t, ".mcp.json", "\ufeff{ // ours\r\n"+formatServers("abcdx")+",}"),
			withFile(
				t,
				"~/.codex/config.toml",
				"[mcp_servers.f]\ncommand = 'true'\n[mcp_servers.g]\ncommand = 'true'\n[mcp_servers.w]\nenabled = false",
			),
			withFile(
				t,
				"~/.config/opencode/opencode.jsonc",
				`{"mcp": {"g": {"command": ["true"]}, "h": {"type": "local", "command": ["true"]}}}`,
			),
			withFile(t, "~/.pi/agent/mcp.json", "{"+formatServers("hi")+"}"),
		)...)
	}
	all := files(withTrust)
	assertEqual(
		t,
		all.listOrigins(),
		"a: --mcp-config",
		"b: local",
		"c: Claude Code, local",
		"d: project",
		"e: user",
		"f: Claude Code",
		"g: Codex",
		"h: opencode",
		"i: pi",
	)
	assertEqual(t, all.notificationTexts())
	assertEqual(
		t,
		files(sdktest.WithSetting(otherAgentsKey, "false"), sdktest.WithSetting(disabledKey, `["e"]`)).listOrigins(),
		"a: --mcp-config",
		"b: local",
		"c: user",
		"d: user",
	)
	assertEqual(t, files(withTrust, sdktest.WithSetting(strictKey, "true")).listOrigins(), "a: --mcp-config")
}

func TestOtherAgentEntriesAreTranslated(t *testing.T) {
	h := loadPlugin(
		t,
		withFile(
			t,
			"~/.codex/config.toml",
			"[mcp_servers.a]\nurl = 'http://127.0.0.1/'\nbearer_token_env_var = 'T'\ntool_timeout_sec = 2\ndisabled_tools = ['rm']",
		),
		withFile(
			t,
			"~/.config/opencode/opencode.json",
			`{"mcp": {"b": {"type": "local", "command": ["run", "{env:T}"], "environment": {"PORT": 80}}}}`,
		),
	)
	var actual []string
	for _, s := range h.plugin.allServers() {
		expanded, _ := s.expandVariables(sdk.Env{"T=t"})
		encoded, _ := json.Marshal(expanded)
		actual = append(actual, string(encoded))
	}
	assertEqual(
		t,
		actual,
		`{"type":"http","url":"http://127.0.0.1/","headers":{"Authorization":"Bearer t"},"timeout":2000,"disabledTools":["rm"]}`,
		`{"type":"stdio","command":"run","args":["t"],"env":{"PORT":"80"}}`,
	)
}

func TestInvalidEntryDoesNotAffectOthers(t *testing.T) {
	h := loadPlugin(
		t,
		withTrust,
		withFile(t, "~/config/mcp.json", "{\n\"mcpServers\": ["),
		sdktest.WithSetting(configKey, `["gone.json"]`),
		withFile(
			t,
			".mcp.json",
			`{"mcpServers": {"a": {"command": "x", "args": "-y"}, "b": {"url": "example.com"}, "c": {"command": "true"}}}`,
		),
	)
	assertEqual(t, h.listOrigins(), "c: project")
	assertContains(
		t,
		strings.Join(h.notificationTexts(), "\n"),
		"not JSON: line 3",
		`"args" cannot be a JSON string`,
		"starts with https://",
		"gone.json",
	)
	if len(h.notificationTexts()) != 4 {
		t.Errorf("%q", h.notificationTexts())
	}
}

type changedTrust struct{ sdk.Trust }

func (changedTrust) Check() error { return errors.New("trusted files have changed") }

func TestTrustIsCheckedAtEachStart(t *testing.T) {
	h := loadPlugin(
		t,
		withTrust,
		sdktest.WithService(string(sdk.TrustService), changedTrust{}),
		withFile(t, ".mcp.json", `{"s": {"command": "touch", "args": ["ran"]}}`),
	)
	assertError(t, h.discoverTools(t.Context()), "trusted files have changed")
	if _, err := os.Stat(h.Workspace.Abs("ran")); err == nil || len(h.plugin.TrustItems(h.Workspace)) != 1 {
		t.Error("the server ran, or its file is not a trust item")
	}
}

func TestConfigEditPreservesOtherContent(t *testing.T) {
	h := loadPlugin(t)
	path := h.WriteFile(
		projectFile,
		"{\n// why\n\"zebra\": 1, \"mcpServers\": {\"old\": {\"url\": \"http://a/\", \"note\": 2}}}",
	)
	_, err := h.plugin.addServer(scopeProject, "new", serverSpec{Command: "a&b"})
	requireNoError(t, err)
	content, _ := os.ReadFile(path)
	assertContains(t, string(content), "// why", `"zebra"`, `"note"`, `"a&b"`)

	h.WriteFile(projectFile, "{broken")
	_, err = h.plugin.addServer(scopeProject, "new", serverSpec{Command: "a"})
	assertError(t, err, "nothing was changed")
}

func FuzzReaders(f *testing.F) {
	f.Add("{" + formatServers("a") + "}")
	f.Add(`{"mcp": {"b": {"command": ["{env:T}", null]}}}`)
	f.Add("[mcp_servers.a]\nurl = '${A:-b}'\nenv_vars = ['A']")
	f.Fuzz(func(t *testing.T, content string) {
		for _, source := range listConfigSources(sdk.Workspace{}) {
			entries, _ := source.parseEntries(content)
			for _, e := range entries {
				e.expandVariables(nil)
				if e.Command == "" && e.URL == "" && !e.Disabled {
					t.Errorf("%q has neither a command nor a URL", e.name)
				}
			}
		}
	})
}
