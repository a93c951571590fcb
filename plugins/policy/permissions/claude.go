package permissions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const maxClaudeBytes = 4 << 20

// A claudeFile is one of Claude Code's settings files.
type claudeFile struct {
	path   string
	anchor string    // see [ruleSource]
	layer  sdk.Layer // the destination of its allow rules and hooks; empty for a managed file
	text   string
}

func (p *Plugin) listClaudeFiles() []claudeFile {
	workspace := p.workspace.Project()
	managedPaths, _ := filepath.Glob(filepath.Join(p.managedDir, "managed-settings.d", "*.json"))
	var files []claudeFile
	for _, path := range append(managedPaths, filepath.Join(p.managedDir, "managed-settings.json")) {
		files = append(files, claudeFile{path: path, anchor: workspace.Root})
	}
	userDir := workspace.Abs(cmp.Or(workspace.Env.Get("CLAUDE_CONFIG_DIR"), "~/.claude"))
	files = append(files, claudeFile{path: filepath.Join(userDir, "settings.json"), anchor: userDir, layer: sdk.LayerUser})
	for _, dir := range slices.Compact([]string{workspace.Root, workspace.Dir}) {
		if claudeDir := filepath.Join(dir, ".claude"); claudeDir != userDir {
			files = append(files, claudeFile{
				path: filepath.Join(claudeDir, "settings.json"), anchor: dir, layer: sdk.LayerLocal,
			})
		}
		files = append(files, claudeFile{
			path: filepath.Join(dir, ".claude", "settings.local.json"), anchor: workspace.Dir, layer: sdk.LayerLocal,
		})
	}
	return files
}

func getClaudeManagedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readFile loads f.text, which stays empty if the file does not exist.
func (f *claudeFile) readFile() error {
	text, err := textfile.Read(f.path, maxClaudeBytes)
	switch {
	case isNotExist(err) || err == nil && strings.TrimSpace(text) == "":
		return nil
	case err != nil:
		return err
	}
	err = json.Unmarshal([]byte(text), new(json.RawMessage))
	f.text = text
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%s: %w", f.formatOffset(int(syntaxErr.Offset)-1), err)
	} else if !gjson.Parse(text).IsObject() {
		err = fmt.Errorf("%s: the top-level value is not a JSON object", f.formatOffset(0))
	}
	if err != nil {
		f.text = ""
	}
	return err
}

// formatOffset returns the file path and line number of the byte offset.
func (f *claudeFile) formatOffset(offset int) string {
	return formatLocation(f.path, 1+strings.Count(f.text[:max(0, min(offset, len(f.text)))], "\n"))
}

// findFieldValues returns every value of key, ignoring case, so that a duplicate "deny" cannot
// override the first.
func findFieldValues(object gjson.Result, key string) (values []gjson.Result) {
	object.ForEach(func(name, value gjson.Result) bool {
		if strings.EqualFold(name.Str, key) && value.Type != gjson.Null {
			values = append(values, value)
		}
		return true
	})
	return values
}

// parseClaudeRules parses the list listName ("allow", "ask" or "deny") of f. It reports and omits malformed rules.
func (p *Plugin) parseClaudeRules(f claudeFile, listName string) (all rules, errs []error) {
	source := ruleSource{origin: f.path, anchor: f.anchor, isAllow: listName == "allow", isDeny: listName == "deny"}
	for _, permissions := range findFieldValues(gjson.Parse(f.text), "permissions") {
		if !permissions.IsObject() {
			errs = append(errs, fmt.Errorf(`%s: "permissions" must be an object`, f.formatOffset(permissions.Index)))
		}
		for _, entries := range findFieldValues(permissions, listName) {
			entries.ForEach(func(_, entry gjson.Result) bool {
				parsed, err := p.parseRules([]string{entry.Str}, source)
				if !entries.IsArray() || entry.Type != gjson.String {
					err = fmt.Errorf("%q must be a list of strings", listName)
				}
				all = append(all, parsed...)
				if err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", f.formatOffset(entry.Index), err))
				}
				return true
			})
		}
	}
	return all, errs
}

// importClaudeRules loads Claude Code's deny and ask rules, which can only restrict calls.
func (p *Plugin) importClaudeRules() {
	for _, f := range p.listClaudeFiles() {
		err := f.readFile()
		deny, denyErrs := p.parseClaudeRules(f, "deny")
		ask, askErrs := p.parseClaudeRules(f, "ask")
		p.deny, p.ask = append(p.deny, deny...), append(p.ask, ask...)
		if err = cmp.Or(slices.Concat([]error{err}, denyErrs, askErrs)...); err != nil {
			p.unreadableRulesPath = cmp.Or(p.unreadableRulesPath, f.path)
			p.host.Notify(sdk.Notification{
				Level: sdk.LevelWarning, Text: err.Error(),
				Hint: "weft applies this file's deny and ask rules, so every call needs approval until you fix the file " +
					"and restart weft",
			})
		}
	}
}
