package files

import (
	"context"
	"fmt"

	"weft/kernel/sdk"
	"weft/plugins/internal/atomicfile"
)

// recoveryHookOrder precedes the default order, so that no other AfterOpen hook reads a partly written file.
const recoveryHookOrder = -1

// recoverWrites rolls back the in-place writes of s that a crash interrupted.
func (p *Plugin) recoverWrites(ctx context.Context, s sdk.Session) error {
	state, err := s.State()
	if err != nil || state.Generation == 0 || len(state.Items) == 0 { // ArtifactDir would store an empty session.
		return err
	}
	dir, err := s.ArtifactDir()
	if err != nil {
		return err
	}
	restoredPaths, err := atomicfile.RecoverWrites(ctx, dir)
	for _, path := range restoredPaths {
		text := fmt.Sprintf("weft rolled back an interrupted write to %s.", p.workspace.DisplayPath(path))
		s.Notify(sdk.Notification{Level: sdk.LevelInfo, Text: text})
	}
	return err
}
