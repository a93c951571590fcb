package processplugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

const maxNotificationsPerSecond = 20

type none = jsonrpc.None

// newHostMux returns the handlers for one process's calls to the host.
func (p *Plugin) newHostMux() jsonrpc.Mux {
	mux := jsonrpc.Mux{}
	p.serveNotifications(mux)
	p.serveSessions(mux)
	p.serveCallbacks(mux)
	handleBlocking(p, mux, protocol.ServiceCall,
		func(ctx context.Context, in protocol.ServiceParams) (json.RawMessage, error) {
			defer p.slots.addTemporarySlot()()
			return p.host.Call(ctx, in.Key, in.Operation, in.Input)
		})
	protocol.CredentialsHas.HandleInOrder(mux, func(in protocol.CredentialParams) (bool, error) {
		return p.credentials.Has(in.Provider), nil
	})
	handleBlocking(p, mux, protocol.CredentialsGet,
		func(ctx context.Context, in protocol.CredentialParams) (sdk.Credential, error) {
			defer p.slots.addTemporarySlot()()
			c, err := p.credentials.Get(ctx, in.Provider)
			return p.registerSecrets(c), err
		})
	handleBlocking(p, mux, protocol.CredentialsRequire,
		func(ctx context.Context, in protocol.CredentialParams) (string, error) {
			defer p.slots.addTemporarySlot()()
			value, err := p.credentials.Require(ctx, in.Provider, in.Name)
			p.log.AddSecret(value)
			return value, err
		})
	return mux
}

// handleBlocking registers f for method, and suspends the inactivity timeout while f runs.
func handleBlocking[P, R any](
	p *Plugin, mux jsonrpc.Mux, method jsonrpc.Method[P, R], f func(context.Context, P) (R, error),
) {
	method.Handle(mux, func(ctx context.Context, in P) (R, error) {
		p.hostCallCount.Add(1)
		defer p.hostCallCount.Add(-1)
		defer func() { p.lastMessageAt.Store(time.Now().UnixNano()) }()
		return f(ctx, in)
	})
}

func (p *Plugin) serveNotifications(mux jsonrpc.Mux) {
	var currentSecond, count int64
	protocol.Notify.HandleInOrder(mux, func(in protocol.NotificationParams) (none, error) {
		if now := time.Now().Unix(); now != currentSecond {
			currentSecond, count = now, 0
		}
		count++
		if count > maxNotificationsPerSecond {
			err := fmt.Errorf("the plugin %s sends more than %d notifications per second, so some are dropped",
				p.manifest.ID, maxNotificationsPerSecond)
			p.warnOnce("notification rate", err)
			return none{}, err
		}
		notification := sdk.Notification{Level: cmp.Or(in.Level, sdk.LevelInfo), Text: p.log.Redact(in.Text),
			Hint: p.log.Redact(in.Hint)}
		if in.Session == "" {
			p.host.Notify(notification)
			return none{}, nil
		}
		return p.updateSession(in.Session, func(s sdk.Session) error { s.Notify(notification); return nil })
	})
}

func withSession[R any](p *Plugin, id string, f func(sdk.Session) (R, error)) (result R, err error) {
	s, err := p.host.Session(id)
	if err != nil {
		return result, err
	}
	return f(s)
}

func (p *Plugin) updateSession(id string, f func(sdk.Session) error) (none, error) {
	return withSession(p, id, func(s sdk.Session) (none, error) { return none{}, f(s) })
}

func (p *Plugin) serveSessions(mux jsonrpc.Mux) {
	protocol.SessionState.HandleInOrder(mux, func(in protocol.SessionParams) (sdk.State, error) {
		return withSession(p, in.Session, sdk.Session.State)
	})
	protocol.SessionArtifacts.HandleInOrder(mux, func(in protocol.SessionParams) (string, error) {
		return withSession(p, in.Session, sdk.Session.ArtifactDir)
	})
	protocol.SessionRecordArtifact.HandleInOrder(mux, func(in protocol.ArtifactParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.RecordArtifact(in.Path, in.Seq) })
	})
	protocol.SessionAttachedClients.HandleInOrder(mux, func(in protocol.SessionParams) (sdk.AttachedClients, error) {
		return withSession(p, in.Session, func(s sdk.Session) (sdk.AttachedClients, error) {
			return s.AttachedClients(), nil
		})
	})
	protocol.SessionSetPanel.HandleInOrder(mux, func(in protocol.LaneParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.SetPanel(in.Key, in.View) })
	})
	protocol.SessionSetLiveView.HandleInOrder(mux, func(in protocol.LaneParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { s.SetLiveView(in.Key, in.View); return nil })
	})
	protocol.SessionSetStatus.HandleInOrder(mux, func(in protocol.LaneParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { s.SetStatus(in.Key, in.View); return nil })
	})
	protocol.SessionUpdateInvocation.HandleInOrder(mux, func(in protocol.InvocationParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { s.UpdateInvocation(in.Invocation); return nil })
	})
	protocol.SessionSave.HandleInOrder(mux, func(in protocol.SaveParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.Save(in.Key, in.SavedValue) })
	})
	protocol.SessionLoad.HandleInOrder(mux, func(in protocol.KeyParams) (*sdk.SavedValue, error) {
		return withSession(p, in.Session, func(s sdk.Session) (found *sdk.SavedValue, _ error) {
			if saved, ok := s.Load(in.Key); ok {
				found = &saved
			}
			return found, nil
		})
	})
	protocol.SessionRename.HandleInOrder(mux, func(in protocol.TextParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.Rename(in.Text) })
	})
	protocol.SessionRewind.HandleInOrder(mux, func(in protocol.RewindParams) (none, error) {
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.Rewind(in.To) })
	})
	handleBlocking(p, mux, protocol.SessionAsk, func(ctx context.Context, in protocol.AskParams) (sdk.Answer, error) {
		answer, err := withSession(p, in.Session, func(s sdk.Session) (sdk.Answer, error) { return s.Ask(ctx, in.Form) })
		if field := in.Form.Field; field != nil && field.Secret {
			p.log.AddSecret(answer.Text)
		}
		return answer, err
	})
	handleBlocking(p, mux, protocol.SessionCompact, func(ctx context.Context, in protocol.TextParams) (none, error) {
		defer p.slots.addTemporarySlot()()
		return p.updateSession(in.Session, func(s sdk.Session) error { return s.Compact(ctx, in.Text) })
	})
}

// withCallContext calls f with the value that registerCall stored for the call number.
func withCallContext[T, R any](p *Plugin, call int64, f func(T) (R, error)) (result R, err error) {
	value, _ := p.callContexts.Load(call)
	callContext, ok := value.(T)
	if !ok {
		return result, &sdk.Error{Code: sdk.ErrNotFound.Code,
			Message: fmt.Sprintf("call %d has ended or does not support this callback", call)}
	}
	return f(callContext)
}

func notifyCallContext[T any](p *Plugin, call int64, f func(T)) (none, error) {
	return withCallContext(p, call, func(callContext T) (none, error) { f(callContext); return none{}, nil })
}

func (p *Plugin) serveCallbacks(mux jsonrpc.Mux) {
	protocol.ToolProgress.HandleInOrder(mux, func(in protocol.ProgressParams) (none, error) {
		return notifyCallContext(p, in.Call, func(c sdk.Call) { c.Progress(in.Summary, in.View) })
	})
	protocol.ToolMayRead.HandleInOrder(mux, func(in protocol.CallText) (bool, error) {
		return withCallContext(p, in.Call, func(c sdk.Call) (bool, error) { return c.MayRead(in.Text), nil })
	})
	protocol.CommandProgress.HandleInOrder(mux, func(in protocol.RecordParams) (none, error) {
		return notifyCallContext(p, in.Call, func(c sdk.CommandContext) { c.Progress(in.Record) })
	})
	protocol.ProviderDelta.HandleInOrder(mux, func(in protocol.DeltaParams) (none, error) {
		return notifyCallContext(p, in.Call, func(out sdk.Stream) { out.Delta(in.Delta) })
	})
	protocol.ProviderRetry.HandleInOrder(mux, func(in protocol.RetryParams) (none, error) {
		return notifyCallContext(p, in.Call, func(out sdk.Stream) { out.Retry(in.Retry) })
	})
	protocol.AuthShow.HandleInOrder(mux, func(in protocol.CallText) (none, error) {
		return notifyCallContext(p, in.Call, func(prompter sdk.Prompter) { prompter.Show(in.Text) })
	})
	protocol.ScreenRefresh.HandleInOrder(mux, func(in protocol.CallParams) (none, error) {
		return notifyCallContext(p, in.Call, func(c sdk.ScreenContext) { c.Refresh() })
	})
	protocol.BlockProgress.HandleInOrder(mux, func(in protocol.BlockProgressParams) (none, error) {
		return notifyCallContext(p, in.Call, func(c sdk.StepCall) { c.Progress(in.Summary, in.Session) })
	})
	handleBlocking(p, mux, protocol.BlockTool,
		func(ctx context.Context, in protocol.BlockToolParams) (sdk.ToolResult, error) {
			defer p.slots.addTemporarySlot()()
			return withCallContext(p, in.Call, func(c sdk.StepCall) (sdk.ToolResult, error) {
				return c.CallTool(ctx, in.Tool, in.Input)
			})
		})
	handleBlocking(p, mux, protocol.AuthAsk, func(ctx context.Context, in protocol.CallText) (string, error) {
		secret, err := withCallContext(p, in.Call, func(prompter sdk.Prompter) (string, error) {
			return prompter.Ask(ctx, in.Text)
		})
		p.log.AddSecret(secret)
		return secret, err
	})
	handleBlocking(p, mux, protocol.CompactorAsk, func(ctx context.Context, in protocol.SummaryParams) (sdk.Reply, error) {
		defer p.slots.addTemporarySlot()()
		return withCallContext(p, in.Call, func(req sdk.CompactRequest) (sdk.Reply, error) {
			return req.CallModel(ctx, in.System, in.Text)
		})
	})
}
