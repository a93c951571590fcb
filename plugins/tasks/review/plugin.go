// Package review provides /review, which asks the model to review uncommitted changes or a branch.
package review

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/internal/textutil"
)

//go:embed prompt.md
var reviewPrompt string

const (
	gitTimeout = time.Minute
	// Files beyond the first two limits are listed by name, and files
	// beyond maxNamedFiles are only counted.
	maxTotalDiffBytes = 120 << 10
	maxDiffFiles      = 200
	maxNamedFiles     = 500
)

// Plugin provides /review.
type Plugin struct {
	workspace sdk.Workspace
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{ID: "weft.review", Version: "0.1.0", SDK: "^0.1", Summary: "Review changes with /review"}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	// A dynamic contribution can be overridden by a user command with the same name.
	contributions := sdk.DynamicContributions{Commands: []sdk.Command{{
		Spec: sdk.CommandSpec{Name: "review", Summary: "Review the working changes, or this branch", Args: "[base] [focus]"},
		Run:  p.runReview,
	}}}
	r.Source(func() sdk.DynamicContributions { return contributions })
	return nil
}

func (p *Plugin) runReview(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	target, err := resolveTarget(ctx, p.workspace, call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if len(target.changes) == 0 {
		return sdk.CommandOutcome{Message: target.explainEmptyDiff()}, nil
	}
	readable, withheld := p.partitionByReadAccess(ctx, call.Session, target)
	if len(readable) == 0 {
		return sdk.CommandOutcome{Message: "Nothing to review: Read has no permission for " + formatPathList(withheld) + "."}, nil
	}
	text := reviewPrompt + "\nUnder review: " + target.title + ". Paths start at " + p.workspace.Root + ".\n"
	if target.focus != "" {
		text += "The user asks you to focus on: " + target.focus + "\n"
	}
	if len(withheld) > 0 {
		call.Session.Notify(
			sdk.Notification{
				Level: sdk.LevelWarning,
				Text:  "The review omits files that Read has no permission for: " + formatPathList(withheld),
			},
		)
		text += "Left out, as you may not read them: " + textutil.FormatCount(len(withheld), "file") + ".\n"
	}
	diffs, err := target.formatDiffs(ctx, readable)
	return sdk.CommandOutcome{Prompt: text + diffs}, err
}

// partitionByReadAccess returns the changes that Read allows
// without a prompt, and the paths of the others.
func (p *Plugin) partitionByReadAccess(
	ctx context.Context, s sdk.Session, target reviewTarget,
) (readable []change, withheld []string) {
	for _, c := range target.changes {
		req := services.NewReadRequest(filepath.Join(p.workspace.Root, c.path))
		if s.EvaluatePolicies(ctx, req).Permission == sdk.PermissionAllow {
			readable = append(readable, c)
		} else {
			withheld = append(withheld, c.path)
		}
	}
	return readable, withheld
}

func formatPathList(paths []string) string {
	const maxPaths = 5
	text := textutil.ReplaceInvalidBytes(strings.Join(paths[:min(len(paths), maxPaths)], ", "))
	if len(paths) > maxPaths {
		text += fmt.Sprintf(" and %d more", len(paths)-maxPaths)
	}
	return text
}
