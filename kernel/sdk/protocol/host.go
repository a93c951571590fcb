package protocol

import (
	"encoding/json"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/view"
)

// The methods that a plugin calls on weft. One whose result is not needed may be
// sent as a notification.
const (
	// Notify shows a notification in the given session, or in all sessions if none is given.
	Notify jsonrpc.Method[NotificationParams, jsonrpc.None] = "notify"

	SessionState            jsonrpc.Method[SessionParams, sdk.State]           = "session/state"
	SessionAsk              jsonrpc.Method[AskParams, sdk.Answer]              = "session/ask"
	SessionSetPanel         jsonrpc.Method[LaneParams, jsonrpc.None]           = "session/extend"
	SessionSetLiveView      jsonrpc.Method[LaneParams, jsonrpc.None]           = "session/signal"
	SessionSetStatus        jsonrpc.Method[LaneParams, jsonrpc.None]           = "session/status"
	SessionUpdateInvocation jsonrpc.Method[InvocationParams, jsonrpc.None]     = "session/announce"
	SessionAttachedClients  jsonrpc.Method[SessionParams, sdk.AttachedClients] = "session/audience"
	SessionSave             jsonrpc.Method[SaveParams, jsonrpc.None]           = "session/save"
	SessionLoad             jsonrpc.Method[KeyParams, *sdk.SavedValue]         = "session/load"
	SessionRename           jsonrpc.Method[TextParams, jsonrpc.None]           = "session/rename"
	SessionRewind           jsonrpc.Method[RewindParams, jsonrpc.None]         = "session/rewind"
	SessionCompact          jsonrpc.Method[TextParams, jsonrpc.None]           = "session/compact"
	SessionArtifacts        jsonrpc.Method[SessionParams, string]              = "session/artifact_dir"

	SessionRecordArtifact jsonrpc.Method[ArtifactParams, jsonrpc.None] = "session/record_artifact"

	CredentialsHas     jsonrpc.Method[CredentialParams, bool]           = "credentials/has"
	CredentialsGet     jsonrpc.Method[CredentialParams, sdk.Credential] = "credentials/get"
	CredentialsRequire jsonrpc.Method[CredentialParams, string]         = "credentials/require"

	// These callbacks include the ID of the call from weft that they belong to.
	ToolProgress    jsonrpc.Method[ProgressParams, jsonrpc.None]      = "tool/progress"
	ToolMayRead     jsonrpc.Method[CallText, bool]                    = "tool/may_read"
	CommandProgress jsonrpc.Method[RecordParams, jsonrpc.None]        = "command/progress"
	ProviderDelta   jsonrpc.Method[DeltaParams, jsonrpc.None]         = "provider/delta"
	ProviderRetry   jsonrpc.Method[RetryParams, jsonrpc.None]         = "provider/retry"
	CompactorAsk    jsonrpc.Method[SummaryParams, sdk.Reply]          = "compactor/ask"
	AuthShow        jsonrpc.Method[CallText, jsonrpc.None]            = "auth/show"
	AuthAsk         jsonrpc.Method[CallText, string]                  = "auth/ask"
	BlockTool       jsonrpc.Method[BlockToolParams, sdk.ToolResult]   = "block/tool"
	BlockProgress   jsonrpc.Method[BlockProgressParams, jsonrpc.None] = "block/progress"
	ScreenRefresh   jsonrpc.Method[CallParams, jsonrpc.None]          = "screen/refresh"
)

// SessionParams names an open session.
type SessionParams struct {
	Session string `json:"session"`
}

// CallParams identify a running call from weft by its [Ref].Call.
type CallParams struct {
	Call int64 `json:"call"`
}

// The parameters of those methods.
type (
	// NotificationParams contain a notification and an optional session ID.
	NotificationParams struct {
		Session string `json:"session,omitempty"`
		sdk.Notification
	}
	// AskParams are a question.
	AskParams struct {
		SessionParams
		Form sdk.Form `json:"form"`
	}
	// KeyParams identify a plugin's view or saved value in a session.
	KeyParams struct {
		SessionParams
		Key string `json:"key"`
	}
	// LaneParams set a panel, a live view or a status. An absent View removes it.
	LaneParams struct {
		KeyParams
		View view.View `json:"view,omitzero"`
	}
	// SaveParams are state to store.
	SaveParams struct {
		KeyParams
		sdk.SavedValue
	}
	// InvocationParams report the start, a change or the end of an invocation.
	InvocationParams struct {
		SessionParams
		Invocation sdk.Invocation `json:"invocation"`
	}
	// TextParams contain a session title, or the focus of a compaction.
	TextParams struct {
		SessionParams
		Text string `json:"text"`
	}
	// ArtifactParams are a file in the artifact directory, and the generation at
	// which it was made: 0 for every fork, -1 for the current one.
	ArtifactParams struct {
		SessionParams
		Path string `json:"path"`
		Seq  int64  `json:"seq"`
	}
	// RewindParams name a frame.
	RewindParams struct {
		SessionParams
		To int64 `json:"to"`
	}
	// CredentialParams identify one of the plugin's credentials, and optionally one value in it.
	CredentialParams struct {
		Provider string `json:"provider"`
		Name     string `json:"name,omitempty"`
	}
	// CallText is a path, a message or a label.
	CallText struct {
		CallParams
		Text string `json:"text"`
	}
	// ProgressParams contain the interim display of a running tool.
	ProgressParams struct {
		CallParams
		Summary string    `json:"summary,omitempty"`
		View    view.View `json:"view,omitzero"`
	}
	// RecordParams contain the unfinished record of a running command.
	RecordParams struct {
		CallParams
		Record sdk.Record `json:"record"`
	}
	// DeltaParams are a piece of a reply.
	DeltaParams struct {
		CallParams
		sdk.Delta
	}
	// RetryParams say that a request will be made again.
	RetryParams struct {
		CallParams
		sdk.Retry
	}
	// BlockToolParams describe a tool call by a workflow step, which requires authorization.
	BlockToolParams struct {
		CallParams
		Tool  string          `json:"tool"`
		Input json.RawMessage `json:"input"`
	}
	// BlockProgressParams contain the status of a running workflow step.
	BlockProgressParams struct {
		CallParams
		Summary string `json:"summary"`
		Session string `json:"session,omitempty"`
	}
	// SummaryParams are one request to the session's model.
	SummaryParams struct {
		CallText
		System string `json:"system"`
	}
)
