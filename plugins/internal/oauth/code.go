package oauth

import (
	"context"
	"crypto/rand"
	"net/url"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
)

// A Grant is an authorization code that has not yet been exchanged for tokens.
type Grant struct {
	Query              url.Values // the query of the redirect URL
	redirect, verifier string
}

// Authorize requests the user's consent in a browser, which is redirected to path on a loopback address.
func (c Client) Authorize(
	ctx context.Context, ui sdk.Prompter, path string, extra ...oauth2.AuthCodeOption,
) (g Grant, err error) {
	state := rand.Text()
	g.verifier = oauth2.GenerateVerifier()
	options := append([]oauth2.AuthCodeOption{oauth2.S256ChallengeOption(g.verifier)}, extra...)
	if c.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", c.Resource))
	}
	query, err := Redirect{Host: c.Callback, Path: path, State: state, BuildAuthURL: func(redirectURL string) string {
		g.redirect = redirectURL
		return c.newConfig(redirectURL).AuthCodeURL(state, options...)
	}}.WaitForCallback(ctx, c.Workspace, ui)
	g.Query = query
	return g, err
}

// Exchange exchanges g for tokens.
func (c Client) Exchange(ctx context.Context, g Grant) (*oauth2.Token, error) {
	token, err := c.newConfig(g.redirect).Exchange(c.withHTTPClient(ctx), g.Query.Get("code"),
		oauth2.VerifierOption(g.verifier))
	if err != nil {
		return nil, sanitizeError(ctx, "the sign-in", err)
	}
	return token, nil
}

// LoginWithBrowser runs the authorization code flow and returns the credential.
func (c Client) LoginWithBrowser(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	grant, err := c.Authorize(ctx, ui, "/callback")
	if err != nil {
		return sdk.Credential{}, err
	}
	token, err := c.Exchange(ctx, grant)
	if err != nil {
		return sdk.Credential{}, err
	}
	return c.NewCredential(token), nil
}
