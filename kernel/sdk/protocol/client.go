package protocol

import (
	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
)

// The methods that a client calls on "weft serve". ClientConnect must be the first call. The others correspond to
// the methods of [sdk.Client], whose Call is [ServiceCall].
const (
	ClientConnect jsonrpc.Method[ConnectParams, ConnectResult] = "client/connect"

	ClientAttach      jsonrpc.Method[AttachParams, AttachResult]         = "client/attach"
	ClientNext        jsonrpc.Method[SessionParams, sdk.Update]          = "client/next"
	ClientDetach      jsonrpc.Method[SessionParams, jsonrpc.None]        = "client/detach"
	ClientWatch       jsonrpc.Method[WatchParams, sdk.SessionOverview]   = "client/watch"
	ClientSubmit      jsonrpc.Method[SubmitParams, jsonrpc.None]         = "client/submit"
	ClientWithdraw    jsonrpc.Method[WithdrawParams, jsonrpc.None]       = "client/withdraw"
	ClientInterrupt   jsonrpc.Method[InterruptParams, jsonrpc.None]      = "client/interrupt"
	ClientAnswer      jsonrpc.Method[AnswerParams, jsonrpc.None]         = "client/answer"
	ClientMenu        jsonrpc.Method[jsonrpc.None, sdk.Menu]             = "client/menu"
	ClientRun         jsonrpc.Method[LineParams, sdk.CommandOutcome]     = "client/run"
	ClientComplete    jsonrpc.Method[LineParams, []sdk.Completion]       = "client/complete"
	ClientRender      jsonrpc.Method[RenderParams, sdk.Rendering]        = "client/render"
	ClientOpenScreen  jsonrpc.Method[OpenParams, string]                 = "client/open_screen"
	ClientSendEvent   jsonrpc.Method[SendParams, sdk.Scene]              = "client/send_event"
	ClientCloseScreen jsonrpc.Method[SendParams, jsonrpc.None]           = "client/close_screen"
	ClientPropose     jsonrpc.Method[ProposeParams, []sdk.ViewportInput] = "client/propose"
	ClientSendInput   jsonrpc.Method[InputParams, jsonrpc.None]          = "client/send_input"
)

// ConnectParams describe a client's working directory and configuration.
type ConnectParams struct {
	Protocol int `json:"protocol"`
	// Build, if set, must equal the host's build ID.
	Build string `json:"build,omitempty"`
	Dir   string `json:"dir"`
	// Env is the environment for commands in the client's sessions. It applies only if Machine identifies the
	// host's machine.
	Env     []string `json:"env,omitempty"`
	Machine string   `json:"machine,omitempty"`
	Flags   []Flag   `json:"flags,omitempty"`
	Trust   bool     `json:"trust,omitempty"`
}

// A Flag is a global flag that the client has parsed. It sets Key to Value for the sessions that the client opens.
type Flag struct {
	Name  string `json:"name,omitempty"` // for errors, such as "--model"
	Key   string `json:"key"`
	Value string `json:"value"`
}

// ConnectResult answers a [ConnectParams].
type ConnectResult struct {
	Protocol int    `json:"protocol"`
	Build    string `json:"build"`
}

// AttachResult contains a snapshot and, for a reconnecting client, the durable frames that it missed.
type AttachResult struct {
	State  sdk.State   `json:"state"`
	Missed []sdk.Frame `json:"missed,omitempty"`
}

// The parameters of those methods.
type (
	// AttachParams may give the generation that the client has seen.
	AttachParams struct {
		Target       sdk.Target       `json:"target,omitzero"`
		Capabilities sdk.Capabilities `json:"abilities,omitzero"`
		After        *int64           `json:"after,omitempty"`
	}
	// WatchParams give the revision that the client has seen.
	WatchParams struct {
		After int64 `json:"after,omitempty"`
	}
	// SubmitParams contain the user's input.
	SubmitParams struct {
		SessionParams
		Input sdk.Input `json:"input"`
	}
	// WithdrawParams name an entry of the queue.
	WithdrawParams struct {
		SessionParams
		Queued string `json:"queued"`
	}
	// InterruptParams specify whether the queue advances after the interrupt.
	InterruptParams struct {
		SessionParams
		SendQueued bool `json:"send_queued,omitempty"`
	}
	// AnswerParams resolve a question.
	AnswerParams struct {
		SessionParams
		Answer sdk.Answer `json:"answer"`
	}
	// LineParams are a command line.
	LineParams struct {
		SessionParams
		Line sdk.CommandLine `json:"line"`
	}
	// OpenParams name a screen.
	OpenParams struct {
		SessionParams
		Screen sdk.ScreenRef `json:"screen"`
	}
	// SendParams identify an open screen, and contain the event to send to it.
	SendParams struct {
		Screen string          `json:"screen"`
		Event  sdk.ScreenEvent `json:"event,omitzero"`
	}
	// ProposeParams give the transcript's size.
	ProposeParams struct {
		SessionParams
		Transcript sdk.Size `json:"transcript"`
	}
	// InputParams are viewport input.
	InputParams struct {
		SessionParams
		Batch []sdk.ViewportInput `json:"batch"`
	}
)
