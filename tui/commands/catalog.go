package commands

import (
	"cmp"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/composer"
)

// A Catalog resolves command names and keys among the built-in actions and the plugins' menu.
type Catalog struct {
	keymap keymap
	menu   sdk.Menu // with the user's bindings merged in
}

// NewCatalog returns a catalog without plugin commands, and a warning for each invalid [keys] setting.
func NewCatalog(settings sdk.Settings) (catalog Catalog, warnings []error) {
	catalog.keymap, warnings = newKeymap(settings)
	return catalog, warnings
}

// SetMenu replaces the plugins' commands and bindings.
func (c *Catalog) SetMenu(menu sdk.Menu) {
	menu.Bindings = c.keymap.mergeBindings(menu.Bindings)
	c.menu = menu
}

// PluginCommands returns the commands of the menu.
func (c Catalog) PluginCommands() []sdk.CommandSpec { return c.menu.Commands }

// Bindings returns the bindings of slash commands: the user's, then the plugins'.
func (c Catalog) Bindings() []sdk.Binding { return c.menu.Bindings }

// EditingKeys returns the composer's keys, as the user has bound them.
func (c Catalog) EditingKeys() []composer.Key { return c.keymap.editingKeys }

// listSpecs returns all slash commands. A built-in command hides a plugin's with the same name.
func (c Catalog) listSpecs() (specs []sdk.CommandSpec) {
	for _, spec := range c.menu.Commands {
		if c.FindBuiltin(spec.Name) == nil {
			specs = append(specs, spec)
		}
	}
	for _, b := range c.keymap.builtins {
		if b.Command != "" {
			specs = append(specs, sdk.CommandSpec{Name: b.Command, Summary: b.Summary, Args: b.Args, Instant: true})
		}
	}
	return specs
}

// Resolve returns the command that text invokes. ok is false if text is a prompt.
func (c Catalog) Resolve(text string) (line sdk.CommandLine, ok bool) {
	return sdk.Menu{Commands: c.listSpecs(), Bindings: c.menu.Bindings}.Resolve(text)
}

// FindSpec returns the slash command with the given name, ignoring case. It does not match aliases.
func (c Catalog) FindSpec(name string) (sdk.CommandSpec, bool) {
	for _, spec := range c.listSpecs() {
		if strings.EqualFold(spec.Name, name) {
			return spec, true
		}
	}
	return sdk.CommandSpec{}, false
}

// FindBuiltin returns the built-in action whose command or alias is name, ignoring case, or nil.
func (c Catalog) FindBuiltin(name string) *Builtin {
	for i, b := range c.keymap.builtins {
		if name != "" && (strings.EqualFold(b.Command, name) || strings.EqualFold(b.Alias, name)) {
			return &c.keymap.builtins[i]
		}
	}
	return nil
}

// FindActionForKey returns the built-in action that keystroke is bound to.
func (c Catalog) FindActionForKey(keystroke string) (ID, bool) {
	for _, builtin := range c.keymap.builtins {
		if slices.Contains(builtin.Keystrokes, keystroke) {
			return builtin.ID, true
		}
	}
	return "", false
}

// FindCommandForKey returns the slash command that keystroke is bound to.
func (c Catalog) FindCommandForKey(keystroke string) (sdk.CommandLine, bool) {
	for _, binding := range c.menu.Bindings {
		if strings.EqualFold(binding.Key, keystroke) {
			return binding.Run, true
		}
	}
	return sdk.CommandLine{}, false
}

// KeyHint returns the first keystroke of the action id, or "/help" if it has none.
func (c Catalog) KeyHint(id ID) string {
	for _, builtin := range c.keymap.builtins {
		if builtin.ID == id && len(builtin.Keystrokes) > 0 {
			return builtin.Keystrokes[0]
		}
	}
	return "/help"
}

// MentionPrefix returns the prefix of the first mention binding, such as "@", or "" if there is none.
func (c Catalog) MentionPrefix() string {
	for _, binding := range c.menu.Bindings {
		if binding.Mention != "" {
			return binding.Mention
		}
	}
	return ""
}

// findShortcut returns the key or the prefix that invokes the named command, or "".
func (c Catalog) findShortcut(name string) string {
	if builtin := c.FindBuiltin(name); builtin != nil && len(builtin.Keystrokes) > 0 {
		return builtin.Keystrokes[0]
	}
	for _, binding := range c.menu.Bindings {
		if binding.Run.Name == name {
			return cmp.Or(binding.Key, binding.Prefix, binding.Mention)
		}
	}
	return ""
}

// ListOptions returns a menu option for each slash command. The commands in recentNames,
// which is ordered oldest first, are listed first, newest first.
func (c Catalog) ListOptions(recentNames []string) (options []view.Option) {
	specs := c.listSpecs()
	slices.SortStableFunc(specs, func(a, b sdk.CommandSpec) int {
		return slices.Index(recentNames, b.Name) - slices.Index(recentNames, a.Name)
	})
	for _, spec := range specs {
		option := view.Option{ID: spec.Name, Text: "/" + spec.Name, Detail: spec.Summary, Note: c.findShortcut(spec.Name)}
		options = append(options, option)
	}
	return options
}

// BuildHelpScene returns the help screen, generated from the tables that dispatch uses.
func (c Catalog) BuildHelpScene() sdk.Scene {
	newKeyRow := func(keystrokes []string, summary, name string) view.Pair {
		return view.Pair{Key: strings.Join(keystrokes[:min(2, len(keystrokes))], ", "), Value: summary + "  (" + name + ")"}
	}
	newSection := func(title string, rows []view.Pair) view.View {
		return view.View{Panel: &view.Panel{Title: title, Body: view.View{KeyValue: &view.KeyValue{Pairs: rows}}}}
	}
	var commandRows, keyRows, editingRows []view.Pair
	for _, spec := range c.listSpecs() {
		usage := strings.TrimSpace("/" + spec.Name + " " + spec.Args)
		commandRows = append(commandRows, view.Pair{Key: usage, Value: spec.Summary})
	}
	for _, builtin := range c.keymap.builtins {
		if len(builtin.Keystrokes) > 0 {
			keyRows = append(keyRows, newKeyRow(builtin.Keystrokes, builtin.Summary, string(builtin.ID)))
		}
	}
	for _, b := range c.menu.Bindings {
		keyRows = append(keyRows, view.Pair{Key: cmp.Or(b.Key, b.Prefix+b.Mention+"…"), Value: b.Summary})
	}
	for _, key := range c.keymap.editingKeys {
		editingRows = append(editingRows, newKeyRow(key.Strokes, key.Summary, key.Name))
	}
	return sdk.Scene{
		Title: "Help", Hints: []view.Action{{Key: "↑↓", Label: "scroll"}},
		View: view.View{Stack: &view.Stack{Gap: true, Children: []view.View{
			newSection("Keys", keyRows), newSection("Commands", commandRows), newSection("Editing", editingRows),
		}}},
	}
}
