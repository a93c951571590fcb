package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

// Files implements [sdk.SettingsFiles].
type Files struct{ sdk.Workspace }

// Add implements [sdk.SettingsFiles].
func (f Files) Add(layer sdk.Layer, key string, values ...string) (string, error) {
	return f.editFile(layer, func(doc document) document {
		for _, value := range values {
			doc = doc.withElement(key, value)
		}
		return doc
	})
}

// Remove implements [sdk.SettingsFiles].
func (f Files) Remove(layer sdk.Layer, key string, values ...string) (string, error) {
	return f.editFile(layer, func(doc document) document {
		for _, value := range values {
			doc = doc.withoutElement(key, value)
		}
		return doc
	})
}

// AddTable implements [sdk.SettingsFiles].
func (f Files) AddTable(layer sdk.Layer, key string, table json.RawMessage) (string, error) {
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(table)))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return "", err
	}
	var body strings.Builder
	var added any
	if err := toml.NewEncoder(&body).SetTablesInline(true).SetMarshalJSONNumbers(true).Encode(fields); err != nil {
		return "", err
	}
	if err := toml.Unmarshal([]byte(body.String()), &added); err != nil {
		return "", err
	}
	return f.editFile(layer, func(doc document) document {
		tables, _ := doc.lookupValue(key).([]any)
		if slices.ContainsFunc(tables, func(t any) bool { return reflect.DeepEqual(t, added) }) {
			return doc
		}
		return doc.withSection("[[" + key + "]]\n" + body.String())
	})
}

// editFile applies change to the settings file of layer. It holds a file lock from the read to the write,
// because other processes edit the same files.
func (f Files) editFile(layer sdk.Layer, change func(document) document) (path string, err error) {
	path = resolveSettingsPath(f.Workspace, layer)
	if err := os.MkdirAll(f.DataDir, 0o700); err != nil {
		return path, err
	}
	lock := flock.New(filepath.Join(f.DataDir, "settings.lock"))
	if err := lock.Lock(); err != nil {
		return path, err
	}
	defer lock.Close()
	if _, err := readFile(path, nil); err != nil {
		return path, err
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	before := document(strings.ReplaceAll(text, "\r\n", "\n"))
	after := change(before)
	switch {
	case after == before:
		return path, nil
	case !after.isValid():
		return path, sdk.WithHint(fmt.Errorf("edit %s: the change would make the file invalid TOML", path),
			"make the change in an editor")
	case strings.Contains(text, "\r\n"):
		after = document(strings.ReplaceAll(string(after), "\n", "\r\n"))
	}
	// Follow a symlink only for the user's file, which may link to dotfiles. A project's link could point
	// anywhere.
	target, _ := filepath.EvalSymlinks(path)
	if layer != sdk.LayerUser {
		target = ""
	}
	createDir := os.MkdirAll
	if layer != sdk.LayerUser {
		createDir = os.Mkdir // fails if the project root was moved or deleted
	}
	if err := createDir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return path, err
	}
	target = cmp.Or(target, path)
	return path, renameio.WriteFile(target, []byte(after), 0o600, renameio.WithExistingPermissions(),
		renameio.WithTempDir(filepath.Dir(target)))
}
