package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/internal/toolname"
)

// A configDocument is a configuration file that is being edited. Edits preserve its other fields, their order
// and its comments.
type configDocument struct {
	hujson.Value
	serversPointer string // the JSON pointer to the server map
}

func pointerSegment(name string) string {
	return "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
}

func (d *configDocument) hasServer(name string) bool {
	return d.Find(d.serversPointer+pointerSegment(name)) != nil
}

func (d *configDocument) applyPatch(op, pointer string, value any) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value,omitempty"`
	}
	patch, err := jsonutil.Marshal([]operation{{op, pointer, value}})
	if err != nil {
		return err
	}
	return d.Patch(patch)
}

func (d *configDocument) putServer(name string, s serverSpec) error {
	segments := strings.Split(d.serversPointer, "/")
	for i := range segments {
		if pointer := strings.Join(segments[:i+1], "/"); d.Find(pointer) == nil {
			if err := d.applyPatch("add", pointer, struct{}{}); err != nil {
				return err
			}
		}
	}
	return d.applyPatch("add", d.serversPointer+pointerSegment(name), s)
}

func (d *configDocument) encodeJSON() []byte {
	var out bytes.Buffer
	if json.Indent(&out, bytes.TrimSpace(d.Pack()), "", "  ") == nil {
		return append(out.Bytes(), '\n')
	}
	d.Format()
	return d.Pack()
}

// editConfig applies change to the configuration file of scope atomically, and returns the file's path.
func (p *Plugin) editConfig(scope string, change func(d *configDocument) error) (path string, err error) {
	d, path, mode := configDocument{
		serversPointer: pointerSegment(serversField),
	}, userConfigPath(
		p.workspace,
	), os.FileMode(
		0o600,
	)
	switch scope {
	case scopeUser:
	case scopeLocal:
		d.serversPointer = pointerSegment("projects") + pointerSegment(p.workspace.Root) + d.serversPointer
	case scopeProject:
		path, mode = filepath.Join(p.workspace.Root, projectFile), 0o644
	default:
		return "", fmt.Errorf("the scope must be local, project or user, not %q", scope)
	}
	for _, dir := range []string{p.workspace.ConfigDir, p.workspace.DataDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	lock := flock.New(filepath.Join(p.workspace.DataDir, "mcp.lock"), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	content, err := textfile.Read(path, maxFileBytes)
	if err != nil && !isNotExist(err) {
		return "", err
	}
	content = cmp.Or(strings.TrimSpace(content), "{}") + "\n"
	root, err := parseJSON(content)
	if err != nil {
		return "", sdk.WithHint(fmt.Errorf("%s: %w", path, err), "fix the file first; nothing was changed")
	}
	d.Value, err = hujson.Parse([]byte(content))
	if err != nil {
		return "", err
	}
	if scope == scopeProject && len(root.Map()) > 0 &&
		d.Find(d.serversPointer) == nil { // use the layout that readStandard accepted
		d.serversPointer = pointerSegment("servers")
		if d.Find(d.serversPointer) == nil {
			d.serversPointer = ""
		}
	}
	if err := change(&d); err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path // the file does not exist yet
	}
	return path, renameio.WriteFile(target, d.encodeJSON(), mode)
}

func (p *Plugin) addServer(scope, name string, s serverSpec) (string, error) {
	if name == "" || toolname.Sanitize(name) != name || strings.Contains(name, "__") {
		return "", fmt.Errorf(`a server's name must be letters, digits, "-" and single "_", and %q is not`, name)
	}
	if err := s.normalizeAndValidate(); err != nil {
		return "", fmt.Errorf("add MCP server %s: %w", name, err)
	}
	path, err := p.editConfig(scope, func(d *configDocument) error {
		if d.hasServer(name) {
			return sdk.WithHint(
				fmt.Errorf("the %s scope already has a server named %s", scope, name),
				"remove it first, with weft mcp remove "+name,
			)
		}
		return d.putServer(name, s)
	})
	message := fmt.Sprintf("Added the %s server %s to %s (%s scope).", s.Type, name, path, scope)
	if scope == scopeProject {
		message += " It starts once you have run weft trust."
	}
	return message, err
}

// removeServer removes the server from scope or, if scope is empty, from the highest-precedence scope that has
// it.
func (p *Plugin) removeServer(scope, name string) (string, error) {
	scopes := []string{scopeLocal, scopeProject, scopeUser}
	if scope != "" {
		scopes = []string{scope}
	}
	for _, scope := range scopes {
		path, err := p.editConfig(scope, func(d *configDocument) error {
			if !d.hasServer(name) {
				return sdk.ErrNotFound
			}
			return d.applyPatch("remove", d.serversPointer+pointerSegment(name), nil)
		})
		if !errors.Is(err, sdk.ErrNotFound) {
			return fmt.Sprintf("Removed %s from %s (%s scope).", name, path, scope), err
		}
	}
	s, err := p.findServer(name)
	if err != nil {
		return "", err
	}
	hint := fmt.Sprintf("remove it there, or set %s = [%q]", disabledKey, name)
	if slices.Contains([]string{scopeLocal, scopeProject, scopeUser}, s.scope) {
		hint = "omit --scope"
	}
	return "", sdk.WithHint(fmt.Errorf("MCP server %s is defined in another source: %s", name, s.scope), hint)
}
