// Package services declares the contracts between bundled plugins. A plugin uses another only through a key or an
// operation that is declared here.
package services

import (
	"context"
	"encoding/json"
	"fmt"

	"weft/kernel/sdk"
)

// An Operation is one typed operation of an RPC service.
type Operation[In, Out any] struct {
	Service sdk.RPCServiceKey
	Name    string
}

// A Caller runs RPC operations. Both sdk.Host and sdk.Client implement it.
type Caller interface {
	Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error)
}

// Call encodes input, runs the operation through caller and decodes its result.
func (o Operation[In, Out]) Call(ctx context.Context, caller Caller, input In) (output Out, err error) {
	request, err := json.Marshal(input)
	if err != nil {
		return output, fmt.Errorf("encode input of %s %s: %w", o.Service, o.Name, err)
	}
	response, err := caller.Call(ctx, string(o.Service), o.Name, request)
	if err != nil {
		return output, err
	}
	if err := json.Unmarshal(response, &output); err != nil {
		return output, fmt.Errorf("decode result of %s %s: %w", o.Service, o.Name, err)
	}
	return output, nil
}

// SessionRef is the input of an operation on one session.
type SessionRef struct {
	Session string `json:"session"`
}
