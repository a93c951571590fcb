package services

import (
	"context"

	"weft/kernel/sdk"
)

// JobsKey is the key of the [Jobs] service.
const JobsKey sdk.ServiceKey[Jobs] = "weft.jobs/v1"

// Jobs controls the background jobs of open sessions.
type Jobs interface {
	// StopAll stops the running jobs of the session sessionID, and waits until they have ended or ctx is done.
	StopAll(ctx context.Context, sessionID string) error
}
