package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"weft/kernel/sdk"
	"weft/plugins/internal/httpclient"
	"weft/plugins/internal/oauth"
)

// The keys of a credential's values, in addition to those of package oauth.
const (
	addressValue  = "mcp_url" // the only URL to which the token is sent
	resourceValue = "resource"
	revokeValue   = "revoke_url"
	secretValue   = "client_secret"
)

const callbackPath = "/callback"

func (s *server) authProviderID() string { return "mcp:" + s.alias }

func (s *server) newAuth() sdk.Auth {
	return sdk.Auth{
		Provider: s.authProviderID(), Title: "the MCP server " + s.name,
		Methods: []sdk.AuthMethod{{ID: "browser", Title: "Sign in with a browser", Login: s.signIn}},
		Refresh: func(ctx context.Context, stored sdk.Credential) (sdk.Credential, error) {
			renewed, err := s.newOAuthClient(stored.Values).Refresh(ctx, stored)
			values := maps.Clone(stored.Values)
			maps.Copy(values, renewed.Values)
			renewed.Values = values
			return renewed, err
		},
		Revoke: func(ctx context.Context, stored sdk.Credential) error {
			return s.newOAuthClient(stored.Values).Revoke(ctx, stored)
		},
	}
}

func (s *server) newOAuthClient(values map[string]string) oauth.Client {
	transport := httpclient.NewTransport(s.plugin.workspace.Env)
	transport.DisableKeepAlives = true
	return oauth.Client{
		Provider:  s.authProviderID(),
		Workspace: s.plugin.workspace,
		ID:        values[oauth.ClientIDField],
		Secret:    values[secretValue],
		TokenURL:  values[oauth.TokenURLField],
		RevokeURL: values[revokeValue],
		Resource:  values[resourceValue],
		HTTP: &http.Client{
			Transport:     transport,
			Timeout:       30 * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// addBearerToken sets the Authorization header of req, if the stored credential was issued for exactly this
// address.
func (s *server) addBearerToken(req *http.Request, address *url.URL) error {
	if req.Header.Get("Authorization") != "" || !s.plugin.credentials.Has(s.authProviderID()) {
		return nil
	}
	stored, err := s.plugin.credentials.Get(req.Context(), s.authProviderID())
	if err == nil && stored.Values[addressValue] == address.String() {
		s.log.AddSecret(stored.Values[oauth.AccessTokenField])
		req.Header.Set("Authorization", "Bearer "+stored.Values[oauth.AccessTokenField])
	}
	return err
}

func (s *server) signIn(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	expanded, _ := s.expandVariables(s.plugin.workspace.Env)
	address, err := parseURL(expanded.URL)
	if err != nil {
		return sdk.Credential{}, err
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	if address.Scheme != "https" && !ip.IsLoopback() &&
		address.Hostname() != "localhost" {
		return sdk.Credential{}, sdk.WithHint(
			fmt.Errorf("%s is neither https nor on this machine", s.name),
			"use a URL that starts with https://",
		)
	}
	c := s.newOAuthClient(nil)
	issuer, err := s.registerClient(ctx, &c, address)
	if err != nil {
		return sdk.Credential{}, fmt.Errorf("start sign-in to %s: %w", s.name, err)
	}
	grant, err := c.Authorize(ctx, ui, callbackPath)
	if err != nil {
		return sdk.Credential{}, err
	}
	from := grant.Query.Get("iss")
	if from != issuer.Issuer &&
		(from != "" || issuer.AuthorizationResponseIssParameterSupported) { // RFC 9207
		return sdk.Credential{}, errors.New(
			"the sign-in failed: the iss parameter of the response does not name the authorization server",
		)
	}
	token, err := c.Exchange(ctx, grant)
	if err != nil {
		return sdk.Credential{}, err
	}
	credential := c.NewCredential(token)
	maps.Copy(
		credential.Values,
		map[string]string{
			addressValue:  address.String(),
			resourceValue: c.Resource,
			revokeValue:   c.RevokeURL,
			secretValue:   c.Secret,
		},
	)
	s.reset(errReconnect)
	return credential, nil
}

// registerClient discovers the authorization server and configures c for it. It registers a client dynamically
// unless the entry has a client ID.
func (s *server) registerClient(ctx context.Context, c *oauth.Client, address *url.URL) (*oauthex.AuthServerMeta, error) {
	resource := fetchResourceMetadata(ctx, c.HTTP, address)
	meta, err := auth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], c.HTTP)
	if err != nil || meta == nil {
		return nil, cmp.Or(
			err,
			sdk.WithHint(
				errors.New("server publishes no OAuth metadata"),
				`if the server takes an API key, put it in the entry's "headers"`,
			),
		)
	}
	c.AuthURL, c.TokenURL, c.RevokeURL = meta.AuthorizationEndpoint, meta.TokenEndpoint, meta.RevocationEndpoint
	c.ID, c.Resource, c.Scopes = s.OAuth.ClientID, resource.Resource, resource.ScopesSupported
	if offline := "offline_access"; len(c.Scopes) > 0 && slices.Contains(meta.ScopesSupported, offline) &&
		!slices.Contains(c.Scopes, offline) {
		c.Scopes = append(c.Scopes, offline)
	}
	if port := s.OAuth.CallbackPort; port != 0 {
		c.Callback = fmt.Sprintf("localhost:%d", port)
	} else if c.Callback, err = oauth.FindFreeCallbackAddr(); err != nil {
		return nil, err
	}
	switch {
	case c.ID != "":
		return meta, nil
	case meta.RegistrationEndpoint == "":
		return nil, sdk.WithHint(
			errors.New("server does not support dynamic client registration"),
			`get a client id, and give its entry "oauth": {"clientId": "…", "callbackPort": 8080}`,
		)
	}
	registered, err := oauthex.RegisterClient(ctx, meta.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName:              "weft",
		ApplicationType:         "native",
		TokenEndpointAuthMethod: "none",
		RedirectURIs:            []string{"http://" + c.Callback + callbackPath},
		GrantTypes: []string{
			"authorization_code",
			"refresh_token",
		},
		ResponseTypes: []string{"code"},
		Scope:         strings.Join(c.Scopes, " "),
	}, c.HTTP)
	if err != nil {
		return nil, err
	}
	c.ID, c.Secret = registered.ClientID, registered.ClientSecret
	return meta, nil
}

// fetchResourceMetadata returns the server's protected resource metadata (RFC 9728). A server without metadata
// is assumed to be its own authorization server.
func fetchResourceMetadata(ctx context.Context, client *http.Client, address *url.URL) *oauthex.ProtectedResourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin := address.Scheme + "://" + address.Host
	path := strings.TrimSuffix(address.EscapedPath(), "/")
	names := slices.Compact([]string{origin + path, origin + path + "/", origin, origin + "/"})
	challenge := fetchBearerChallenge(ctx, client, address)
	found := &oauthex.ProtectedResourceMetadata{Resource: names[0], AuthorizationServers: []string{origin}}
search:
	for _, metadataURL := range []string{challenge["resource_metadata"], origin + wellKnown + path, origin + wellKnown} {
		for _, name := range names {
			meta, err := oauthex.GetProtectedResourceMetadata(ctx, metadataURL, name, client)
			if err == nil && len(meta.AuthorizationServers) > 0 {
				found = meta
				break search
			}
		}
	}
	if scope := challenge["scope"]; scope != "" {
		found.ScopesSupported = strings.Fields(scope)
	}
	return found
}

// fetchBearerChallenge returns the parameters of the Bearer challenge with which the server answers an
// unauthenticated request.
func fetchBearerChallenge(ctx context.Context, client *http.Client, address *url.URL) map[string]string {
	req, err := http.NewRequestWithContext(
		ctx,
		http.MethodPost,
		address.String(),
		strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`),
	)
	if err != nil {
		return nil
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := client.Do(req)
	if err != nil {
		return nil // the next request reports the same error
	}
	defer resp.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	if i := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" }); i >= 0 {
		return challenges[i].Params
	}
	return nil
}
