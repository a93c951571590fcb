// Package oauth implements a public OAuth client: the authorization code flow with PKCE, and the device
// flow. Its errors never contain secrets.
package oauth

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
)

const maxResponseBytes = 1 << 20

// A Client is weft's client configuration for one authorization server.
type Client struct {
	Provider string // the provider ID, for error hints
	ID       string
	Secret   string // set only if the server issues one
	Scopes   []string
	// Callback is the host and port of the redirect URL, if the server requires fixed ones.
	Callback string

	AuthURL, TokenURL, DeviceURL, RevokeURL string
	// Resource, if set, names the API that the tokens are for (RFC 8707).
	Resource string

	HTTP      *http.Client // must follow no redirect
	Workspace sdk.Workspace
}

func (c Client) newConfig(redirect string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: c.ID, ClientSecret: c.Secret, Scopes: c.Scopes, RedirectURL: redirect,
		// Without AuthStyle, oauth2 tries both styles and would send a single-use token twice.
		Endpoint: oauth2.Endpoint{
			AuthURL: c.AuthURL, TokenURL: c.TokenURL, DeviceAuthURL: c.DeviceURL, AuthStyle: oauth2.AuthStyleInParams,
		},
	}
}

// withHTTPClient returns a context that makes oauth2 send its requests with c.HTTP.
func (c Client) withHTTPClient(ctx context.Context) context.Context {
	client := *c.HTTP
	client.Transport = transport{ctx: ctx, next: c.HTTP.Transport, resource: c.Resource}
	return context.WithValue(ctx, oauth2.HTTPClient, &client)
}

// A transport works around limitations of oauth2: a refresh request has no resource parameter, and a device
// authorization request ignores the context and never closes the response body.
type transport struct {
	ctx      context.Context
	next     http.RoundTripper
	resource string
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	req = req.Clone(ctx)
	if t.resource != "" {
		extra := "&resource=" + url.QueryEscape(t.resource)
		req.Body, req.GetBody = io.NopCloser(io.MultiReader(req.Body, strings.NewReader(extra))), nil
		req.ContentLength += int64(len(extra))
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
