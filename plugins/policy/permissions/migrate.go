package permissions

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/paths"
	"weft/plugins/policy/internal/hookspec"
)

// A migrationItem is a Claude Code allow rule or hook, converted to weft's format.
type migrationItem struct {
	layer sdk.Layer
	rule  string
	event hookspec.Event
	hook  hookspec.Entry
}

// A migration lists the Claude Code settings that are missing from weft's settings.
type migration struct {
	items   []migrationItem
	skipped []string // the settings that cannot be copied, each with the reason
}

func (p *Plugin) planMigration() (m migration) {
	for _, f := range p.listClaudeFiles() {
		if f.layer == "" || f.readFile() != nil { // a malformed file was reported at startup
			continue
		}
		allowRules, errs := p.parseClaudeRules(f, "allow")
		for _, err := range errs {
			m.skipped = append(m.skipped, err.Error())
		}
		for _, r := range allowRules {
			text := p.formatPortableRule(r, f)
			hasSameRule := func(c migrationItem) bool { return c.rule == text }
			if reason := r.describeIneffective(); reason != "" {
				m.skipped = append(m.skipped, r.text+": "+reason)
			} else if p.allow.findFirst(func(r *rule) bool { return r.text == text }) == nil &&
				!slices.ContainsFunc(m.items, hasSameRule) {
				m.items = append(m.items, migrationItem{layer: f.layer, rule: text})
			}
		}
		for _, events := range findFieldValues(gjson.Parse(f.text), "hooks") {
			events.ForEach(func(event, groups gjson.Result) bool {
				m.addHooks(f.layer, event.Str, groups)
				return true
			})
		}
	}
	return m
}

// formatPortableRule rewrites a leading "/" in r, whose meaning depends on the file that contains the
// rule.
func (p *Plugin) formatPortableRule(r *rule, f claudeFile) string {
	if r.path == nil || !strings.HasPrefix(r.pattern, "/") || strings.HasPrefix(r.pattern, "//") {
		return r.text
	}
	path := filepath.Join(f.anchor, r.pattern)
	if paths.IsWithin(p.workspace.Home, path) {
		return r.toolGlob + "(~" + strings.TrimPrefix(path, p.workspace.Home) + ")"
	}
	return r.toolGlob + "(/" + path + ")"
}

func (m *migration) addHooks(layer sdk.Layer, event string, groups gjson.Result) {
	parsedEvent, supported := hookspec.ParseEvent(event)
	for _, group := range groups.Array() {
		for _, entry := range group.Get("hooks").Array() {
			hook := hookspec.Entry{Matcher: group.Get("matcher").Str}
			switch kind := entry.Get("type").Str; {
			case !supported:
				m.skipped = append(m.skipped, fmt.Sprintf("a hook for %q: weft has no such event", event))
			case kind != hookspec.CommandType:
				m.skipped = append(m.skipped, fmt.Sprintf("a %s hook of type %q: weft runs only commands", event, kind))
			case json.Unmarshal([]byte(entry.Raw), &hook) != nil || hook.Command == "":
				m.skipped = append(m.skipped, fmt.Sprintf("a %s hook that is malformed", event))
			default:
				hook.Type = "" // the default
				m.items = append(m.items, migrationItem{layer: layer, event: parsedEvent, hook: hook})
			}
		}
	}
}

func (c migrationItem) String() string {
	if c.rule != "" {
		return "allow " + c.rule
	}
	trigger := strings.Join(strings.Fields(string(c.event)+" "+c.hook.Matcher+" "+c.hook.If), " ")
	return fmt.Sprintf("hook %s: %s", trigger, c.hook.CommandLine())
}

// renderView lists every setting to copy, because they grant permissions and run code.
func (m migration) renderView() view.View {
	var lines []view.View
	for i, item := range m.items {
		if i == 0 || item.layer != m.items[i-1].layer {
			lines = append(lines, view.NewText(view.RoleAccent, fmt.Sprintf("Copy to your %s settings", item.layer)))
		}
		lines = append(lines, view.NewText(view.RoleText, view.EscapeControls(item.String())))
	}
	for _, reason := range m.skipped {
		lines = append(lines, view.NewText(view.RoleMuted, "Skipped: "+view.EscapeControls(reason)))
	}
	return view.NewStack(lines...)
}

// copySettings writes the settings, and returns a message for the user.
func (p *Plugin) copySettings(m migration) (string, error) {
	files, err := sdk.SettingsService.Lookup(p.host)
	if err != nil {
		return "", errors.New("copy settings: the host cannot write settings files")
	}
	var paths []string
	effectMessage := "The settings apply from the next start"
	for _, item := range m.items {
		path, err := item.addTo(files)
		if err != nil {
			return "", fmt.Errorf("copy %s: %w", abbreviateCommand(item.String()), err)
		}
		paths = append(paths, p.abbreviatePath(path))
		if item.layer == sdk.LayerLocal {
			effectMessage = "The settings apply from the next start, and the project's once you trust it"
		}
	}
	return fmt.Sprintf("Copied to %s. %s.", strings.Join(slices.Compact(paths), " and "), effectMessage), nil
}

func (c migrationItem) addTo(files sdk.SettingsFiles) (path string, err error) {
	if c.rule != "" {
		return files.Add(c.layer, allowKey, c.rule)
	}
	table, err := json.Marshal(c.hook)
	if err != nil {
		return "", err
	}
	return files.AddTable(c.layer, hookspec.SettingsKey+"."+string(c.event), table)
}
