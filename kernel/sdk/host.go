package sdk

import (
	"context"
	"encoding/json"
)

// Host is a plugin's interface to the kernel. Its methods may be called from any goroutine.
type Host interface {
	// Go runs work in the background. Its context ends when the plugin stops,
	// and a panic in it disables the plugin instead of ending weft.
	Go(work func(ctx context.Context))
	// Session returns a session that is open in this host.
	Session(id string) (Session, error)
	// Service looks up another plugin's service.
	Service(key string) (any, bool)
	// Call runs an operation of an RPC service, which may be in another process.
	Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error)
	// Notify shows a notification in every session.
	Notify(n Notification)
	// NotifyOnce is Notify, unless the host has already shown an equal notification through it.
	NotifyOnce(n Notification)
}
