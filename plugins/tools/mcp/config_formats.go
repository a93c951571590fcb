package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const (
	serversField = "mcpServers"
	formatHint   = `write {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}, or set a server's "url"`
)

// A configReader extracts the servers from the content of a configuration file.
type configReader func(content string) (rawServers, error)

// rawServers contains a file's servers before decoding, so that an invalid entry does not affect the others.
type rawServers struct {
	servers gjson.Result
	decode  func(raw []byte) (serverSpec, error)
}

// parseEntries returns the valid entries in content, and an error for each invalid one.
func (source configSource) parseEntries(content string) (entries []serverEntry, errs []error) {
	if strings.TrimSpace(content) == "" {
		return nil, nil
	}
	origin := cmp.Or(source.path, source.scope)
	found, err := source.read(content)
	if err == nil && found.servers.Type != gjson.Null && !found.servers.IsObject() {
		err = errors.New("the server map must be a JSON object")
	}
	if err != nil {
		if source.scope == scopeLocal {
			return nil, nil // the user scope has already reported this file
		}
		return nil, []error{
			sdk.WithHint(fmt.Errorf("load MCP servers from %s: %w", origin, err), "fix the file, and restart weft"),
		}
	}
	byName := found.servers.Map()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s, err := found.decode([]byte(byName[name].Raw))
		if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be a JSON %s", cmp.Or(strings.TrimPrefix(typeErr.Field, "spec."), name), typeErr.Value)
		}
		if err == nil {
			err = s.normalizeAndValidate()
		}
		if err != nil && !s.Disabled {
			errs = append(errs, sdk.WithHint(fmt.Errorf("load MCP server %q from %s: %w", name, origin, err), formatHint))
			continue
		}
		entries = append(entries, serverEntry{serverSpec: s, name: name, scope: source.scope, inProject: source.inProject})
	}
	return entries, errs
}

// parseJSON parses a JSON object that may contain comments and trailing commas.
func parseJSON(content string) (gjson.Result, error) {
	standard, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return gjson.Result{}, fmt.Errorf("the configuration is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root := gjson.ParseBytes(standard); root.IsObject() {
		return root, nil
	}
	return gjson.Result{}, errors.New("the configuration must be a JSON object")
}

func decodeStandard(raw []byte) (serverSpec, error) {
	var s struct {
		serverSpec
		Enabled *bool `json:"enabled"`
	}
	err := json.Unmarshal(raw, &s)
	s.Disabled = s.Disabled || isFalse(s.Enabled)
	return s.serverSpec, err
}

func isFalse(b *bool) bool { return b != nil && !*b }

// readStandard reads the server map from "mcpServers", from "servers" as editors name it, or from the top level.
func readStandard(content string) (rawServers, error) {
	root, err := parseJSON(content)
	for _, field := range []string{serversField, "servers"} {
		if servers := root.Get(field); servers.Exists() {
			return rawServers{servers, decodeStandard}, err
		}
	}
	return rawServers{root, decodeStandard}, err
}

func newPathReader(path string) configReader {
	return func(content string) (rawServers, error) {
		root, err := parseJSON(content)
		return rawServers{root.Get(path), decodeStandard}, err
	}
}

// newClaudeReader returns a reader that extracts path without validating the rest of the file, which may be very
// large.
func newClaudeReader(path string) configReader {
	return func(content string) (rawServers, error) {
		// Clone the substring so that content can be garbage collected.
		return rawServers{gjson.Parse(strings.Clone(gjson.Get(content, path).Raw)), decodeStandard}, nil
	}
}

func readOpencode(content string) (rawServers, error) {
	root, err := parseJSON(strings.ReplaceAll(content, "{env:", "${"))
	return rawServers{root.Get("mcp"), func(raw []byte) (serverSpec, error) {
		var o struct {
			Command              []scalarString
			Environment, Headers map[string]scalarString
			URL                  string
			Enabled              *bool
			Timeout              float64
		}
		err := json.Unmarshal(raw, &o)
		s := serverSpec{
			Env:            o.Environment,
			Headers:        o.Headers,
			URL:            o.URL,
			Disabled:       isFalse(o.Enabled),
			StartupTimeout: o.Timeout,
		}
		s.OAuth.ClientID = gjson.GetBytes(raw, "oauth.clientId").String()
		if len(o.Command) > 0 {
			s.Command, s.Args = string(o.Command[0]), o.Command[1:]
		}
		return s, err
	}}, err
}

func readCodex(content string) (rawServers, error) {
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if !strings.Contains(content, "mcp_servers") {
		return rawServers{}, nil
	}
	if err := toml.Unmarshal([]byte(content), &file); err != nil {
		return rawServers{}, err
	}
	servers, err := json.Marshal(file.Servers)
	return rawServers{gjson.ParseBytes(servers), decodeCodex}, err
}

func decodeCodex(raw []byte) (serverSpec, error) {
	var c struct {
		EnvVars        []scalarString          `json:"env_vars"`
		Bearer         string                  `json:"bearer_token_env_var"`
		Headers        map[string]scalarString `json:"http_headers"`
		HeaderVars     map[string]string       `json:"env_http_headers"`
		StartupTimeout float64                 `json:"startup_timeout_sec"`
		Timeout        float64                 `json:"tool_timeout_sec"`
		EnabledTools   []string                `json:"enabled_tools"`
		DisabledTools  []string                `json:"disabled_tools"`
	}
	s, err := decodeStandard(raw) // decodes the fields that both formats share
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(raw, &c); err != nil {
		return s, err
	}
	env := map[string]scalarString{}
	for _, name := range c.EnvVars {
		env[string(name)] = "${" + name + ":-}"
	}
	maps.Copy(env, s.Env)
	s.Env, s.Headers = env, map[string]scalarString{}
	maps.Copy(s.Headers, c.Headers)
	for header, name := range c.HeaderVars {
		s.Headers[header] = scalarString("${" + name + ":-}")
	}
	if c.Bearer != "" {
		s.Headers["Authorization"] = scalarString("Bearer ${" + c.Bearer + "}")
	}
	s.StartupTimeout, s.Timeout = c.StartupTimeout*1000, c.Timeout*1000
	s.EnabledTools, s.DisabledTools = c.EnabledTools, c.DisabledTools
	return s, nil
}
