package pluginmanager

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

// Each scaffold is a working program, in which namePlaceholder marks the plugin's name.
//
//go:embed scaffolds
var scaffolds embed.FS

const (
	namePlaceholder = "myplugin"
	maxNameLength   = 48 // keeps the tool name within every provider API's limit
)

type scaffoldLanguage struct {
	dir, mainFile string
	launchConfig  string // the manifest lines that specify the command
}

func lookupLanguage(name string) (scaffoldLanguage, error) {
	switch strings.ToLower(cmp.Or(name, "python")) {
	case "python", "py", "python3":
		return scaffoldLanguage{"python", "main.py", `command = ["python3", "main.py"]`}, nil
	case "node", "js", "javascript":
		return scaffoldLanguage{"node", "main.mjs", `command = ["node", "main.mjs"]`}, nil
	case "go", "golang":
		return scaffoldLanguage{"go", "main.go", `# These variables disable network access and ignore any go.work in a parent directory.
command = ["env", "GOPROXY=off", "GOTOOLCHAIN=local", "GOWORK=off", "go", "run", "."]
start_timeout_ms = 180_000 # a first compile builds the standard library too`}, nil
	}
	return scaffoldLanguage{}, sdk.WithHint(
		fmt.Errorf("scaffold for %q not found", name),
		"--lang takes python, node or go; docs/plugins/protocol.md shows how to use any other",
	)
}

// createScaffold writes the plugin name into a new directory and returns the path of its main file.
func (p *Plugin) createScaffold(name, languageName string) (string, error) {
	if err := validateName(name); err != nil {
		return "", err
	}
	language, err := lookupLanguage(languageName)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(p.workspace.ConfigDir, "plugins", name)
	if err := checkNameAvailable(p.plugins.List(), name, dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return "", newNameConflictError(dir + " exists")
	} else if err != nil {
		return "", err
	}
	if err := language.writeFiles(dir, name); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return filepath.Join(dir, language.mainFile), nil
}

func (l scaffoldLanguage) writeFiles(dir, name string) error {
	if l.dir == "go" { // A directory that contains a go.mod cannot be embedded.
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module weftplugin\n\ngo 1.27\n"), 0o600); err != nil {
			return err
		}
	}
	sources, err := fs.Glob(scaffolds, "scaffolds/"+l.dir+"/*.*")
	if err != nil {
		return err
	}
	replacer := strings.NewReplacer(namePlaceholder, name, "# LAUNCH", l.launchConfig)
	// The manifest is written last, so that a concurrent weft process never discovers an incomplete
	// plugin.
	for _, source := range append(sources, "scaffolds/"+protocol.ManifestName) {
		text, err := scaffolds.ReadFile(source)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(source)), []byte(replacer.Replace(string(text))), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func validateName(name string) error {
	isInvalid := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	}
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, isInvalid) || !unicode.IsLetter(rune(name[0])) {
		hint := fmt.Sprintf(`use up to %d ASCII letters, digits, "-" and "_", with a letter first`, maxNameLength)
		return sdk.WithHint(fmt.Errorf("%q cannot name a plugin, its command and its tool", name), hint)
	}
	return nil
}

func checkNameAvailable(all []sdk.PluginStatus, name, dir string) error {
	for _, s := range all {
		switch {
		case strings.EqualFold(s.ID, name):
			return newNameConflictError("the plugin " + s.ID + " already exists in " + s.Dir)
		case slices.ContainsFunc(s.Provides, func(entry string) bool { return strings.EqualFold(entry, "command:"+name) }):
			return newNameConflictError("the plugin " + s.ID + " has the command /" + name)
		case s.Dir == filepath.Dir(dir):
			return sdk.WithHint(
				fmt.Errorf("%s is itself a plugin, so weft looks for none inside it", s.Dir),
				"move that plugin into its own subdirectory",
			)
		}
	}
	return nil
}

func newNameConflictError(reason string) error {
	return sdk.WithHint(errors.New("name conflict: "+reason), "choose another name")
}
