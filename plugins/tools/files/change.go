package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	atomicfile "weft/plugins/internal/atomicfile"
	"weft/plugins/internal/textdiff"
	"weft/plugins/internal/textutil"
	"weft/plugins/tools/internal/charset"
)

// Size limits for diffs. The transcript's diff is stored in the journal, so its limit is lower than the
// permission prompt's.
const (
	maxPreviewBytes = 1 << 20
	maxDisplayBytes = 64 << 10
)

// A targetFile is a file that is about to be changed or created.
type targetFile struct {
	fileSnapshot
	text      string
	encoding  charset.Encoding
	readState readState
}

// isStale reports whether the file has content that differs from the version that the model last read.
func (t targetFile) isStale() bool { return t.text != "" && t.readState.Hash != t.hash }

// A plannedChange is the diff and the new content that a call would write to its target.
type plannedChange struct {
	targetFile
	diff    textdiff.Diff
	content []byte
}

func (c plannedChange) isNoOp() bool { return c.info != nil && len(c.diff.Edits) == 0 }

// A changeRequest is the input of a tool that changes a file.
type changeRequest interface {
	targetPath() string
	// canCreate reports whether the file may be missing.
	canCreate() bool
	// computeEdits returns the edits to t.text, or an error if the request is invalid for t.
	computeEdits(call sdk.Call, t targetFile) ([]udiff.Edit, error)
}

// A callKey includes the input, because some providers reuse their call IDs.
type callKey struct{ sessionID, callID, inputHash string }

func newCallKey(call sdk.Call) callKey {
	return callKey{call.Session.ID(), call.ID, hashContent(call.Input)}
}

// A fileVersion identifies the file content from which a preview was computed.
type fileVersion struct{ path, hash string }

// newChangeTool returns a tool whose Preview and Call both use planChange.
func newChangeTool[In changeRequest](p *Plugin, spec sdk.ToolSpec) sdk.Tool {
	return sdk.TypedTool[In]{
		Spec: spec,
		Inspect: func(call sdk.Call, in In) (sdk.Inspection, error) {
			path := p.resolvePath(call, in.targetPath())
			return sdk.Inspection{
				Title:    p.workspace.DisplayPath(path),
				Kind:     sdk.ToolKindEdit,
				Traits:   sdk.Traits{Trusted: true},
				Subjects: sdk.Subjects{Writes: []string{path}},
			}, nil
		},
		Preview: func(_ context.Context, call sdk.Call, in In) (view.View, error) { return p.previewChange(call, in) },
		Call: func(ctx context.Context, call sdk.Call, in In) (sdk.ToolResult, error) {
			return p.applyChange(ctx, call, in)
		},
	}.Tool()
}

func (p *Plugin) previewChange(call sdk.Call, in changeRequest) (view.View, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, err := p.planChange(call, in)
	if err != nil {
		return view.View{}, err
	}
	p.previews[newCallKey(call)] = []fileVersion{{c.path, c.hash}}
	return c.renderDiff(maxPreviewBytes)
}

// renderDiff returns the diff, limited to about maxBytes. For a symbolic link, it also names the target that is
// written.
func (c plannedChange) renderDiff(maxBytes int) (view.View, error) {
	diff, err := c.diff.View(c.label, c.text, maxBytes)
	if err != nil || c.linkTarget == "" {
		return diff, err
	}
	return view.NewStack(view.NewText(view.RoleWarning, c.label+" is a link to "+c.linkTarget), diff), nil
}

func (p *Plugin) applyChange(ctx context.Context, call sdk.Call, in changeRequest) (sdk.ToolResult, error) {
	unlock, err := atomicfile.Lock(ctx, p.resolvePath(call, in.targetPath()))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	defer unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	approved, previewed := p.takePreview(call)
	c, err := p.planChange(call, in)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if previewed && !slices.Equal(approved, []fileVersion{{c.path, c.hash}}) {
		return sdk.ToolResult{}, newHintedError(
			"Nothing was written. Read it again, then retry.",
			"%s changed while the call waited for approval",
			c.name,
		)
	}
	display, err := c.renderDiff(maxDisplayBytes)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if err := p.writeChange(call.Session, c); err != nil {
		return sdk.ToolResult{}, err
	}
	return sdk.ToolResult{
		Text:    c.formatReport() + p.recordWrite(call.Session, c),
		Summary: c.diff.Summary(),
		Display: display,
	}, nil
}

func (p *Plugin) takePreview(call sdk.Call) (approved []fileVersion, previewed bool) {
	key := newCallKey(call)
	approved, previewed = p.previews[key]
	delete(p.previews, key)
	return approved, previewed
}

func (p *Plugin) writeChange(session sdk.Session, c plannedChange) error {
	if c.isNoOp() {
		return nil
	}
	if err := atomicfile.MkdirAll(p.workspace, filepath.Dir(c.path), 0o777); err != nil {
		return fmt.Errorf("write %s: %w", c.name, err)
	}
	if err := atomicfile.Write(c.toSnapshot(), c.content, session.ArtifactDir); err != nil {
		return fmt.Errorf("write %s: %w", c.name, err)
	}
	return nil
}

// recordWrite records the new content as read by the model. If it cannot, it returns a note to append to the
// result.
func (p *Plugin) recordWrite(session sdk.Session, c plannedChange) string {
	if c.isStale() {
		return " The file has other changes since you read it, which were kept."
	}
	newState := readState{Hash: hashContent(c.content), IsComplete: c.readState.IsComplete || c.text == ""}
	if !c.encoding.Uncertain {
		newState.Encoding = c.encoding.Name
	}
	if err := p.readTracker.saveState(session, c.path, newState); err != nil {
		// The write succeeded, so report err as a note instead of an error.
		return fmt.Sprintf(" Read it before changing it again: %v.", err)
	}
	return ""
}

func (p *Plugin) planChange(call sdk.Call, in changeRequest) (plannedChange, error) {
	t, err := p.loadTarget(call, in.targetPath())
	if err != nil {
		return plannedChange{}, err
	}
	if t.info == nil && !in.canCreate() {
		return plannedChange{}, p.newNotFoundError(call, t.fileSnapshot)
	}
	edits, err := in.computeEdits(call, t)
	if err != nil {
		return plannedChange{}, err
	}
	after, err := udiff.Apply(t.text, edits)
	if err != nil {
		return plannedChange{}, err
	}
	content, err := t.encoding.Apply(t.data, t.text, edits)
	if errors.Is(err, charset.ErrUncertain) {
		err = sdk.WithHint(err, encodingHint)
	}
	if err != nil {
		return plannedChange{}, fmt.Errorf("%s was not changed: %w", t.name, err)
	}
	return plannedChange{targetFile: t, diff: textdiff.New(t.text, after, edits), content: content}, nil
}

func (p *Plugin) loadTarget(call sdk.Call, path string) (t targetFile, err error) {
	t.fileSnapshot, err = p.loadFile(call, path)
	if err != nil || t.info == nil {
		return t, err
	}
	if t.isOversized {
		return t, newHintedError("Use a shell command.", "%s is larger than %d MiB", t.name, maxFileBytes>>20)
	}
	// Replacing the file by rename would bypass its permission bits, so check them here.
	if t.info.Mode()&0o222 == 0 || unix.Access(t.path, unix.W_OK) != nil {
		return t, newHintedError(
			"It may be generated or locked on purpose: ask before changing its permissions.",
			"%s is read-only",
			t.name,
		)
	}
	t.readState, err = p.readTracker.loadState(call.Session, t.path)
	if err != nil {
		return t, err
	}
	t.text, t.encoding, err = t.decodeText(t.readState.encodingFor(t.hash))
	if err != nil {
		return t, err
	}
	if t.text != "" && t.readState.Hash == "" {
		return t, newHintedError("Read it first.", "%s exists, and you have not read it", t.name)
	}
	return t, nil
}

func (c plannedChange) formatReport() string {
	switch {
	case c.info == nil:
		return fmt.Sprintf("Created %s with %s.", c.name, textutil.FormatCount(c.diff.Added, "line"))
	case len(c.diff.Edits) == 0:
		return c.name + " already has this content."
	}
	first := textutil.CountLines(c.text[:c.diff.Edits[0].Start]) + 1
	return fmt.Sprintf(
		"Changed %s from line %d: %s added, %d removed.",
		c.name,
		first,
		textutil.FormatCount(c.diff.Added, "line"),
		c.diff.Removed,
	)
}
