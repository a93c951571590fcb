package themes

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

// The names of the built-in themes that weft selects automatically.
const (
	Dark     = "dark"
	Light    = "light"
	Terminal = "terminal" // the terminal's 16-color palette
	Mono     = "mono"     // no colors
)

const (
	maxFileBytes    = 64 << 10
	maxExtendsDepth = 8
	fileExtension   = ".toml"
)

//go:embed builtin/*.toml
var builtinFS embed.FS

// A Loader loads the user's themes from Dir, and the built-in themes. A user theme
// shadows a built-in theme of the same name.
type Loader struct {
	Dir string
}

type themeFile struct {
	Extends string            `toml:"extends"`
	Summary string            `toml:"summary"`
	Dark    *bool             `toml:"dark"`
	Palette map[string]string `toml:"palette"`
	Roles   map[string]string `toml:"roles"`

	source string
}

// LoadBuiltin returns a built-in theme. It panics if name is unknown.
func LoadBuiltin(name string) *Theme {
	t, err := Loader{}.Load(name)
	if err != nil {
		panic(err)
	}
	return t
}

// ListNames returns the sorted names of all themes.
func (l Loader) ListNames() []string {
	builtinEntries, _ := builtinFS.ReadDir("builtin")
	userEntries, _ := os.ReadDir(l.Dir) // the directory is optional
	var names []string
	for _, entry := range append(builtinEntries, userEntries...) {
		if name, ok := parseThemeName(entry); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func parseThemeName(entry fs.DirEntry) (string, bool) {
	return strings.CutSuffix(strings.ToLower(entry.Name()), fileExtension)
}

// Load reads the named theme and those that it extends. Roles are resolved last, so
// overriding a palette color changes every role that uses it.
func (l Loader) Load(name string) (*Theme, error) {
	name = strings.ToLower(name)
	chain, err := l.readChain(name)
	if err != nil {
		return nil, err
	}
	t, palette := &Theme{Name: name}, map[string]string{}
	for _, f := range slices.Backward(chain) {
		for colorName, value := range f.Palette {
			palette[strings.ToLower(colorName)] = value
		}
	}
	for _, f := range slices.Backward(chain) {
		if err := f.applyTo(t, palette); err != nil {
			return nil, fmt.Errorf("%s: %w", chain[0].source, err)
		}
	}
	t.updateFingerprint()
	return t, nil
}

// readChain returns the named theme's file, followed by those that it extends.
func (l Loader) readChain(name string) (files []themeFile, err error) {
	for name != "" {
		text, source, isUserTheme, err := l.readFile(name)
		if err != nil {
			return nil, err
		}
		f, err := decodeThemeFile(text)
		if err != nil {
			return nil, fmt.Errorf("%s:%w", source, err)
		}
		f.source = source
		if len(files) == maxExtendsDepth {
			return nil, fmt.Errorf("%s: \"extends\" forms a cycle or exceeds a depth of %d", source, maxExtendsDepth)
		}
		base := strings.ToLower(f.Extends)
		switch {
		case base != "" || !isUserTheme:
		case f.Dark != nil && !*f.Dark, f.Dark == nil && name == Light:
			base = Light
		default:
			base = Dark
		}
		if base == name || !isUserTheme {
			l = Loader{} // a user theme "dark" may extend the built-in "dark"
		}
		files, name = append(files, f), base
	}
	return files, nil
}

func (l Loader) readFile(name string) (text, source string, isUserTheme bool, err error) {
	entries, _ := os.ReadDir(l.Dir) // the directory is optional
	for _, entry := range entries {
		if entryName, ok := parseThemeName(entry); ok && entryName == name {
			source = filepath.Join(l.Dir, entry.Name())
			text, err = textfile.Read(source, maxFileBytes)
			return text, source, true, err
		}
	}
	data, err := builtinFS.ReadFile("builtin/" + name + fileExtension)
	if err != nil {
		return "", "", false, sdk.WithHint(fmt.Errorf("unknown theme %q", name), "available themes: "+strings.Join(l.ListNames(), ", "))
	}
	return string(data), name, false, nil
}

// decodeThemeFile parses TOML. Its error messages start with a line number.
func decodeThemeFile(text string) (f themeFile, err error) {
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return f, fmt.Errorf("%d: unknown key %s; styles go under [roles]", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return f, fmt.Errorf("%d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return f, err
}

func (f themeFile) applyTo(t *Theme, palette map[string]string) (err error) {
	t.Summary = f.Summary
	if f.Dark != nil {
		t.Dark = *f.Dark
	}
	styles := t.NamedStyles()
	for _, role := range slices.Sorted(maps.Keys(f.Roles)) {
		i := slices.IndexFunc(styles, func(s NamedStyle) bool { return strings.EqualFold(s.Name, strings.ReplaceAll(role, "-", "_")) })
		if i < 0 {
			return newUnknownRoleError(role, styles)
		}
		words := strings.Fields(f.Roles[role])
		for j, word := range words {
			words[j] = cmp.Or(palette[strings.ToLower(word)], word)
		}
		*styles[i].Style, err = ParseStyle(strings.Join(words, " "))
		if err != nil {
			return fmt.Errorf("%s: %w", role, err)
		}
	}
	return nil
}

func newUnknownRoleError(role string, styles []NamedStyle) error {
	names := make([]string, len(styles))
	for i, style := range styles {
		names[i] = style.Name
	}
	err := fmt.Errorf("unknown role %q", role)
	if closest := sdk.ClosestMatch(role, names); closest != "" {
		return sdk.WithHint(err, "the nearest is "+closest)
	}
	return err
}
