package theming

import (
	"cmp"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"pgregory.net/rapid"

	"weft/themes"
	"weft/tui/internal/tuitest"
)

func TestClosingPickerRestoresSelectedTheme(t *testing.T) {
	config := Config{Name: themes.Dark, Loader: themes.Loader{Dir: t.TempDir()}, Profile: colorprofile.TrueColor}
	tuitest.CheckProperty(t, func(t *rapid.T) {
		m, err := New(config)
		if err != nil {
			t.Fatal(err)
		}
		picker, expectedName := m.NewPicker(), config.Name
		for range 4 {
			name := rapid.SampledFrom([]string{themes.Dark, themes.Light, "missing"}).Draw(t, "name")
			m.Update(picker.OnSelect(name).(Msg))
			if rapid.Bool().Draw(t, "submit") {
				action := m.Update(picker.OnSubmit(name).(Msg))
				if (action.Err != nil) != (name == "missing") {
					t.Fatalf("selecting %q: Err = %v", name, action.Err)
				}
				expectedName = cmp.Or(action.SaveName, expectedName)
			}
		}
		m.Update(picker.OnClose.(Msg))
		if m.Renderer().Theme.Accent != themes.LoadBuiltin(expectedName).Accent {
			t.Fatalf("the theme is not %q after closing the picker", expectedName)
		}
	})
}
