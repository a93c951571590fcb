package httpclient

import (
	"regexp"
	"strings"
)

// StripLocalAddress removes the local address from the text of err, as in "read tcp
// LOCAL->REMOTE". Its ephemeral port would make identical failures look different.
func StripLocalAddress(err error) error {
	if err == nil || !strings.Contains(err.Error(), "->") {
		return err
	}
	return &rewordedError{regexp.MustCompile(`\S+:\d+->`).ReplaceAllString(err.Error(), ""), err}
}

// A rewordedError replaces the text of its cause.
type rewordedError struct {
	message string
	cause   error
}

func (e *rewordedError) Error() string { return e.message }
func (e *rewordedError) Unwrap() error { return e.cause }
