package sdk

import (
	"errors"
	"syscall"
)

// An Error separates the cause (Message) from the suggested next step (Hint). Its Code still matches with
// [errors.Is] after it crosses a process boundary as JSON.
type Error struct {
	Code    string `json:"code,omitempty"` // what [errors.Is] compares
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	cause   error
}

// Errors that callers distinguish with [errors.Is].
var (
	ErrNotFound       = &Error{Code: "not_found", Message: "not found"}
	ErrInUse          = &Error{Code: "in_use", Message: "in use"}
	ErrClosed         = &Error{Code: "closed", Message: "the session is closed"}
	ErrNonInteractive = &Error{Code: "unattended", Message: "the session is non-interactive"}
	ErrDeclined       = &Error{Code: "declined", Message: "declined"}
	ErrInterrupted    = &Error{Code: "interrupted", Message: "interrupted"}
	// ErrMalformed marks a response that violates its contract, so a retry cannot succeed.
	ErrMalformed = &Error{Code: "malformed", Message: "malformed"}
	// ErrReported marks a failure that the user has already seen, so that no second notification is shown.
	ErrReported = &Error{Code: "reported", Message: "already reported"}
	ErrOverflow = &Error{Code: "context_overflow", Message: "the conversation is too long for the model"}
	// ErrImageRejected is a provider's rejection of the images in a request, which can succeed
	// without them. It is never a rate limit or a server error: the images leave the context permanently.
	ErrImageRejected = &Error{Code: "image_rejected", Message: "the provider rejected an image"}
)

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Is matches errors of the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && e.Code != "" && e.Code == other.Code
}

// WithHint returns err with hint, the next step for whoever receives err. That is the model if a tool call
// fails with err (see [ErrorResult]), and otherwise the user.
func WithHint(err error, hint string) error {
	described := ToError(err)
	described.Hint = hint
	return described
}

// ToError flattens an error chain into its message, its outermost code and its outermost hint. A full-disk error
// without a hint gets a default one.
func ToError(err error) *Error {
	described := &Error{Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		described.Code, described.Hint = inner.Code, inner.Hint
	}
	if described.Hint == "" && isDiskFull(err) {
		described.Hint = diskFullHint
	}
	return described
}

const diskFullHint = "free some space and try again; what was stored before is safe"

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
