package commands

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/tui/composer"
)

// A keymap contains the built-in and editing keys after the [keys] settings are applied.
type keymap struct {
	builtins    []Builtin
	editingKeys []composer.Key
	// userBindings binds keys to slash commands. An entry with an empty Key only
	// removes the plugins' bindings for its command.
	userBindings   []sdk.Binding
	userKeystrokes []string // every keystroke that the settings bind
}

// newKeymap skips each invalid setting, and returns a warning for it.
func newKeymap(settings sdk.Settings) (k keymap, warnings []error) {
	k.builtins, k.editingKeys = Builtins(), composer.Keys()
	var names []string
	var keystrokeLists []*[]string // parallel to names
	for i, builtin := range k.builtins {
		names, keystrokeLists = append(names, string(builtin.ID)), append(keystrokeLists, &k.builtins[i].Keystrokes)
	}
	for i, key := range k.editingKeys {
		names, keystrokeLists = append(names, key.Name), append(keystrokeLists, &k.editingKeys[i].Strokes)
	}
	for _, setting := range settings {
		if len(setting.Path) != 2 || setting.Path[0] != "keys" {
			continue
		}
		action := setting.Path[1]
		line, isCommand := sdk.ParseCommandLine(action)
		index := slices.Index(names, normalizeActionName(action))
		keystrokes, err := parseKeystrokes(setting.Decode[[]string]())
		if err == nil && index < 0 && !isCommand {
			err = newUnknownActionError(action, names)
		}
		if err != nil {
			warnings = append(warnings, fmt.Errorf("%s:%d: %w", setting.Origin, setting.Line, err))
			continue
		}
		for _, list := range keystrokeLists {
			*list = slices.DeleteFunc(*list, func(keystroke string) bool { return slices.Contains(keystrokes, keystroke) })
		}
		k.userKeystrokes = append(k.userKeystrokes, keystrokes...)
		if !isCommand {
			*keystrokeLists[index] = keystrokes
			continue
		}
		for _, keystroke := range append(keystrokes, "") {
			k.userBindings = append(k.userBindings, sdk.Binding{Key: keystroke, Summary: "Run " + action, Run: line})
		}
	}
	return k, warnings
}

func normalizeActionName(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	if name == sidebarAlias {
		return string(Sidebar)
	}
	return name
}

func newUnknownActionError(action string, names []string) error {
	hint := "/help lists all actions"
	if closest := sdk.ClosestMatch(action, names); closest != "" {
		hint = "the nearest is " + closest + "; " + hint
	}
	return sdk.WithHint(fmt.Errorf("bind key: unknown action %q", action), hint)
}

// mergeBindings returns the user's bindings, followed by the pluginBindings that they do not override.
func (k keymap) mergeBindings(pluginBindings []sdk.Binding) []sdk.Binding {
	remaining := slices.DeleteFunc(slices.Clone(pluginBindings), func(binding sdk.Binding) bool {
		isRebound := slices.ContainsFunc(k.userBindings, func(other sdk.Binding) bool { return other.Run == binding.Run })
		return binding.Key != "" && (isRebound || slices.Contains(k.userKeystrokes, binding.Key))
	})
	merged := slices.DeleteFunc(slices.Clone(k.userBindings), func(binding sdk.Binding) bool { return binding.Key == "" })
	return append(merged, remaining...)
}

func parseKeystrokes(texts []string) (keystrokes []string, err error) {
	for _, text := range texts {
		keystroke, ok := parseKeystroke(text)
		if !ok {
			const hint = `use a form such as "ctrl+g", "alt+shift+up" or "f2"`
			return nil, sdk.WithHint(fmt.Errorf("bind key: %q is unknown or types a character", text), hint)
		}
		keystrokes = append(keystrokes, keystroke)
	}
	return keystrokes, nil
}

// parseKeystroke converts text to the form in which the terminal reports the key.
// ok is false for an unknown key, and for one that types a character.
func parseKeystroke(text string) (keystroke string, ok bool) {
	key := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var modifiers []string
	for len(key) > 1 && strings.ContainsAny(key[1:len(key)-1], "+-") {
		separatorIndex := strings.IndexAny(key[1:], "+-") + 1
		modifiers, key = append(modifiers, resolveKeyAlias(key[:separatorIndex])), key[separatorIndex+1:]
	}
	prefix, validCount := "", 0
	for _, modifier := range []string{"ctrl", "alt", "shift", "super"} {
		if slices.Contains(modifiers, modifier) {
			prefix, validCount = prefix+modifier+"+", validCount+1
		}
	}
	hasValidModifiers := validCount == len(modifiers)
	if utf8.RuneCountInString(key) == 1 || key == "space" {
		return prefix + key, hasValidModifiers && prefix != "" && prefix != "shift+"
	}
	const namedKeys = "enter tab esc backspace delete insert home end pgup pgdown up down left right " +
		"f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
	key = resolveKeyAlias(key)
	return prefix + key, hasValidModifiers && slices.Contains(strings.Fields(namedKeys), key)
}

// resolveKeyAlias returns the canonical name of a key or a modifier.
func resolveKeyAlias(name string) string {
	switch name {
	case "control", "c":
		return "ctrl"
	case "option", "opt", "meta", "m":
		return "alt"
	case "cmd", "command":
		return "super"
	case "escape":
		return "esc"
	case "return":
		return "enter"
	case "pageup":
		return "pgup"
	case "pagedown", "pgdn":
		return "pgdown"
	case "del":
		return "delete"
	}
	return name
}
