package themes

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
)

// contrastRatio returns the WCAG 2 contrast ratio of a and b.
func contrastRatio(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(channel uint32) float64 {
			v := float64(channel) / 0xffff
			if v <= 0.04045 {
				return v / 12.92
			}
			return math.Pow((v+0.055)/1.055, 2.4)
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestBuiltinThemesMeetContrastRatio(t *testing.T) {
	for _, name := range (Loader{}).ListNames() {
		if name == Terminal || name == Mono {
			continue
		}
		for profile, minRatio := range map[colorprofile.Profile]float64{colorprofile.TrueColor: 4.5, colorprofile.ANSI256: 3} {
			if name == "high-contrast" {
				minRatio = minRatio * 7 / 4.5
			}
			theme := LoadBuiltin(name)
			if profile == colorprofile.ANSI256 {
				theme = theme.To256Colors()
			}
			for _, s := range listStylePairs(theme) {
				if actual := contrastRatio(s.Style.Fg.Value(), s.Style.Bg.Value()); actual < minRatio {
					t.Errorf("%s in %v: %s has a contrast of %.1f", name, profile, s.Name, actual)
				}
			}
		}
	}
}

// listStylePairs returns each style of theme on each background that it can have.
func listStylePairs(theme *Theme) (pairs []NamedStyle) {
	defaultBackgrounds := []Style{theme.Canvas}
	switch {
	case theme.Canvas.Bg != 0:
	case theme.Dark:
		defaultBackgrounds = []Style{{Fg: rgbFlag | 0xcccccc, Bg: rgbFlag}, {Fg: rgbFlag | 0xcccccc, Bg: rgbFlag | 0x282c34}}
	default:
		defaultBackgrounds = []Style{{Fg: rgbFlag | 0x333333, Bg: rgbFlag | 0xffffff}, {Fg: rgbFlag | 0x333333, Bg: rgbFlag | 0xfdf6e3}}
	}
	for _, named := range theme.NamedStyles() {
		backgrounds := defaultBackgrounds
		switch named.Name {
		case "border", "canvas":
			continue
		case "keyword", "string", "number", "comment", "function", "type", "operator":
			if theme.AddedLine.Bg != 0 {
				backgrounds = append(backgrounds, theme.AddedLine, theme.RemovedLine)
			}
		case "muted", "accent":
			backgrounds = append(backgrounds, theme.Selection)
		}
		for _, base := range backgrounds {
			pairs = append(pairs, NamedStyle{named.Name + " on " + base.Bg.String(), new(named.Style.Inherit(base))})
		}
	}
	return pairs
}

func TestTerminalAndMonoThemesRestrictColors(t *testing.T) {
	for _, named := range LoadBuiltin(Terminal).NamedStyles() {
		if s := *named.Style; s.Bg != 0 || s.Fg != 0 && (s.Fg < indexedFlag|1 || s.Fg > indexedFlag|6) {
			t.Errorf("%s is %+v, which is invisible in some terminals", named.Name, s)
		}
	}
	mono := LoadBuiltin(Mono)
	for _, named := range mono.NamedStyles() {
		if named.Style.Fg != 0 || named.Style.Bg != 0 {
			t.Errorf("%s has a color", named.Name)
		}
	}
	if mono.Selection == mono.Text || mono.AddedWord == mono.Text {
		t.Error("the mono theme does not distinguish a selection or a changed word from text")
	}
}

func newTestLoader(t *testing.T, namesAndContents ...string) Loader {
	t.Helper()
	l := Loader{Dir: t.TempDir()}
	for i := 0; i < len(namesAndContents); i += 2 {
		if err := os.WriteFile(filepath.Join(l.Dir, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return l
}

func TestLoadResolvesExtends(t *testing.T) {
	l := newTestLoader(t,
		"Mine.TOML", "\ufeffExtends = 'Light'\r\n\r\n[palette]\r\nviolet = '#FF00AA'\r\n[Roles]\r\nDiff-Added = 'Bold bright-green'\r\n",
		"light.toml", "[roles]\nmuted = '240'")
	custom, err := l.Load("mine")
	if err != nil {
		t.Fatal(err)
	}
	light := LoadBuiltin(Light)
	if custom.Dark || custom.Keyword.Fg.String() != "#ff00aa" || custom.DiffAdded != (Style{Fg: indexedFlag | 10, Attrs: Bold}) ||
		custom.Muted.Fg.String() != "240" || custom.Error != light.Error || custom.Fingerprint() == light.Fingerprint() {
		t.Errorf("got %+v", custom)
	}
}

func TestLoadReportsInvalidTheme(t *testing.T) {
	for content, expected := range map[string]string{
		"[roles]\naccent = #fff":      "bad.toml:2: ",
		"accent = 'red'":              "bad.toml:1: unknown key accent",
		"[roles]\nacent = 'red'":      `unknown role "acent"`,
		"[roles]\naccent = 'rouge'":   `accent: "rouge" is not a color`,
		"[roles]\naccent = '#12345z'": "is not a color",
		"[roles]\ncode = 'on blue'":   "needs a foreground",
		"extends = 'other'":           "forms a cycle",
		"extends = 'missing'":         `unknown theme "missing"`,
	} {
		_, err := newTestLoader(t, "bad.toml", content, "other.toml", "extends = 'bad'").Load("bad")
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q returns %v, expected %q", content, err, expected)
		}
	}
}

func FuzzParseStyle(f *testing.F) {
	f.Add("bold #abc on bright-red 255")
	f.Fuzz(func(t *testing.T, text string) {
		style, err := ParseStyle(text)
		if reparsed, _ := ParseColor(style.Fg.String()); err == nil && reparsed != style.Fg {
			t.Errorf("%q has the color %v, which parses back as %v", text, style.Fg, reparsed)
		}
	})
}
