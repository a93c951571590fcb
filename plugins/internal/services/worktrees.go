package services

import (
	"context"

	"weft/kernel/sdk"
)

// WorktreeInspectorKey is the key of the [WorktreeInspector].
const WorktreeInspectorKey = sdk.ServiceKey[WorktreeInspector](sdk.WorktreeService)

// A WorktreeInspector reports the state of a session's worktree.
type WorktreeInspector interface {
	Inspect(ctx context.Context, root string) (WorktreeState, error)
}

// WorktreeState describes the branch and the changes of a worktree.
type WorktreeState struct {
	Branch string
	// ChangeSummary describes the changes that removing the worktree would discard, such as "2 commits, 1 changed
	// file". It is empty if there are none.
	ChangeSummary string
}
