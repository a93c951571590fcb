// Package trust records the user's approval of a project: digests of the files that run code or grant
// permissions.
package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
)

const formatVersion = 1

// A Project is a snapshot, taken at startup, of a workspace's content that requires trust. It implements
// [sdk.Trust].
type Project struct {
	workspace sdk.Workspace
	listItems func() []sdk.TrustItem
	items     []hashedItem
	pending   []hashedItem
}

// A hashedItem is a trust item with the digest of each file or directory that it depends on.
type hashedItem struct {
	sdk.TrustItem
	digests map[string]string
	err     error
}

// A record is the stored trust state of one project.
type record struct {
	Version int               `json:"version"`
	Root    string            `json:"root"`
	Digests map[string]string `json:"digests"`
}

// Open compares the result of listItems with the stored trust record. If ws.Trusted is set, the project is
// trusted regardless.
func Open(ws sdk.Workspace, listItems func() []sdk.TrustItem) *Project {
	p := &Project{workspace: ws, listItems: listItems}
	p.items = p.hashItems()
	if !ws.Trusted {
		p.pending = p.filterUntrusted(p.items)
	}
	return p
}

// Trusted reports whether the project's content that requires trust is applied.
func (p *Project) Trusted() bool {
	return p.workspace.Trusted || len(p.items) > 0 && len(p.pending) == 0
}

// Pending implements [sdk.Trust].
func (p *Project) Pending() (items []sdk.TrustItem) {
	if p.Trusted() {
		return nil
	}
	for _, item := range p.items {
		item.Changed = slices.ContainsFunc(p.pending, func(other hashedItem) bool { return other.Path == item.Path })
		items = append(items, item.TrustItem)
	}
	return items
}

// Grant implements [sdk.Trust].
func (p *Project) Grant() error {
	stored := record{Version: formatVersion, Root: p.workspace.Root, Digests: map[string]string{}}
	for _, item := range p.items {
		if item.err != nil {
			return sdk.WithHint(fmt.Errorf("%s cannot be trusted: %w", item.Path, item.err),
				"fix the error, or start weft with --trust")
		}
		maps.Copy(stored.Digests, item.digests)
	}
	data, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(p.recordPath()), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(p.recordPath(), data, 0o600, renameio.WithTempDir(filepath.Dir(p.recordPath())))
}

// Revoke implements [sdk.Trust].
func (p *Project) Revoke() error {
	if err := os.Remove(p.recordPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Check implements [sdk.Trust].
func (p *Project) Check() error {
	if p.workspace.Trusted {
		return nil
	}
	const hint = "run weft trust to review and trust the project"
	if !p.Trusted() {
		return sdk.WithHint(errors.New("the project is not trusted"), hint)
	}
	if changed := p.filterUntrusted(p.hashItems()); len(changed) > 0 {
		return sdk.WithHint(fmt.Errorf("%s, or a script that it names, has changed since it was trusted",
			p.workspace.DisplayPath(changed[0].Path)), hint)
	}
	return nil
}

// Covers implements [sdk.Trust].
func (p *Project) Covers(path string) bool {
	return slices.ContainsFunc(p.items, func(item hashedItem) bool {
		for covered := range item.digests {
			if target, err := filepath.EvalSymlinks(covered); err == nil && strings.HasPrefix(path+"/", target+"/") {
				return true
			}
		}
		return false
	})
}

// Fingerprint returns a value that changes when the project's trust record does.
func Fingerprint(ws sdk.Workspace) string {
	data, _ := os.ReadFile((&Project{workspace: ws}).recordPath()) // an untrusted project has no record
	return string(data)
}

func (p *Project) recordPath() string {
	return filepath.Join(p.workspace.DataDir, "trust", fmt.Sprintf("%x.json", sha256.Sum256([]byte(p.workspace.Root))))
}

func (p *Project) hashItems() (items []hashedItem) {
	for _, source := range p.listItems() {
		source.Scripts = findScripts(source.Text, p.workspace.Root, p.workspace.Dir, filepath.Dir(source.Path))
		item := hashedItem{TrustItem: source, digests: map[string]string{}}
		for _, path := range append([]string{source.Path}, source.Scripts...) {
			digest, err := computeDigest(path)
			item.digests[path], item.err = digest, errors.Join(item.err, err)
		}
		items = append(items, item)
	}
	return items
}

// filterUntrusted returns the items that differ from the stored record, or all items if the record is
// unreadable.
func (p *Project) filterUntrusted(items []hashedItem) []hashedItem {
	var stored record
	if len(items) > 0 {
		data, err := os.ReadFile(p.recordPath())
		if err != nil || json.Unmarshal(data, &stored) != nil || stored.Version != formatVersion {
			return items
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item hashedItem) bool {
		for path, digest := range item.digests {
			if stored.Digests[path] != digest {
				return false
			}
		}
		return item.err == nil
	})
}
