package services

import "weft/kernel/sdk"

// ChangesKey is the key of the [Changes] service.
const ChangesKey sdk.ServiceKey[Changes] = "weft.changes/v1"

// Changes reports which files an open session has changed.
type Changes interface {
	// Since returns the files that the session changed after the frame with sequence number seq, and that have not
	// been restored.
	Since(sessionID string, seq int64) (ChangeSet, error)
}

// A ChangeSet lists the files that are known to have changed.
type ChangeSet struct {
	Paths []string // absolute
	// Partial is true if other files may also have changed, for example because commands ran or a turn is running.
	Partial bool
}
