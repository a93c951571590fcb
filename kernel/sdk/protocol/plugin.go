package protocol

import (
	"encoding/json"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/view"
)

// The methods that weft calls on a plugin. Beyond the first, a plugin gets only
// those that its manifest asks for.
const (
	Initialize jsonrpc.Method[InitializeParams, InitializeResult] = "initialize"
	// Ping follows a call that was given up. Any answer will do, an error too.
	Ping  jsonrpc.Method[jsonrpc.None, jsonrpc.None] = "ping"
	Event jsonrpc.Method[EventParams, jsonrpc.None]  = "event"

	ToolsList   jsonrpc.Method[Ref, ToolListing]           = "tools/list"
	ToolInspect jsonrpc.Method[ToolParams, sdk.Inspection] = "tool/inspect"
	ToolPreview jsonrpc.Method[ToolParams, view.View]      = "tool/preview"
	ToolCall    jsonrpc.Method[ToolParams, sdk.ToolResult] = "tool/call"

	CommandRun      jsonrpc.Method[CommandParams, sdk.CommandOutcome] = "command/run"
	CommandComplete jsonrpc.Method[CommandParams, []sdk.Completion]   = "command/complete"

	HookDecide        jsonrpc.Method[HookParams, sdk.HookVerdict]   = "hook/decide"
	ContextContribute jsonrpc.Method[Ref, Text]                     = "context/contribute"
	Compact           jsonrpc.Method[CompactParams, sdk.Compaction] = "compactor/compact"

	ProviderStream jsonrpc.Method[ProviderParams, sdk.Reply] = "provider/stream"
	ProviderList   jsonrpc.Method[Ref, []sdk.ListedModel]    = "provider/list"
	ProviderCount  jsonrpc.Method[ProviderParams, int]       = "provider/count"

	AuthLogin   jsonrpc.Method[AuthParams, sdk.Credential] = "auth/login"
	AuthRefresh jsonrpc.Method[AuthParams, sdk.Credential] = "auth/refresh"
	AuthVerify  jsonrpc.Method[AuthParams, jsonrpc.None]   = "auth/verify"
	AuthRevoke  jsonrpc.Method[AuthParams, jsonrpc.None]   = "auth/revoke"

	AdapterRender jsonrpc.Method[RenderParams, sdk.Rendering] = "adapter/render"

	ScreenOpen  jsonrpc.Method[ScreenParams, jsonrpc.None] = "screen/open"
	ScreenEvent jsonrpc.Method[ScreenParams, sdk.Scene]    = "screen/event"
	ScreenClose jsonrpc.Method[Ref, jsonrpc.None]          = "screen/close"

	BlockRun jsonrpc.Method[BlockParams, json.RawMessage] = "block/run"

	ImporterList jsonrpc.Method[Ref, []sdk.ExternalSession]     = "importer/list"
	ImporterRead jsonrpc.Method[ImportParams, sdk.Conversation] = "importer/read"

	// ServiceCall goes both ways.
	ServiceCall jsonrpc.Method[ServiceParams, json.RawMessage] = "service/call"
)

// InitializeParams opens the handshake.
type InitializeParams struct {
	Protocol  int           `json:"protocol"`
	SDK       string        `json:"sdk"`
	Workspace sdk.Workspace `json:"workspace"`
	Settings  sdk.Settings  `json:"settings,omitempty"`
}

// InitializeResult answers it.
type InitializeResult struct {
	Protocol int `json:"protocol"`
	// Provides, if set, is what the program serves, to be checked against the manifest.
	Provides []string `json:"provides,omitempty"`
}

// A Ref is how every call begins.
type Ref struct {
	Name    string `json:"name"` // the contribution's name or id
	Session string `json:"session,omitempty"`
	// Call is what the plugin quotes when it calls back. For a screen, it lasts until that closes.
	Call int64 `json:"call,omitempty"`
}

// Text is a result of plain text.
type Text struct {
	Text string `json:"text"`
}

// EventParams are something that happened in a session.
type EventParams struct {
	Kind    EventKind `json:"kind"`
	Session string    `json:"session"`
	// Begins is true as a session opens or a turn or a compaction starts.
	Begins     bool            `json:"begins,omitempty"`
	End        *sdk.TurnEnd    `json:"end,omitempty"`
	Compaction *sdk.Compaction `json:"compaction,omitempty"`
	Frame      *sdk.Frame      `json:"frame,omitempty"`
}

// A ToolListing is what a tool source has now.
type ToolListing struct {
	Tools       []Tool          `json:"tools"`
	CachePolicy sdk.CachePolicy `json:"cache_policy,omitzero"`
}

// ToolParams are one use of a tool.
type ToolParams struct {
	Ref
	CallID string          `json:"call_id"`       // the model's
	Dir    string          `json:"dir,omitempty"` // the session's working directory
	Input  json.RawMessage `json:"input"`
}

// CommandParams are a command's context.
type CommandParams struct {
	Ref
	Version      int              `json:"version"`
	Generation   int64            `json:"generation"`
	Dir          string           `json:"dir"`
	Args         string           `json:"args"`
	Capabilities sdk.Capabilities `json:"abilities"`
}

// HookParams hold what there is to decide at a point.
type HookParams struct {
	Ref
	Point  HookPoint      `json:"point"`
	Input  sdk.Input      `json:"input,omitzero"`
	Use    sdk.ToolUse    `json:"use,omitzero"`
	Result sdk.ToolResult `json:"result,omitzero"`
	Blocks int            `json:"blocks,omitempty"`
}

// CompactParams are a session whose context should shrink.
type CompactParams struct {
	Ref
	State  sdk.State         `json:"state"`
	Model  sdk.Model         `json:"model"`
	Reason sdk.CompactReason `json:"reason"`
	Focus  string            `json:"focus,omitempty"`
}

// ProviderParams are one request to a model.
type ProviderParams struct {
	Ref
	Request sdk.Request `json:"request"`
}

// AuthParams name a provider. At a login, Credential is the one to be replaced.
type AuthParams struct {
	Ref
	Method     string         `json:"method,omitempty"`
	Credential sdk.Credential `json:"credential,omitzero"`
}

// RenderParams are a view to draw.
type RenderParams struct {
	Ref
	sdk.RenderRequest
}

// ScreenParams open a screen with Args, or give it an Event.
type ScreenParams struct {
	Ref
	Args  string          `json:"args,omitempty"`
	Event sdk.ScreenEvent `json:"event,omitzero"`
}

// BlockParams are one step of a run, whose own session Ref names.
type BlockParams struct {
	Ref
	Title      string          `json:"title"`
	Input      json.RawMessage `json:"input"`
	Source     string          `json:"source,omitempty"`
	Generation int64           `json:"generation,omitempty"`
}

// ImportParams hold a listed key, or the path of a file.
type ImportParams struct {
	Ref
	Key string `json:"key"`
}

// ServiceParams name an operation of an RPC service.
type ServiceParams struct {
	Key       string          `json:"key"`
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input,omitempty"`
}
