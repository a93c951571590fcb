package serve

import (
	"context"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

func (s *server) serveModels(mux jsonrpc.Mux) {
	findProviderByRef := func(in protocol.Ref) (sdk.Provider, error) {
		return findByName(s.Providers, in.Name, func(p sdk.Provider) string { return p.ID })
	}
	findProvider := func(in protocol.ProviderParams) (sdk.Provider, error) { return findProviderByRef(in.Ref) }
	registerHandler(mux, protocol.ProviderStream, findProvider,
		func(ctx context.Context, p sdk.Provider, in protocol.ProviderParams) (sdk.Reply, error) {
			return p.Stream(ctx, in.Request, callbackClient{s.conn, in.Ref})
		})
	registerHandler(mux, protocol.ProviderCount, findProvider,
		func(ctx context.Context, p sdk.Provider, in protocol.ProviderParams) (int, error) {
			return p.CountTokens(ctx, in.Request)
		})
	registerHandler(mux, protocol.ProviderList, findProviderByRef,
		func(ctx context.Context, p sdk.Provider, _ protocol.Ref) ([]sdk.ListedModel, error) {
			return p.ListModels(ctx, true)
		})

	findAuth := func(in protocol.AuthParams) (sdk.Auth, error) {
		return findByName(s.Auths, in.Name, func(a sdk.Auth) string { return a.Provider })
	}
	registerHandler(mux, protocol.AuthLogin, findAuth,
		func(ctx context.Context, a sdk.Auth, in protocol.AuthParams) (sdk.Credential, error) {
			method, err := findByName(a.Methods, in.Method, func(m sdk.AuthMethod) string { return m.ID })
			if err != nil {
				return sdk.Credential{}, err
			}
			return method.Login(ctx, callbackClient{s.conn, in.Ref}, in.Credential)
		})
	registerHandler(mux, protocol.AuthRefresh, findAuth,
		func(ctx context.Context, a sdk.Auth, in protocol.AuthParams) (sdk.Credential, error) {
			return a.Refresh(ctx, in.Credential)
		})
	registerHandler(mux, protocol.AuthVerify, findAuth,
		func(ctx context.Context, a sdk.Auth, in protocol.AuthParams) (jsonrpc.None, error) {
			return jsonrpc.None{}, a.Verify(ctx, in.Credential)
		})
	registerHandler(mux, protocol.AuthRevoke, findAuth,
		func(ctx context.Context, a sdk.Auth, in protocol.AuthParams) (jsonrpc.None, error) {
			return jsonrpc.None{}, a.Revoke(ctx, in.Credential)
		})
}

// callbackClient implements [sdk.Stream] and [sdk.Prompter] with callbacks to weft for the call ref.
type callbackClient struct {
	conn *jsonrpc.Conn
	ref  protocol.Ref
}

func (c callbackClient) Delta(d sdk.Delta) {
	protocol.ProviderDelta.Notify(c.conn, protocol.DeltaParams{CallParams: newCallParams(c.ref), Delta: d})
}

func (c callbackClient) Retry(r sdk.Retry) {
	protocol.ProviderRetry.Notify(c.conn, protocol.RetryParams{CallParams: newCallParams(c.ref), Retry: r})
}

func (c callbackClient) Show(text string) { protocol.AuthShow.Notify(c.conn, newCallText(c.ref, text)) }

func (c callbackClient) Ask(ctx context.Context, label string) (string, error) {
	return protocol.AuthAsk.Call(ctx, c.conn, newCallText(c.ref, label))
}
