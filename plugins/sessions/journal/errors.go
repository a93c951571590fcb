package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"weft/kernel/sdk"
)

func newNotFoundError(id string) error {
	return &sdk.Error{
		Code:    sdk.ErrNotFound.Code,
		Message: fmt.Sprintf("session %q not found", id),
		Hint:    "--continue opens this project's newest session",
	}
}

// wrapOpenError returns a not-found error if session id does not exist, and a storage error otherwise.
func (s *store) wrapOpenError(id string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return newNotFoundError(id)
	}
	return s.wrapStorageError("open session "+id, err)
}

// wrapStorageError adds action and a hint to err, a file system error that already names the file.
func (s *store) wrapStorageError(action string, err error) error {
	hint := fmt.Sprintf("make sure that you can write to %s, or set XDG_DATA_HOME to a writable directory", s.dataDir)
	return sdk.WithHint(fmt.Errorf("cannot %s: %w", action, err), cmp.Or(sdk.ToError(err).Hint, hint))
}
