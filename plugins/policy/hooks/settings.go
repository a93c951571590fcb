package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
)

const maxTimeout = 24 * time.Hour

// A hook is one command of the settings.
type hook struct {
	event         hookspec.Event
	matcher       matcher
	rule          string // the permission rule under "if"
	command       string
	args          []string // if not nil, command is a program that runs without a shell
	timeout       time.Duration
	async         bool
	statusMessage string
	origin        string
	inProject     bool
	// configErr is the reason that the hook cannot run. The hook remains registered, so that the calls
	// that it matches require a permission prompt.
	configErr error
}

// An entry is a settings table: either a hook, or a matcher with a nested list of hooks.
type entry struct {
	hookspec.Entry
	nestedTables []json.RawMessage
}

// readSettings returns the configured hooks and a warning for each configuration error.
func readSettings(settings sdk.Settings) (hooks []hook, notifications []sdk.Notification) {
	for _, setting := range settings {
		origin, name := fmt.Sprintf("%s:%d", setting.Origin, setting.Line), setting.Path[len(setting.Path)-1]
		e, ok := hookspec.ParseEvent(name)
		if !ok {
			notifications = append(notifications, newUnsupportedWarning(origin, name))
			continue
		}
		var tables []json.RawMessage
		if json.Unmarshal(setting.Value, &tables) != nil {
			tables = append(tables, setting.Value)
		}
		for i, table := range tables {
			base := hook{event: e, timeout: defaultTimeout(e), origin: origin, inProject: setting.InProject()}
			if i > 0 { // setting.Line is the line of the first table only
				base.origin += fmt.Sprintf(" (entry %d)", i+1)
			}
			hooks = append(hooks, readTable(base, table, false)...)
		}
	}
	for _, h := range hooks {
		if h.configErr != nil {
			notifications = append(notifications, h.newConfigWarning())
		}
	}
	return hooks, notifications
}

func newUnsupportedWarning(origin, name string) sdk.Notification {
	var names []string
	for _, e := range hookspec.Events() {
		names = append(names, string(e))
	}
	hint := "the events are " + strings.Join(names, ", ")
	if closest := sdk.ClosestMatch(name, names); closest != "" {
		hint = "the nearest event is " + closest
	}
	return sdk.Notification{
		Level: sdk.LevelWarning,
		Hint:  hint,
		Text:  fmt.Sprintf("%s: the hook event %s is unsupported, so its hooks do not run.", origin, name),
	}
}

func (h hook) newConfigWarning() sdk.Notification {
	outcome := "does not run"
	if h.event == hookspec.PreToolUse {
		outcome = "does not run, and matching calls require approval"
	}
	return sdk.Notification{
		Level: sdk.LevelWarning, Text: fmt.Sprintf("%s: a %s hook %s: %v.", h.origin, h.event, outcome, h.configErr),
		Hint: cmp.Or(sdk.ToError(h.configErr).Hint, "fix the settings and restart weft"),
	}
}

// readTable returns the hooks of table. They inherit the fields that are set in h.
func readTable(h hook, table json.RawMessage, nested bool) (hooks []hook) {
	e, err := readEntry(table)
	validationErr := h.applyEntry(e) // takes precedence over err, because an unsupported type has unknown keys
	h.configErr = cmp.Or(h.configErr, validationErr, err)
	switch {
	case e.nestedTables == nil && strings.TrimSpace(e.Command) == "":
		h.configErr = cmp.Or(h.configErr, errors.New("the hook has no command"))
	case len(e.nestedTables) == 0 && (e.Command != "" || h.configErr != nil):
	case nested:
		h.configErr = cmp.Or(h.configErr, errors.New("hooks are nested twice"))
	case e.Command != "":
		h.configErr = cmp.Or(h.configErr, errors.New("the hook has both a command and a list of hooks"))
	default:
		for _, inner := range e.nestedTables {
			hooks = append(hooks, readTable(h, inner, true)...)
		}
		return hooks
	}
	return []hook{h}
}

// applyEntry overrides the fields of h with those set in e, and validates them.
func (h *hook) applyEntry(e entry) (err error) {
	h.command, h.args, h.async = e.Command, e.Args, h.async || e.Async
	h.rule, h.statusMessage = cmp.Or(strings.TrimSpace(e.If), h.rule), cmp.Or(e.StatusMessage, h.statusMessage)
	if e.Matcher != "" {
		h.matcher, err = parseMatcher(e.Matcher)
		if err != nil {
			return err
		}
	}
	switch {
	case e.Type != "" && hookspec.NormalizeName(e.Type) != hookspec.CommandType:
		return sdk.WithHint(fmt.Errorf("the type %q is unsupported", e.Type), `the only type is "command"`)
	case h.rule != "" && !isToolEvent(h.event):
		return errors.New(`the "if" key applies only to tool events`)
	case e.Timeout == nil:
	case *e.Timeout <= 0 || *e.Timeout > maxTimeout.Seconds():
		return fmt.Errorf("timeout is in seconds, above 0 and at most %.0f", maxTimeout.Seconds())
	default:
		h.timeout = time.Duration(*e.Timeout * float64(time.Second))
	}
	return nil
}

// readEntry decodes every valid key of table, and returns the first error.
func readEntry(table json.RawMessage) (e entry, err error) {
	var values map[string]json.RawMessage
	if json.Unmarshal(table, &values) != nil {
		return e, errors.New("the hook must be a table")
	}
	keys := append(e.Fields(), hookspec.Field{Name: "hooks", Type: "a list of tables", Target: &e.nestedTables})
	var names []string
	for _, k := range keys {
		names = append(names, k.Name)
	}
	seen := map[int]bool{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(names, func(name string) bool { return hookspec.NormalizeName(name) == hookspec.NormalizeName(key) })
		switch {
		case i < 0:
			hint := "the keys are " + strings.Join(names, ", ")
			if closest := sdk.ClosestMatch(key, names); closest != "" {
				hint = "the nearest key is " + closest
			}
			err = cmp.Or(err, sdk.WithHint(fmt.Errorf("the key %s is unknown", key), hint))
		case seen[i]:
			err = cmp.Or(err, fmt.Errorf("%s is set twice", names[i]))
			e.Matcher, e.If = "", "" // either may be the invalid value
		case json.Unmarshal(values[key], keys[i].Target) != nil:
			e.Timeout = nil // a failed Unmarshal may have left a pointer to zero
			err = cmp.Or(err, fmt.Errorf("%s must be %s", names[i], keys[i].Type))
		}
		seen[i] = true
	}
	return e, err
}

// buildCommandLine returns the shell command line of h. In args, the project directory variables
// expand to root.
func (h hook) buildCommandLine(root string) string {
	if h.args == nil {
		return h.command
	}
	project := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", root, "${WEFT_PROJECT_DIR}", root)
	words := append([]string{h.command}, h.args...)
	for i, word := range words {
		words[i] = quoteShellWord(project.Replace(word))
	}
	return "exec " + strings.Join(words, " ")
}

func (h hook) formatLabel() string { return strings.Join(append([]string{h.command}, h.args...), " ") }

// displayName returns the hook's name for messages.
func (h hook) displayName() string { return fmt.Sprintf("the %s hook at %s", h.event, h.origin) }
