package acp

import (
	"encoding/json"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk/jsonrpc"
)

// The message types come from acpsdk, but the connection is a [jsonrpc.Conn]. An acpsdk.Connection starts a
// goroutine for each request, so prompts would lose their order, and it cannot run code after a response, so
// updates could arrive before the ID of their session.

// Methods that the editor calls.
const (
	methodInitialize jsonrpc.Method[jsonrpc.None, acpsdk.InitializeResponse] = acpsdk.AgentMethodInitialize

	methodNewSession    jsonrpc.Method[openSessionRequest, openSessionResponse] = acpsdk.AgentMethodSessionNew
	methodLoadSession   jsonrpc.Method[openSessionRequest, openSessionResponse] = acpsdk.AgentMethodSessionLoad
	methodResumeSession jsonrpc.Method[openSessionRequest, openSessionResponse] = acpsdk.AgentMethodSessionResume

	methodListSessions jsonrpc.Method[acpsdk.ListSessionsRequest, acpsdk.ListSessionsResponse] = acpsdk.AgentMethodSessionList

	methodCloseSession jsonrpc.Method[acpsdk.CloseSessionRequest, jsonrpc.None]    = acpsdk.AgentMethodSessionClose
	methodSetMode      jsonrpc.Method[acpsdk.SetSessionModeRequest, jsonrpc.None]  = acpsdk.AgentMethodSessionSetMode
	methodPrompt       jsonrpc.Method[acpsdk.PromptRequest, acpsdk.PromptResponse] = acpsdk.AgentMethodSessionPrompt
	methodCancel       jsonrpc.Method[acpsdk.CancelNotification, jsonrpc.None]     = acpsdk.AgentMethodSessionCancel
)

// Methods that weft calls.
const (
	methodUpdate jsonrpc.Method[acpsdk.SessionNotification, jsonrpc.None] = acpsdk.ClientMethodSessionUpdate

	methodRequestPermission = jsonrpc.Method[acpsdk.RequestPermissionRequest, acpsdk.RequestPermissionResponse](
		acpsdk.ClientMethodSessionRequestPermission)
)

// An openSessionRequest has the parameters of session/new, session/load and session/resume. It replaces acpsdk's
// request types, whose decoders omit an invalid MCP server without an error that weft could report.
type openSessionRequest struct {
	SessionID  string            `json:"sessionId"`
	Cwd        string            `json:"cwd"`
	MCPServers []json.RawMessage `json:"mcpServers"`
}

// An openSessionResponse starts the session's updates after it has been sent.
type openSessionResponse struct {
	jsonrpc.AfterResponse
	acpsdk.NewSessionResponse
}

// nilIfZero converts value to one of acpsdk's optional fields.
func nilIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// valueOrZero is the inverse of [nilIfZero].
func valueOrZero[T any](optional *T) (value T) {
	if optional != nil {
		return *optional
	}
	return value
}
