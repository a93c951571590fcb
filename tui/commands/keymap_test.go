package commands

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/tui/composer"
	"weft/tui/internal/tuitest"
)

func TestParseKeystrokeNormalizesAliases(t *testing.T) {
	for text, expected := range map[string]string{
		"Ctrl+G": "ctrl+g", "C-x": "ctrl+x", "shift + option + Up": "alt+shift+up", "ctrl+-": "ctrl+-",
		"alt++": "alt++", "PageDown": "pgdown", "ctrl+c": "ctrl+c",
		"g": "", "shift+g": "", "hyper+g": "", "ctrl+gg": "", "ctrl+": "", "": "",
	} {
		if actual, ok := parseKeystroke(text); ok != (expected != "") || ok && actual != expected {
			t.Errorf("parseKeystroke(%q) = %q, %v; expected %q", text, actual, ok, expected)
		}
	}
}

func FuzzParseKeystroke(f *testing.F) {
	f.Add("Ctrl-Alt+x")
	f.Fuzz(func(t *testing.T, text string) {
		if keystroke, ok := parseKeystroke(text); ok {
			if reparsed, ok := parseKeystroke(keystroke); !ok || !strings.EqualFold(reparsed, keystroke) {
				t.Errorf("parseKeystroke(%q) = %q, which parses as %q", text, keystroke, reparsed)
			}
		}
	})
}

func newKeySetting(action, keystroke string) sdk.Setting {
	return sdk.Setting{Path: []string{"keys", action}, Value: []byte(`["` + keystroke + `"]`)}
}

func TestSidebarAliasWorksAsCommandAndSetting(t *testing.T) {
	for _, name := range []string{"sidebar", "rail"} {
		catalog, warnings := NewCatalog(sdk.Settings{newKeySetting(name, "f2")})
		id, _ := catalog.FindActionForKey("f2")
		if builtin := catalog.FindBuiltin(name); len(warnings) > 0 || id != Sidebar || builtin == nil || builtin.ID != Sidebar {
			t.Errorf("%s: warnings = %v, action for f2 = %q, FindBuiltin() = %v", name, warnings, id, builtin)
		}
	}
}

func TestReboundKeystrokeInvokesOnlyItsNewAction(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		builtin := rapid.SampledFrom(Builtins()).Draw(t, "builtin")
		keystroke := rapid.SampledFrom([]string{"enter", "ctrl+c", "ctrl+w", "ctrl+d", "f5"}).Draw(t, "keystroke")
		catalog, _ := NewCatalog(sdk.Settings{newKeySetting(string(builtin.ID), keystroke)})
		catalog.SetMenu(sdk.Menu{Bindings: []sdk.Binding{{Key: "f5", Run: sdk.CommandLine{Name: "plugin"}}}})
		id, _ := catalog.FindActionForKey(keystroke)
		_, isCommandKey := catalog.FindCommandForKey(keystroke)
		isEditingKey := slices.ContainsFunc(catalog.EditingKeys(), func(key composer.Key) bool {
			return slices.Contains(key.Strokes, keystroke)
		})
		if id != builtin.ID || isCommandKey || isEditingKey {
			t.Fatalf("action = %q, isCommandKey = %v, isEditingKey = %v", id, isCommandKey, isEditingKey)
		}
	})
}
