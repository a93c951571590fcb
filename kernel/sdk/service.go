package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Service lets other plugins use this one without importing it. Value's type
// is the contract, so the key carries a version: "acme.index/v1".
type Service struct {
	Key   string
	Value any
	// Operations make it an RPC service, which other processes can use through [Host.Call]. An operation runs
	// outside any session's goroutine, and its error is returned to the caller.
	Operations Operations
}

// Operations maps the names of an RPC service's operations to their implementations.
type Operations map[string]Operation

// An Operation is a function with JSON input and output. [NewOperation] adapts a typed function.
type Operation func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)

// NewOperation returns an operation that decodes its input and encodes its result.
func NewOperation[In, Out any](f func(ctx context.Context, in In) (Out, error)) Operation {
	return func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil && len(input) > 0 {
			return nil, fmt.Errorf("invalid input: %w", err)
		}
		out, err := f(ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
}

// Call runs one of the service's operations.
func (s Service) Call(ctx context.Context, operation string, input json.RawMessage) (json.RawMessage, error) {
	if op, ok := s.Operations[operation]; ok {
		return op(ctx, input)
	}
	err := &Error{Code: ErrNotFound.Code, Message: fmt.Sprintf("the service %s has no operation %q", s.Key, operation)}
	if len(s.Operations) > 0 {
		err.Hint = "available operations: " + strings.Join(slices.Sorted(maps.Keys(s.Operations)), ", ")
	}
	return nil, err
}

// A ServiceKey names a service whose value has the type T.
type ServiceKey[T any] string

// Lookup returns the service, or [ErrNotFound] if no loaded plugin provides it.
// A plugin may call it from any goroutine once Start has been called.
func (k ServiceKey[T]) Lookup(h Host) (T, error) {
	value, _ := h.Service(string(k))
	return k.Cast(value)
}

// LookupForSession is Lookup in the host of an open session, which differs from
// the caller's if the session has a worktree.
func (k ServiceKey[T]) LookupForSession(sessions Sessions, sessionID string) (T, error) {
	value, _ := sessions.SessionService(sessionID, string(k))
	return k.Cast(value)
}

// Cast returns value as a T, or [ErrNotFound] if it is nil or of another type.
func (k ServiceKey[T]) Cast(value any) (T, error) {
	service, ok := value.(T)
	if !ok {
		return service, NewServiceNotFoundError(string(k))
	}
	return service, nil
}

// ManifestEntry returns the key as an entry of a [Manifest]'s Provides, Requires or Uses.
func (k ServiceKey[T]) ManifestEntry() string { return "service:" + string(k) }

// An RPCServiceKey names a service that is used through its [Operations].
type RPCServiceKey string

// ManifestEntry returns the key as an entry of a [Manifest]'s Provides, Requires or Uses.
func (k RPCServiceKey) ManifestEntry() string { return ServiceKey[any](k).ManifestEntry() }

// Provide adds a service without RPC operations.
func (r *Registrar) Provide[T any](key ServiceKey[T], value T) {
	r.Service(Service{Key: string(key), Value: value})
}

// ProvideOperations adds an RPC service.
func (r *Registrar) ProvideOperations(key RPCServiceKey, operations Operations) {
	r.Service(Service{Key: string(key), Operations: operations})
}

// NewServiceNotFoundError is the error for a key that nothing provides.
func NewServiceNotFoundError(key string) error {
	return &Error{Code: ErrNotFound.Code, Message: "no plugin provides the service " + key}
}

// HostServices returns the keys of the services that the host itself provides.
func HostServices() []string {
	return []string{
		string(DerivationService), string(SessionRepositoryService), string(ModelsService), string(AuthService),
		string(HealthService), string(SettingsService), string(TrustService), string(PluginsService),
		string(SessionsService), string(WorkflowService), string(ImportService),
	}
}
