package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/session"
)

const maxPreviewBytes = 600

// SessionRepository implements [sdk.SessionRepository] and [sdk.Derivation]. It reads journals,
// whose frames are immutable, so a running turn in the source session cannot affect it.
type SessionRepository struct {
	Store           sdk.Store
	DescribeProject func() session.Project
	// CreateWorktree copies the directory sourceDir to a new worktree and returns its root.
	CreateWorktree func(ctx context.Context, sourceDir string) (string, error)
}

// List implements [sdk.SessionRepository].
func (r SessionRepository) List(query sdk.SessionQuery) ([]sdk.SessionListing, error) {
	return r.Store.List(query)
}

// Read implements [sdk.SessionRepository].
func (r SessionRepository) Read(id string) ([]sdk.Frame, sdk.ReplayResult, error) {
	return session.Read(r.Store, id)
}

// Delete removes the session id and, recursively, its agent and step sessions, which would otherwise be
// unreachable.
func (r SessionRepository) Delete(id string) error {
	listings, err := r.Store.List(sdk.SessionQuery{})
	if err != nil {
		return err
	}
	var remove func(id string) error
	remove = func(id string) error {
		if err := r.Store.Delete(id); err != nil {
			return err
		}
		var errs []error
		for _, child := range listings {
			if child.Parent == id && (child.Kind == sdk.KindAgent || child.Kind == sdk.KindStep) {
				errs = append(errs, remove(child.ID))
			}
		}
		return errors.Join(errs...)
	}
	return remove(id)
}

func truncateAtSeq(frames []sdk.Frame, seq int64) []sdk.Frame {
	return slices.DeleteFunc(frames, func(f sdk.Frame) bool { return f.Seq > seq })
}

// readBranch returns the session's active branch at generation, or at the latest generation if that is 0.
func (r SessionRepository) readBranch(id string, generation int64) (branch []sdk.Frame, pinned int64, err error) {
	frames, _, err := r.Read(id)
	if generation == 0 && len(frames) > 0 {
		generation = frames[len(frames)-1].Seq
	}
	return sdk.Branch(truncateAtSeq(frames, generation)), generation, err
}

// Prompts implements [sdk.Derivation].
func (r SessionRepository) Prompts(query sdk.PromptQuery) (sdk.PromptPage, error) {
	branch, generation, err := r.readBranch(query.Session, query.Generation)
	var prompts []sdk.PromptPreview
	for i, f := range branch {
		if f.Prompt == nil {
			continue
		}
		start := i
		if i > 0 && branch[i-1].TurnStart != nil {
			start--
		}
		text := cmp.Or(f.Prompt.Command, f.Prompt.Text)
		if len(text) > maxPreviewBytes {
			text = strings.ToValidUTF8(text[:maxPreviewBytes], "") + "…"
		}
		preview := sdk.PromptPreview{Number: len(prompts) + 1, Seq: f.Seq, At: f.At, Text: text}
		if start > 0 {
			preview.Cutoff = branch[start-1].Seq
		}
		prompts = append(prompts, preview)
	}
	slices.Reverse(prompts)
	page := sdk.PromptPage{Generation: generation, Total: len(prompts),
		Prompts: prompts[max(0, min(query.Skip, len(prompts))):]}
	limit := min(cmp.Or(max(query.Limit, 0), sdk.MaxPromptPage), sdk.MaxPromptPage)
	page.Prompts = page.Prompts[:min(limit, len(page.Prompts))]
	return page, err
}

// Prompt implements [sdk.Derivation].
func (r SessionRepository) Prompt(id string, generation, seq int64) (sdk.Input, error) {
	branch, _, err := r.readBranch(id, generation)
	if i := slices.IndexFunc(branch, func(f sdk.Frame) bool { return f.Seq == seq && f.Prompt != nil }); i >= 0 {
		return branch[i].Prompt.Input, nil
	}
	return sdk.Input{}, cmp.Or(err, NewNotFoundError("prompt", fmt.Sprint(seq)))
}

// Derive implements [sdk.Derivation]. It preserves sequence numbers, so that references to frames remain
// valid.
func (r SessionRepository) Derive(req sdk.DeriveRequest) (string, error) {
	return r.DeriveContext(context.Background(), req)
}

// DeriveContext is [SessionRepository.Derive] with a ctx that can cancel worktree creation.
func (r SessionRepository) DeriveContext(ctx context.Context, req sdk.DeriveRequest) (string, error) {
	frames, source, err := r.Read(req.Session)
	if err != nil {
		return "", err
	}
	project := r.DescribeProject()
	move, err := project.PlanMove(r.Store, source.Header)
	if err != nil {
		return "", err
	}
	var moveFrames []sdk.Frame
	if move != nil {
		session.RelocateFrames(frames, *move)
		moveFrames = append(session.DescribeMove(*move), sdk.Frame{Move: &sdk.Move{From: move.From, To: move.To}})
	}
	// The saved state is relocated already, so these frames only carry the former roots.
	for _, f := range frames {
		if f.Move != nil {
			moveFrames = append(moveFrames, sdk.Frame{Move: &sdk.Move{From: f.Move.From, To: project.Root}})
		}
	}
	header := session.NewHeader(project.Root)
	header.Parent, header.Worktree, header.Kind = req.Session, source.Header.Worktree, cmp.Or(req.Kind, sdk.KindUser)
	header.Agent = req.Agent
	if req.Worktree {
		sourceDir := cmp.Or(header.Worktree, header.Root)
		header.Worktree, err = r.CreateWorktree(ctx, sourceDir)
		if err != nil {
			return "", err
		}
		session.RelocateFrames(frames, sdk.Move{From: sourceDir, To: header.Worktree, SavedPaths: project.SavedPaths})
		req.ContextMessage += fmt.Sprintf("\nFrom here on you work in the git worktree %s, a copy of %s. "+
			"Use its paths, and leave the original alone.", header.Worktree, sourceDir)
	}
	if req.Cutoff != nil {
		if i := slices.IndexFunc(frames, func(f sdk.Frame) bool { return f.Seq > *req.Cutoff }); i >= 0 {
			header.ForkSeq, header.Cutoff, frames = frames[i].Seq, frames[i].At, frames[:i]
		}
	}
	frames = slices.DeleteFunc(sdk.Branch(frames), sdk.Frame.Local)
	state := sdk.Fold(frames)
	added := append(state.TerminationFrames(true), moveFrames...)
	if req.Title != "" {
		added = append(added, sdk.Frame{Title: &sdk.Title{Text: req.Title}})
	}
	if req.Notification != "" {
		added = append(added, sdk.Frame{Notification: &sdk.Notification{Level: sdk.LevelInfo, Text: req.Notification}})
	}
	message := strings.TrimSpace(req.ContextMessage + "\n" + r.describeArtifactMove(&state, req.Session,
		header.ID))
	if message != "" {
		added = append(added, sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: string(sdk.DerivationService),
			Text: message}})
	}
	for i, f := range added {
		f.Seq, f.At = state.Generation+int64(i)+1, header.Created
		frames = append(frames, f)
	}
	journal, err := r.Store.Create(header, frames)
	if err != nil {
		return "", err
	}
	return header.ID, journal.Release()
}

// describeArtifactMove returns a message for the model with the new artifact directory, or "" if state
// never mentions the old one.
func (r SessionRepository) describeArtifactMove(state *sdk.State, sourceID, derivedID string) string {
	oldDir := r.Store.ArtifactDir(sourceID)
	if oldDir == "" || !slices.ContainsFunc(state.Items, func(item sdk.Item) bool {
		return item.Call != nil && item.Call.Result != nil && strings.Contains(item.Call.Result.Text, oldDir) ||
			item.ContextMessage != nil && strings.Contains(item.ContextMessage.Text, oldDir)
	}) {
		return ""
	}
	return fmt.Sprintf("The files that were in %s are now in %s.", oldDir, r.Store.ArtifactDir(derivedID))
}
