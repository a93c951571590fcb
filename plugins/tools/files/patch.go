package files

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	atomicfile "weft/plugins/internal/atomicfile"
	"weft/plugins/internal/textdiff"
	"weft/plugins/internal/textutil"
)

const patchDescription = `Add, change, move or delete files with one patch. Read a file before you change or delete it. If any part does not fit, nothing is written.
*** Begin Patch
*** Add File: path
+every line of the new file
*** Update File: path
*** Move to: new path (optional)
@@ a line above the change, such as its function's first (optional)
 about three lines of context on each side
-old line
+new line
*** Delete File: path
*** End Patch
Name each file once, with its chunks in order, each after "@@". Line endings and encoding are kept for you.`

const patchSchema = `{
	"type": "object",
	"properties": {"input": {"type": "string", "description": "The whole patch"}},
	"required": ["input"]
}`

type patchInput struct {
	Patch string `json:"input"`
}

func (p *Plugin) newPatchTool() sdk.Tool {
	return sdk.TypedTool[patchInput]{
		Spec:          sdk.ToolSpec{Name: "apply_patch", Description: patchDescription, Schema: json.RawMessage(patchSchema)},
		SupportsModel: func(m sdk.Model) bool { return m.Patches },
		Inspect:       p.inspectPatch,
		Preview:       p.previewPatch,
		Call:          p.applyPatch,
	}.Tool()
}

// listPaths returns every path that ops write, including the destinations of moves.
func (p *Plugin) listPaths(call sdk.Call, ops []patchOperation) []string {
	var paths []string
	for _, op := range ops {
		paths = append(paths, p.resolvePath(call, op.file))
		if op.destination != "" {
			paths = append(paths, p.resolvePath(call, op.destination))
		}
	}
	return paths
}

func (p *Plugin) inspectPatch(call sdk.Call, in patchInput) (sdk.Inspection, error) {
	ops, err := parsePatch(in.Patch)
	if err != nil {
		return sdk.Inspection{}, err
	}
	paths := p.listPaths(call, ops)
	title := p.workspace.DisplayPath(paths[0])
	if len(ops) > 1 {
		title += " and " + textutil.FormatCount(len(ops)-1, "more file")
	}
	return sdk.Inspection{
		Title:     title,
		Kind:      sdk.ToolKindEdit,
		RuleAlias: "Edit",
		Traits:    sdk.Traits{Trusted: true},
		Subjects:  sdk.Subjects{Writes: paths},
	}, nil
}

func (p *Plugin) previewPatch(_ context.Context, call sdk.Call, in patchInput) (view.View, error) {
	ops, err := parsePatch(in.Patch)
	if err != nil {
		return view.View{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	steps, versions, err := p.planPatch(call, ops)
	if err != nil {
		return view.View{}, err
	}
	p.previews[newCallKey(call)] = versions
	return renderSteps(steps, maxPreviewBytes)
}

func (p *Plugin) applyPatch(ctx context.Context, call sdk.Call, in patchInput) (sdk.ToolResult, error) {
	ops, err := parsePatch(in.Patch)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	unlock, err := atomicfile.Lock(ctx, p.listPaths(call, ops)...)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	defer unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	approved, previewed := p.takePreview(call)
	steps, versions, err := p.planPatch(call, ops)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if previewed && !slices.Equal(approved, versions) {
		return sdk.ToolResult{}, newHintedError(
			"Nothing was written. Read the files again, then retry.",
			"a file changed while the call waited for approval",
		)
	}
	display, err := renderSteps(steps, maxDisplayBytes)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if err := p.executeSteps(call.Session, steps); err != nil {
		return sdk.ToolResult{}, err
	}
	var report strings.Builder
	var total textdiff.Diff
	for _, s := range steps {
		fmt.Fprintf(&report, "\n%s", p.recordStep(call.Session, s))
		total.Added, total.Removed = total.Added+s.diff.Added, total.Removed+s.diff.Removed
	}
	return sdk.ToolResult{
		Text:    "Success. Updated the following files:" + report.String(),
		Summary: total.Summary(),
		Display: display,
	}, nil
}

func renderSteps(steps []patchStep, maxBytes int) (view.View, error) {
	var views []view.View
	for _, s := range steps {
		switch {
		case s.kind == deleteFile:
			views = append(views, view.NewText(view.RoleWarning, "Delete "+s.label))
		case s.destination.path != "":
			views = append(
				views,
				view.NewText(view.RoleWarning, "Move "+s.label+" to "+cmp.Or(s.destination.linkTarget, s.destination.label)),
			)
		case len(steps) > 1:
			views = append(views, view.NewText(view.RoleText, s.label))
		}
		diff, err := s.renderDiff(maxBytes / len(steps))
		if err != nil {
			return view.View{}, err
		}
		views = append(views, diff)
	}
	if len(views) == 1 {
		return views[0], nil
	}
	return view.NewStack(views...), nil
}
