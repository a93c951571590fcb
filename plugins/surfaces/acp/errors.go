package acp

import (
	"errors"
	"fmt"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
)

// The protocol's error codes.
const (
	codeAuthRequired  = -32000
	codeNotFound      = -32002
	codeInvalidParams = -32602
	codeInternal      = -32603
)

// toProtocolError assigns an error code to err, and appends its hint to the message, which editors display.
func toProtocolError(err error) error {
	if err == nil {
		return nil
	}
	numbered, hasCode := errors.AsType[jsonrpc.NumberedError](err)
	switch {
	case hasCode:
	case errors.Is(err, sdk.ErrNotFound):
		numbered.Number = codeNotFound
	default:
		numbered.Number = codeInternal
	}
	numbered.Err = err
	if hint := sdk.ToError(err).Hint; hint != "" {
		numbered.Err = fmt.Errorf("%w (%s)", err, hint)
	}
	return numbered
}

func newInvalidParamsError(format string, args ...any) error {
	return jsonrpc.NumberedError{Number: codeInvalidParams, Err: fmt.Errorf(format, args...)}
}
