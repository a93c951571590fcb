package services

import "weft/kernel/sdk"

// ListModes returns the current and the available permission modes of a session.
var ListModes = Operation[SessionRef, PermissionModes]{sdk.RPCServiceKey(PermissionsKey), "modes"}

// SetMode changes a session's permission mode, and returns the new result of [ListModes].
var SetMode = Operation[SetModeRequest, PermissionModes]{sdk.RPCServiceKey(PermissionsKey), "set_mode"}

// SetModeRequest is the input of [SetMode].
type SetModeRequest struct {
	Session string `json:"session"`
	Mode    string `json:"mode"`
}
