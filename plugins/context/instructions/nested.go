package instructions

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/mention"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

const (
	nestedContext    = "nested"
	maxAccessedPaths = 200

	nestedIntroduction = "# Instructions for where you now work\n" +
		"Follow each of these for the files in its own folder, or for those that you have just touched. " +
		"There it outranks broader instructions, but not the user."
)

// contributeNested returns the instructions for recently accessed paths. It derives what was already
// sent from the history, so resume, rewind and compaction need no special handling.
func (p *Plugin) contributeNested(_ context.Context, s sdk.Session) (string, error) {
	state, err := s.State()
	if err != nil {
		return "", err
	}
	accessedPaths := p.listAccessedPaths(&state)
	if len(accessedPaths) == 0 {
		return "", nil
	}
	c := p.newCollection(s)
	c.addInitialFiles() // so that these files and their duplicates are not sent again
	initialCount := len(c.files)
	c.addUserRules(accessedPaths)
	for _, dir := range p.listAncestorDirs(accessedPaths) {
		if !paths.IsWithin(dir, p.workspace.Dir) {
			c.addDirectory(dir, true)
		}
		c.addRules(dir, accessedPaths)
	}
	p.sendNotifications(c)
	unsent := slices.DeleteFunc(c.files[initialCount:], func(f instructionFile) bool { return isInModelContext(&state, f) })
	return formatFiles(nestedIntroduction, unsent), nil
}

// isInModelContext reports whether the latest version of f in the model's context has the current text.
func isInModelContext(state *sdk.State, f instructionFile) bool {
	openTag := f.formatOpenTag()
	for _, item := range slices.Backward(state.Items) {
		if message := item.ContextMessage; message != nil && message.Source == pluginID+"/"+nestedContext &&
			state.InModelContext(item) && strings.Contains(message.Text, openTag) {
			return strings.Contains(message.Text, f.formatBlock())
		}
	}
	return false
}

// listAccessedPaths returns the project paths that were referenced since the last
// request or, after a compaction, in all retained items.
func (p *Plugin) listAccessedPaths(state *sdk.State) (found []string) {
	compacted, replied := false, false
	for _, item := range slices.Backward(state.Items) {
		if replied && (!compacted || item.Seq <= state.Compacted.SummarizedSeq) {
			break
		}
		compacted = compacted || item.Compaction != nil && item.Compaction.SummarizedSeq > 0
		replied = replied || item.Reply != nil
		for _, path := range p.listItemPaths(item) {
			if len(found) < maxAccessedPaths && paths.IsWithin(p.workspace.Root, path) && !slices.Contains(found, path) {
				found = append(found, path)
			}
		}
	}
	return found
}

func (p *Plugin) listItemPaths(item sdk.Item) (named []string) {
	switch {
	case item.Prompt != nil && len(item.Prompt.Attached) > 0:
		for _, m := range mention.InPrompt(item.Prompt.Input, p.workspace) {
			named = append(named, m.Path)
		}
	case item.Call != nil && !item.Call.Started.IsZero():
		for _, path := range p.listSubjectPaths(item.Call.Subjects) {
			if path != "" {
				named = append(named, p.workspace.Abs(path))
			}
		}
	}
	return named
}

// listSubjectPaths returns the files that a call names, and those that its commands access.
func (p *Plugin) listSubjectPaths(subjects sdk.Subjects) []string {
	named := slices.Concat(subjects.Reads, subjects.Writes)
	for _, command := range subjects.Commands {
		line := shellscan.Scan(command, cmp.Or(subjects.Dir, p.workspace.Dir), p.workspace.Env)
		for _, part := range line.Parts {
			line.Files = append(line.Files, part.Files...)
		}
		for _, access := range line.Files {
			named = append(named, access.Path)
		}
	}
	return named
}

// listAncestorDirs returns the directories from the project root to each of accessedPaths, parents first.
// It excludes dependency directories, whose instructions are for their own maintainers.
func (p *Plugin) listAncestorDirs(accessedPaths []string) (dirs []string) {
	for _, path := range accessedPaths {
		for _, dir := range listDirsDownTo(p.workspace.Root, path) {
			isDependency := !paths.IsWithin(dir, p.workspace.Dir) &&
				slices.Contains([]string{"node_modules", "vendor", "site-packages", ".git"}, filepath.Base(dir))
			if info, err := os.Stat(dir); isDependency || err != nil || !info.IsDir() {
				break
			}
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
