package acp

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/plugins/internal/services"
)

// An agent serves one editor's connection.
type agent struct {
	*Plugin
	lifetimeCtx context.Context
	conn        *jsonrpc.Conn

	mu           sync.Mutex
	openSessions map[string]*session // by session ID
}

func (a *agent) newMux() jsonrpc.Mux {
	mux := jsonrpc.Mux{}
	methodInitialize.HandleInOrder(mux, a.handleInitialize)
	registerHandler(mux, methodNewSession, a.createSession)
	registerHandler(mux, methodLoadSession, a.newReopenHandler(true))
	registerHandler(mux, methodResumeSession, a.newReopenHandler(false))
	registerHandler(mux, methodListSessions, a.listSessions)
	registerHandler(mux, methodCloseSession, a.closeSession)
	registerHandler(mux, methodSetMode, a.setMode)
	methodPrompt.HandleTwoPhase(mux, func(request acpsdk.PromptRequest) (jsonrpc.Finish[acpsdk.PromptResponse], error) {
		s, err := a.findSession(request.SessionId)
		if err != nil {
			return nil, toProtocolError(err)
		}
		return s.enqueuePrompt(request.Prompt), nil
	})
	methodCancel.HandleInOrder(mux, func(request acpsdk.CancelNotification) (jsonrpc.None, error) {
		s, err := a.findSession(request.SessionId)
		if err == nil {
			s.cancelPrompts()
		}
		return jsonrpc.None{}, toProtocolError(err)
	})
	return mux
}

// registerHandler adds handler to mux, and converts its errors with [toProtocolError].
func registerHandler[P, R any](mux jsonrpc.Mux, method jsonrpc.Method[P, R], handler func(context.Context, P) (R, error)) {
	method.Handle(mux, func(ctx context.Context, params P) (R, error) {
		result, err := handler(ctx, params)
		return result, toProtocolError(err)
	})
}

// handleInitialize returns weft's protocol version regardless of the requested one. The editor decides
// whether to continue.
func (a *agent) handleInitialize(jsonrpc.None) (acpsdk.InitializeResponse, error) {
	return acpsdk.InitializeResponse{
		ProtocolVersion: acpsdk.ProtocolVersionNumber,
		AgentInfo:       &acpsdk.Implementation{Name: "weft", Version: a.productVersion},
		AgentCapabilities: acpsdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: acpsdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    acpsdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: acpsdk.SessionCapabilities{
				List:   &acpsdk.SessionListCapabilities{},
				Resume: &acpsdk.SessionResumeCapabilities{},
				Close:  &acpsdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) findSession(id acpsdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.openSessions[string(id)]; s != nil {
		return s, nil
	}
	return nil, &sdk.Error{
		Code:    sdk.ErrNotFound.Code,
		Message: fmt.Sprintf("session %.80q is not open", id),
		Hint:    "load it, or start a new one",
	}
}

func (a *agent) connectToProject(dir string) (client sdk.Client, release func(), err error) {
	if !filepath.IsAbs(dir) {
		return nil, nil, newInvalidParamsError("cwd %.200q is not an absolute path", dir)
	}
	return a.sessions.ConnectIn(dir)
}

func (a *agent) createSession(ctx context.Context, request openSessionRequest) (openSessionResponse, error) {
	request.SessionID = ""
	return a.openSession(ctx, request, false)
}

func (a *agent) newReopenHandler(replay bool) func(context.Context, openSessionRequest) (openSessionResponse, error) {
	return func(ctx context.Context, request openSessionRequest) (openSessionResponse, error) {
		if request.SessionID == "" {
			return openSessionResponse{}, newInvalidParamsError("sessionId is missing")
		}
		return a.openSession(ctx, request, replay)
	}
}

// openSession attaches to request.SessionID, or to a new session if that is empty. If replay is true, it
// sends the session's history before it returns.
func (a *agent) openSession(ctx context.Context, request openSessionRequest, replay bool) (openSessionResponse, error) {
	client, release, err := a.connectToProject(request.Cwd)
	if err != nil {
		return openSessionResponse{}, err
	}
	capabilities := sdk.Capabilities{CanPrompt: true, MinUpdateInterval: minUpdateInterval}
	state, err := client.Attach(ctx, sdk.Target{Session: request.SessionID}, capabilities)
	if err != nil {
		release()
		return openSessionResponse{}, err
	}
	s := a.newSession(client, state)
	a.mu.Lock()
	previous := a.openSessions[s.id]
	a.openSessions[s.id] = s
	a.mu.Unlock()
	if previous != nil {
		previous.close()
	}
	notifications := append(s.tracker.InitialNotifications(), s.addMCPServers(ctx, request.MCPServers)...)
	if replay {
		s.replayHistory()
	}
	modes := s.fetchModes()
	if modes != nil {
		s.lastSent.mode = modes.CurrentModeId
	}
	// An editor discards updates for a session whose ID it has not received yet.
	startUpdates := func() {
		defer release()
		s.runEventLoop(notifications)
	}
	return openSessionResponse{
		Then:      startUpdates,
		SessionId: acpsdk.SessionId(s.id), Modes: modes,
	}, nil
}

func (a *agent) closeSession(_ context.Context, request acpsdk.CloseSessionRequest) (jsonrpc.None, error) {
	s, err := a.findSession(request.SessionId)
	if err != nil {
		return jsonrpc.None{}, err
	}
	a.mu.Lock()
	delete(a.openSessions, s.id)
	a.mu.Unlock()
	s.close()
	return jsonrpc.None{}, nil
}

func (a *agent) setMode(ctx context.Context, request acpsdk.SetSessionModeRequest) (jsonrpc.None, error) {
	s, err := a.findSession(request.SessionId)
	if err != nil {
		return jsonrpc.None{}, err
	}
	if request.ModeId == "" {
		return jsonrpc.None{}, newInvalidParamsError("modeId is missing")
	}
	_, err = services.SetMode.Call(ctx, s.client, services.SetModeRequest{Session: s.id, Mode: string(request.ModeId)})
	if err != nil {
		return jsonrpc.None{}, err
	}
	return jsonrpc.None{}, s.runAfterFlush(s.syncMode)
}
