package processplugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

func (p *Plugin) adaptProvider(declared protocol.Provider) sdk.Provider {
	provider := sdk.Provider{
		ID: declared.ID, Family: cmp.Or(declared.Family, declared.ID), DefaultModel: declared.Models[0].ID,
		Model: func(id string) (sdk.Model, error) {
			model := declared.Models[max(0, slices.IndexFunc(declared.Models,
				func(m sdk.ListedModel) bool { return m.ID == id }))].Model
			if declared.Auth != "" && !p.isSignedIn(declared.Auth) {
				return model, sdk.WithHint(fmt.Errorf("you are not signed in to %s", declared.Auth),
					"sign in with /login "+declared.Auth)
			}
			return model, nil
		},
		Stream: func(ctx context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
			ref, done := registerCall(p, declared.ID, nil, out)
			defer done()
			return callMethod(ctx, p, protocol.ProviderStream, protocol.ProviderParams{Ref: ref, Request: req})
		},
		ListModels: func(ctx context.Context, live bool) ([]sdk.ListedModel, error) {
			if !live || !declared.List {
				return declared.Models, nil
			}
			return callMethod(ctx, p, protocol.ProviderList, protocol.Ref{Name: declared.ID})
		},
	}
	if declared.Count {
		provider.CountTokens = func(ctx context.Context, req sdk.Request) (int, error) {
			return callMethod(ctx, p, protocol.ProviderCount,
				protocol.ProviderParams{Name: declared.ID, Request: req})
		}
	}
	return provider
}

func (p *Plugin) isSignedIn(provider string) bool {
	return p.credentials.Has(provider) || slices.ContainsFunc(p.manifest.Auths, func(a protocol.Auth) bool {
		return a.Provider == provider && slices.ContainsFunc(a.Vars, func(name string) bool {
			return p.workspace.Env.Get(name) != ""
		})
	})
}

func (p *Plugin) adaptAuth(declared protocol.Auth) sdk.Auth {
	params := func(c sdk.Credential) protocol.AuthParams {
		return protocol.AuthParams{Name: declared.Provider, Credential: p.registerSecrets(c)}
	}
	auth := sdk.Auth{Provider: declared.Provider, Title: cmp.Or(declared.Title, declared.Provider), EnvVars: declared.Vars}
	auth.Methods = mapSlice(declared.Methods, func(m sdk.MethodRef) sdk.AuthMethod {
		return sdk.AuthMethod{ID: m.ID, Title: m.Title,
			Login: func(ctx context.Context, prompter sdk.Prompter, previous sdk.Credential) (sdk.Credential, error) {
				ref, done := registerCall(p, declared.Provider, nil, prompter)
				defer done()
				c, err := callMethod(ctx, p, protocol.AuthLogin,
					protocol.AuthParams{Ref: ref, Method: m.ID, Credential: p.registerSecrets(previous)})
				return p.registerSecrets(c), err
			}}
	})
	if declared.Refresh {
		auth.Refresh = func(ctx context.Context, c sdk.Credential) (sdk.Credential, error) {
			c, err := callMethod(ctx, p, protocol.AuthRefresh, params(c))
			return p.registerSecrets(c), err
		}
	}
	if declared.Verify {
		auth.Verify = func(ctx context.Context, c sdk.Credential) error {
			_, err := callMethod(ctx, p, protocol.AuthVerify, params(c))
			return err
		}
	}
	if declared.Revoke {
		auth.Revoke = func(ctx context.Context, c sdk.Credential) error {
			_, err := callMethod(ctx, p, protocol.AuthRevoke, params(c))
			return err
		}
	}
	return auth
}

// registerSecrets redacts the values of c in the program's log and errors, and returns c.
func (p *Plugin) registerSecrets(c sdk.Credential) sdk.Credential {
	for _, value := range c.Values {
		p.log.AddSecret(value)
	}
	return c
}
