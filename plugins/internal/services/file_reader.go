package services

import (
	"context"

	"weft/kernel/sdk"
)

// FileReaderKey is the key of the [FileReader].
const FileReaderKey sdk.ServiceKey[FileReader] = "weft.reading/v1"

// A FileReader reads files for the model. It evaluates no policy, so the caller must authorize the read.
type FileReader interface {
	// Read returns the same result as the Read tool, and records the returned lines as read by the model. An offset or
	// limit of 0 selects the tool's default.
	Read(ctx context.Context, s sdk.Session, path string, offset, limit int) (sdk.ToolResult, error)
	// RecordChange records that the model is being notified of a change to path, whose previous content was before. If
	// shown is false, the notification does not include the diff.
	RecordChange(s sdk.Session, path string, before []byte, shown bool) error
	// Encoding returns the encoding that the session has established for data,
	// the content of path with links resolved, or "" if there is none.
	Encoding(s sdk.Session, path string, data []byte) string
}
