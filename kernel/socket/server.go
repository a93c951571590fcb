// Package socket implements [sdk.Client] across processes, with the JSON-RPC protocol that process plugins
// use.
package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
	"weft/kernel/session"
)

// ErrVersionMismatch reports that the client and the host have different builds or protocol versions.
var ErrVersionMismatch = &sdk.Error{Code: "other_version"}

// A Peer is the host's side of one connection.
type Peer interface {
	sdk.Client
	// Frames returns an attached session's durable frames.
	Frames(session string) ([]sdk.Frame, error)
	Close()
}

// A Server handles client connections.
type Server struct {
	Build   string
	Connect func(protocol.ConnectParams) (Peer, error)
}

// A serverConn is one connection. Its peer is nil until the client has sent the connect request.
type serverConn struct {
	mux jsonrpc.Mux

	mu           sync.Mutex
	peer         Peer
	closed       bool
	pendingCalls sync.WaitGroup
}

// ServeConn serves pipe until it closes, ctx ends, or it sends a line that is not JSON-RPC.
func (s Server) ServeConn(ctx context.Context, pipe io.ReadWriteCloser) {
	conn := jsonrpc.NewConn(pipe, func(invalidLine []byte) error {
		if invalidLine != nil {
			return errors.New("client sent a line that is not a JSON-RPC message")
		}
		return nil
	})
	sc := &serverConn{mux: jsonrpc.Mux{}}
	protocol.ClientConnect.HandleInOrder(sc.mux, func(params protocol.ConnectParams) (protocol.ConnectResult, error) {
		return protocol.ConnectResult{Protocol: protocol.Version, Build: s.Build}, sc.connect(s, params)
	})
	sc.serveSessions()
	sc.serveSurfaces()
	conn.Serve(sc.mux)
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	conn.Close()
	sc.mu.Lock()
	sc.closed = true
	sc.mu.Unlock()
	// Wait for pending calls, since an attachment made after peer.Close would leak.
	sc.pendingCalls.Wait()
	if sc.peer != nil {
		sc.peer.Close()
	}
}

func (sc *serverConn) connect(s Server, params protocol.ConnectParams) (err error) {
	if params.Protocol != protocol.Version || params.Build != "" && params.Build != s.Build {
		return &sdk.Error{
			Code: ErrVersionMismatch.Code,
			Message: fmt.Sprintf("the host is weft %s with protocol %d, and the client is %s with protocol %d",
				s.Build, protocol.Version, params.Build, params.Protocol),
			Hint: "once the host's sessions are idle, run weft serve stop and start the host again",
		}
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.peer != nil || sc.closed {
		return errors.New("client is already connected")
	}
	peer, err := s.Connect(params)
	if err == nil {
		sc.peer = peer
	}
	return err
}

// handleCall registers f for method with the connection's peer. A panic fails only that call.
func handleCall[P, R any](sc *serverConn, method jsonrpc.Method[P, R], f func(context.Context, Peer, P) (R, error)) {
	method.Handle(sc.mux, func(ctx context.Context, params P) (result R, err error) {
		sc.mu.Lock()
		peer := sc.peer
		if peer == nil || sc.closed {
			sc.mu.Unlock()
			return result, fmt.Errorf("client must call %s before any other method", protocol.ClientConnect)
		}
		sc.pendingCalls.Add(1)
		sc.mu.Unlock()
		defer sc.pendingCalls.Done()
		err = session.RecoverPanic(func() (err error) { result, err = f(ctx, peer, params); return err })
		return result, err
	})
}

func handleAction[P any](
	sc *serverConn, method jsonrpc.Method[P, jsonrpc.None], f func(context.Context, Peer, P) error,
) {
	handleCall(sc, method, func(ctx context.Context, p Peer, params P) (jsonrpc.None, error) {
		return jsonrpc.None{}, f(ctx, p, params)
	})
}

func attachSession(
	ctx context.Context, p Peer, params protocol.AttachParams,
) (attached protocol.AttachResult, err error) {
	// A client that cannot prompt, such as a script, expects a new session rather than an unseen one.
	params.Target.Unseen = params.Target.Unseen && params.Capabilities.CanPrompt
	attached.State, err = p.Attach(ctx, params.Target, params.Capabilities)
	if err != nil || params.After == nil || *params.After >= attached.State.Generation {
		return attached, err
	}
	frames, err := p.Frames(attached.State.Header.ID)
	attached.Missed = slices.DeleteFunc(frames, func(f sdk.Frame) bool {
		return f.Seq <= *params.After || f.Seq > attached.State.Generation
	})
	return attached, err
}

func (sc *serverConn) serveSessions() {
	handleCall(sc, protocol.ClientAttach, attachSession)
	handleCall(sc, protocol.ClientNext, func(ctx context.Context, p Peer, params protocol.SessionParams) (sdk.Update, error) {
		return p.Next(ctx, params.Session)
	})
	handleCall(sc, protocol.ClientWatch,
		func(ctx context.Context, p Peer, params protocol.WatchParams) (sdk.SessionOverview, error) {
			return p.Watch(ctx, params.After)
		})
	handleAction(sc, protocol.ClientDetach, func(ctx context.Context, p Peer, params protocol.SessionParams) error {
		return p.Detach(ctx, params.Session)
	})
	handleAction(sc, protocol.ClientSubmit, func(ctx context.Context, p Peer, params protocol.SubmitParams) error {
		return p.Submit(ctx, params.Session, params.Input)
	})
	handleAction(sc, protocol.ClientWithdraw, func(ctx context.Context, p Peer, params protocol.WithdrawParams) error {
		return p.Withdraw(ctx, params.Session, params.Queued)
	})
	handleAction(sc, protocol.ClientInterrupt, func(ctx context.Context, p Peer, params protocol.InterruptParams) error {
		return p.Interrupt(ctx, params.Session, params.SendQueued)
	})
	handleAction(sc, protocol.ClientAnswer, func(ctx context.Context, p Peer, params protocol.AnswerParams) error {
		return p.Answer(ctx, params.Session, params.Answer)
	})
	handleCall(sc, protocol.ServiceCall,
		func(ctx context.Context, p Peer, params protocol.ServiceParams) (json.RawMessage, error) {
			return p.Call(ctx, params.Key, params.Operation, params.Input)
		})
}

func (sc *serverConn) serveSurfaces() {
	handleCall(sc, protocol.ClientMenu, func(ctx context.Context, p Peer, _ jsonrpc.None) (sdk.Menu, error) {
		return p.Menu(ctx)
	})
	handleCall(sc, protocol.ClientRun,
		func(ctx context.Context, p Peer, params protocol.LineParams) (sdk.CommandOutcome, error) {
			return p.Run(ctx, params.Session, params.Line)
		})
	handleCall(sc, protocol.ClientComplete,
		func(ctx context.Context, p Peer, params protocol.LineParams) ([]sdk.Completion, error) {
			return p.Complete(ctx, params.Session, params.Line)
		})
	handleCall(sc, protocol.ClientRender,
		func(ctx context.Context, p Peer, params protocol.RenderParams) (sdk.Rendering, error) {
			return p.Render(ctx, params.Name, params.RenderRequest)
		})
	handleCall(sc, protocol.ClientOpenScreen, func(ctx context.Context, p Peer, params protocol.OpenParams) (string, error) {
		return p.OpenScreen(ctx, params.Session, params.Screen)
	})
	handleCall(sc, protocol.ClientSendEvent,
		func(ctx context.Context, p Peer, params protocol.SendParams) (sdk.Scene, error) {
			return p.SendEvent(ctx, params.Screen, params.Event)
		})
	handleAction(sc, protocol.ClientCloseScreen, func(ctx context.Context, p Peer, params protocol.SendParams) error {
		return p.CloseScreen(ctx, params.Screen)
	})
	handleCall(sc, protocol.ClientPropose,
		func(ctx context.Context, p Peer, params protocol.ProposeParams) ([]sdk.ViewportInput, error) {
			return p.Propose(ctx, params.Session, params.Transcript)
		})
	handleAction(sc, protocol.ClientSendInput, func(ctx context.Context, p Peer, params protocol.InputParams) error {
		return p.SendInput(ctx, params.Session, params.Batch)
	})
}
