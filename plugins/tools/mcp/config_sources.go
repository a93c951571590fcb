package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const (
	maxFileBytes = 1 << 20
	// Claude Code keeps its history in the same file as its servers.
	maxClaudeBytes     = 256 << 20
	maxSyncClaudeBytes = 128 << 10

	projectFile = ".mcp.json"
)

// The scopes that "weft mcp" writes.
const (
	scopeLocal   = "local"
	scopeProject = "project"
	scopeUser    = "user"
)

// A configSource is a file, or a part of one, that may define servers.
type configSource struct {
	scope, path             string
	read                    configReader
	inProject, isOtherAgent bool
}

func userConfigPath(workspace sdk.Workspace) string {
	return filepath.Join(workspace.ConfigDir, "mcp.json")
}

func claudeConfigPath(workspace sdk.Workspace) string {
	return filepath.Join(cmp.Or(workspace.Env.Get("CLAUDE_CONFIG_DIR"), workspace.Home), ".claude.json")
}

// listConfigSources returns the sources in increasing precedence.
func listConfigSources(workspace sdk.Workspace) []configSource {
	resolveDir := func(variable string, defaultPath ...string) string {
		return cmp.Or(workspace.Env.Get(variable), filepath.Join(append([]string{workspace.Home}, defaultPath...)...))
	}
	opencode := filepath.Join(resolveDir("XDG_CONFIG_HOME", ".config"), "opencode")
	return []configSource{
		{
			scope:        "pi",
			path:         filepath.Join(resolveDir("PI_CODING_AGENT_DIR", ".pi", "agent"), "mcp.json"),
			read:         readStandard,
			isOtherAgent: true,
		},
		{scope: "opencode", path: filepath.Join(opencode, "opencode.json"), read: readOpencode, isOtherAgent: true},
		{scope: "opencode", path: filepath.Join(opencode, "opencode.jsonc"), read: readOpencode, isOtherAgent: true},
		{
			scope:        "Codex",
			path:         filepath.Join(resolveDir("CODEX_HOME", ".codex"), "config.toml"),
			read:         readCodex,
			isOtherAgent: true,
		},
		{scope: "Claude Code", path: claudeConfigPath(workspace), read: newClaudeReader(serversField), isOtherAgent: true},
		{scope: scopeUser, path: userConfigPath(workspace), read: newPathReader(serversField)},
		{
			scope:        "pi, project",
			path:         filepath.Join(workspace.Root, ".pi", "mcp.json"),
			read:         readStandard,
			isOtherAgent: true,
			inProject:    true,
		},
		{scope: scopeProject, path: filepath.Join(workspace.Root, projectFile), read: readStandard, inProject: true},
		{
			scope:        "Claude Code, local",
			path:         claudeConfigPath(workspace),
			read:         newClaudeReader(projectFieldPath(workspace, serversField)),
			isOtherAgent: true,
		},
		{scope: scopeLocal, path: userConfigPath(workspace), read: newPathReader(projectFieldPath(workspace, serversField))},
	}
}

// projectFieldPath returns the gjson path of field in the current project's section of a user-level file.
func projectFieldPath(workspace sdk.Workspace, field string) string {
	return "projects." + gjson.Escape(workspace.Root) + "." + field
}

// TrustItems implements [sdk.TrustSource].
func (*Plugin) TrustItems(workspace sdk.Workspace) (items []sdk.TrustItem) {
	for _, source := range listConfigSources(workspace) {
		if !source.inProject {
			continue
		}
		if content, err := textfile.Read(source.path, maxFileBytes); !isNotExist(err) {
			items = append(items, sdk.TrustItem{Path: source.path, Description: "MCP servers", Text: content})
		}
	}
	return items
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (p *Plugin) usesSource(source configSource) bool {
	return !p.settings.Get(strictKey, false) && (!source.inProject || p.workspace.Trusted) &&
		(!source.isOtherAgent || p.settings.Get(otherAgentsKey, true))
}

func (p *Plugin) hasLargeClaudeConfig() bool {
	info, err := os.Stat(claudeConfigPath(p.workspace))
	return err == nil && info.Size() > maxSyncClaudeBytes && p.usesSource(configSource{isOtherAgent: true})
}

// loadEntries returns the highest-precedence entry for each name. It emits a warning for each unreadable source
// or entry.
func (p *Plugin) loadEntries() []serverEntry {
	byName, contents := map[string]serverEntry{}, map[string]string{}
	addEntries := func(source configSource, content string) {
		entries, errs := source.parseEntries(content)
		for _, err := range errs {
			p.notifyWarning(err)
		}
		for _, e := range entries {
			byName[e.name] = e
		}
	}
	for _, source := range listConfigSources(p.workspace) {
		if !p.usesSource(source) {
			continue
		}
		if _, seen := contents[source.path]; !seen {
			contents[source.path] = p.readFile(source.path)
		}
		addEntries(source, contents[source.path])
	}
	for name, inProjectOnly := range p.disabledInClaude(contents) {
		if e, ok := byName[name]; ok && (e.inProject || !inProjectOnly) {
			e.Disabled = true
			byName[name] = e
		}
	}
	for _, setting := range p.settings.Entries(configKey) {
		for _, value := range setting.Decode[[]string]() {
			source, content, err := p.readConfigSetting(setting, value)
			if err != nil {
				p.notifyWarning(sdk.WithHint(fmt.Errorf("%s: %w", setting.Origin, err), formatHint))
			}
			addEntries(source, content)
		}
	}
	return p.applyDisabled(
		slices.SortedFunc(maps.Values(byName), func(a, b serverEntry) int { return strings.Compare(a.name, b.name) }),
	)
}

func (p *Plugin) readFile(path string) string {
	var content string
	info, err := os.Stat(path)
	if err == nil && info.Size() > maxFileBytes && path == claudeConfigPath(p.workspace) {
		content, err = readLargeFile(path, info.Size())
	} else if err == nil {
		content, err = textfile.Read(path, maxFileBytes)
	}
	if err != nil && !isNotExist(err) {
		p.notifyWarning(fmt.Errorf("load MCP servers: %w", err))
	}
	return content
}

// readLargeFile reads path with one copy. textfile.Read makes three, which would delay the first frame.
func readLargeFile(path string, size int64) (string, error) {
	if size > maxClaudeBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxClaudeBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	content.Grow(int(size))
	_, err = io.Copy(&content, file)
	return content.String(), err
}

// readConfigSetting reads one value of --mcp-config.
func (p *Plugin) readConfigSetting(setting sdk.Setting, value string) (source configSource, content string, err error) {
	source = configSource{scope: "--mcp-config", read: readStandard}
	switch {
	case setting.InProject(): // project trust would not cover the referenced file
		return source, "", fmt.Errorf("a project's servers belong in %s, not in %s", projectFile, configKey)
	case strings.HasPrefix(strings.TrimSpace(value), "{"):
		return source, value, nil
	}
	source.path = p.workspace.Abs(value)
	content, err = textfile.Read(source.path, maxFileBytes)
	return source, content, err
}

// disabledInClaude returns the names of the servers that are disabled in Claude Code. A value of true applies
// only to a server that the project defines.
func (p *Plugin) disabledInClaude(contents map[string]string) map[string]bool {
	const declined = "disabledMcpjsonServers"
	names := map[string]bool{}
	addNames := func(list gjson.Result, inProjectOnly bool) {
		for _, name := range list.Array() {
			names[name.String()] = inProjectOnly
		}
	}
	project := gjson.Get(contents[claudeConfigPath(p.workspace)], strings.TrimSuffix(projectFieldPath(p.workspace, ""), "."))
	if contents[filepath.Join(p.workspace.Root, projectFile)] != "" {
		addNames(project.Get(declined), true)
		for _, path := range []string{
			p.workspace.Home + "/.claude/settings.json",
			p.workspace.Root + "/.claude/settings.json",
			p.workspace.Root + "/.claude/settings.local.json",
		} {
			addNames(gjson.Get(p.readFile(path), declined), true)
		}
	}
	addNames(project.Get("disabledMcpServers"), false)
	return names
}

func (p *Plugin) applyDisabled(entries []serverEntry) []serverEntry {
	for i, e := range entries {
		entries[i].Disabled = e.Disabled || slices.Contains(p.settings.List(disabledKey), e.name)
	}
	return entries
}
