package sdktest

import (
	"context"

	"weft/kernel/sdk"
)

// WithCredential gives the plugin a stored credential.
func WithCredential(provider string, c sdk.Credential) Option {
	return func(r *sdk.Registrar) { r.Credentials.(credentials)[provider] = c }
}

type credentials map[string]sdk.Credential

func (c credentials) Has(provider string) bool {
	_, ok := c[provider]
	return ok
}

func (c credentials) Get(_ context.Context, provider string) (sdk.Credential, error) {
	if !c.Has(provider) {
		return sdk.Credential{}, sdk.ErrNotFound
	}
	return c[provider], nil
}

func (c credentials) Require(ctx context.Context, provider, name string) (string, error) {
	credential, err := c.Get(ctx, provider)
	return credential.Values[name], err
}
