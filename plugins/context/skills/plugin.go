// Package skills loads skills and Markdown commands from the directories of weft and of other agents.
package skills

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/internal/shellproc"
)

// Plugin provides the tool Skill, /skills, and a command for each file.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
	loader    *indexLoader
	runner    shellproc.Runner
	grants    sdk.SessionMap[grantQueue]
}

var _ sdk.TrustSource = (*Plugin)(nil)

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.skills", Version: "0.1.0", SDK: "^0.1", Summary: "Skills and Markdown commands",
		Provides: []string{"tool:" + toolName, "command:skills"},
		Uses:     []string{services.PermissionsKey.ManifestEntry(), sdk.TrustService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	project := r.Workspace.Project() // trust does not cover a worktree's copies
	p.loader = &indexLoader{workspace: project, newCommand: p.newCommand, roots: listRoots(project), index: &skillIndex{}}
	r.Tool(p.newTool())
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "skills", Args: "[NAME [ARGS]]", Summary: "List skills and Markdown commands, or run one"},
		Run:  p.runSkills, Complete: p.completeSkills,
	})
	r.Source(func() sdk.DynamicContributions {
		return sdk.DynamicContributions{Commands: p.loader.recentIndex().commands}
	})
	r.ContextContributor(
		sdk.ContextContributor{ID: "listing", Placement: sdk.PlacementSystem, Order: 40, Contribute: p.contributeListing},
	)
	r.Hook(sdk.Hook{ID: "skills", BeforeTurn: p.applyPendingGrants, BeforeTool: p.beforeTool, AfterRun: p.afterRun})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	p.loader.startInitialScan(host)
	services.ShareReadableDirs(host, p.listReadableDirs)
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.runner.Stop()
	return nil
}

// listReadableDirs returns the directories of the user's skills. It includes the
// project's only in a worktree, since they are otherwise readable already.
func (p *Plugin) listReadableDirs() (dirs []string) {
	for _, e := range p.loader.cachedIndex().entries {
		if e.root.kind == kindSkill && (!e.root.inProject || p.workspace.Main != nil) {
			dirs = append(dirs, e.skillDir())
		}
	}
	return dirs
}

func (p *Plugin) afterRun(_ context.Context, _ sdk.Session, use sdk.ToolUse) error {
	for _, path := range slices.Concat(use.Subjects.Reads, use.Subjects.Writes) {
		relativePath, err := filepath.Rel(p.workspace.Dir, path)
		if err == nil && relativePath != "." && filepath.IsLocal(relativePath) {
			p.addNestedSkills(relativePath)
		}
	}
	return nil
}

// addNestedSkills loads the skills of each directory between the working directory
// and a file that a call has accessed, as Claude Code does.
func (p *Plugin) addNestedSkills(relativePath string) {
	dir := p.workspace.Project().Dir
	for name := range strings.SplitSeq(relativePath, "/") {
		dir = filepath.Join(dir, name)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || name == "node_modules" {
			return
		}
		path := filepath.Join(dir, ".claude", "skills")
		if _, err := os.Stat(path); err == nil {
			p.loader.addRoot(searchRoot{path: path, kind: kindSkill, dialect: claudeDialect, inProject: true, isNested: true})
		}
	}
}

// notifyLoadErrors warns about each invalid file in index, once per session.
func (p *Plugin) notifyLoadErrors(s sdk.Session, index *skillIndex) {
	for _, e := range index.invalid {
		s.NotifyOnce(sdk.NewErrorNotification(sdk.LevelWarning, p.wrapLoadError(e.path, e.err)))
	}
}

func (p *Plugin) wrapLoadError(path string, err error) error {
	return fmt.Errorf("%s is not loaded: %w", p.displayPath(path), err)
}

func (p *Plugin) displayPath(path string) string {
	short := p.workspace.Project().DisplayPath(path)
	if rest, ok := strings.CutPrefix(short, p.workspace.Home+"/"); ok {
		return "~/" + rest
	}
	return short
}
