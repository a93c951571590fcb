package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"weft/kernel/sdk"
	"weft/plugins/internal/mention"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/services"
)

const (
	maxImportDepth = 4
	// maxTotalBytes limits the total text of one collection.
	maxTotalBytes = 256 << 10
)

// A collection accumulates instruction files, ordered from the broadest scope to the narrowest.
type collection struct {
	workspace     sdk.Workspace
	host          sdk.Host
	session       sdk.Session
	files         []instructionFile
	byteCount     int
	notifications []sdk.Notification
}

type instructionFile struct {
	path string
	text string
}

func (f instructionFile) formatOpenTag() string { return fmt.Sprintf("<file path=%q>\n", f.path) }

func (f instructionFile) formatBlock() string { return f.formatOpenTag() + f.text + "\n</file>" }

// A fileSource is a candidate instruction file and how it was found.
type fileSource struct {
	path string
	// isUserFile marks a file of the user, which may link to any path, such as a dotfiles repository.
	isUserFile bool
	// isNested marks a file that was found through an accessed path.
	// importDepth is the length of the import chain to the file.
	isNested    bool
	importDepth int
}

func (c *collection) addFile(source fileSource) {
	if text, ok := c.readFile(source); ok {
		c.addText(source, text)
	}
}

func (c *collection) readFile(source fileSource) (text string, ok bool) {
	err := c.checkAccess(source)
	if err == nil {
		text, err = readText(source.path)
	}
	if err != nil {
		c.recordSkipped(source.path, err)
	}
	return text, err == nil
}

// checkAccess prevents an untrusted checkout from sending a user's file
// to the model through a symlink or an import.
func (c *collection) checkAccess(source fileSource) error {
	target, err := filepath.EvalSymlinks(source.path)
	switch {
	case err != nil || source.isUserFile:
		return err
	case !paths.IsWithin(c.workspace.Root, target) && !paths.IsWithin(c.workspace.Project().Root, target):
		return sdk.WithHint(errors.New("path resolves to a file outside the project"), "copy that file into the project")
	case target == source.path && source.importDepth == 0 && !source.isNested:
		return nil
	}
	if _, hasPolicy := c.host.Service(string(services.PermissionsKey)); !hasPolicy && filepath.Ext(target) == ".md" {
		return nil
	}
	decision := c.session.EvaluatePolicies(c.session.Context(), services.NewReadRequest(source.path))
	if decision.Permission != sdk.PermissionAllow {
		return fmt.Errorf("reading the file requires permission (%s)", decision.Reason)
	}
	return nil
}

// addText adds the text of a file, and then the files that it imports.
func (c *collection) addText(source fileSource, text string) {
	text, truncated := truncateFile(stripComments(text))
	// Comparing the text detects symlinks, copies and import cycles.
	if text == "" || slices.ContainsFunc(c.files, func(f instructionFile) bool { return f.text == text }) {
		return
	}
	if c.byteCount+len(text) > maxTotalBytes {
		c.recordSkipped(
			source.path,
			sdk.WithHint(fmt.Errorf("the instructions would exceed %d KiB", maxTotalBytes>>10), "import fewer files"),
		)
		return
	}
	if truncated {
		c.notifications = append(c.notifications, sdk.Notification{
			Level: sdk.LevelWarning,
			Text: fmt.Sprintf(
				"%s is over %d KiB and was truncated for the model", c.workspace.DisplayPath(source.path), maxSentBytes>>10,
			),
			Hint: "move the details into files that it points to",
		})
	}
	if !onlyImportsSibling(text) {
		c.files, c.byteCount = append(c.files, instructionFile{path: source.path, text: text}), c.byteCount+len(text)
	}
	if source.importDepth == maxImportDepth || !strings.Contains(text, "@") {
		return
	}
	for _, m := range mention.Marked(text, sdk.Workspace{Dir: filepath.Dir(source.path), Home: c.workspace.Home}) {
		if !m.IsDir {
			c.addFile(fileSource{path: m.Path, isUserFile: source.isUserFile, importDepth: source.importDepth + 1})
		}
	}
}

func (c *collection) recordSkipped(path string, err error) {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		c.notifications = append(
			c.notifications,
			sdk.NewErrorNotification(
				sdk.LevelWarning, fmt.Errorf("%s is not sent to the model: %w", c.workspace.DisplayPath(path), err),
			),
		)
	}
}

// onlyImportsSibling reports whether text is only "@AGENTS.md" or "@CLAUDE.md".
func onlyImportsSibling(text string) bool {
	imported, ok := strings.CutPrefix(text, "@")
	return ok && slices.Contains([]string{agentsFileName, claudeFileName}, path.Clean(imported))
}

func formatFiles(introduction string, files []instructionFile) string {
	if len(files) == 0 {
		return ""
	}
	parts := []string{introduction}
	for _, f := range files {
		parts = append(parts, f.formatBlock())
	}
	return strings.Join(parts, "\n\n")
}
