package services

import (
	"errors"

	"weft/kernel/sdk"
)

// A denialError wraps an error from [sdk.Session.Authorize], whose hint is addressed to the model.
type denialError struct {
	error
	modelHint string
}

func (e denialError) Unwrap() error { return e.error }

// WrapDenial replaces the hint of err, an error from [sdk.Session.Authorize], with userHint.
// [FormatErrorForModel] recovers the original hint, which may be the user's reason for
// declining. It returns nil if err is nil.
func WrapDenial(err error, userHint string) error {
	if err == nil {
		return nil
	}
	return denialError{sdk.WithHint(err, userHint), sdk.ToError(err).Hint}
}

// FormatErrorForModel returns the message of err, followed by the hint that [WrapDenial] replaced.
func FormatErrorForModel(err error) string {
	if denial, ok := errors.AsType[denialError](err); ok && denial.modelHint != "" {
		return err.Error() + ". " + denial.modelHint
	}
	return err.Error()
}
