package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
)

// The keys of [sdk.Credential.Values].
const (
	AccessTokenField  = "access_token"
	RefreshTokenField = "refresh_token"
	ClientIDField     = "client_id"
	// TokenURLField records the issuing token URL, so that tokens are not sent to a server that is configured
	// later.
	TokenURLField = "token_url"
)

// NewCredential converts t to the credential to store.
func (c Client) NewCredential(t *oauth2.Token) sdk.Credential {
	return sdk.Credential{Expires: t.Expiry, Values: map[string]string{
		AccessTokenField: t.AccessToken, RefreshTokenField: t.RefreshToken, ClientIDField: c.ID, TokenURLField: c.TokenURL,
	}}
}

// AddMethod adds method to auth, and makes c refresh and revoke its credentials. Credentials of other
// methods go to the previous functions of auth, or are left unchanged if there are none.
func (c Client) AddMethod(auth *sdk.Auth, method sdk.AuthMethod) {
	refresh, revoke := auth.Refresh, auth.Revoke
	auth.Methods = append(auth.Methods, method)
	auth.Refresh = func(ctx context.Context, credential sdk.Credential) (sdk.Credential, error) {
		switch {
		case credential.Method == method.ID:
			return c.Refresh(ctx, credential)
		case refresh != nil:
			return refresh(ctx, credential)
		}
		return credential, nil
	}
	auth.Revoke = func(ctx context.Context, credential sdk.Credential) error {
		switch {
		case credential.Method == method.ID:
			return c.Revoke(ctx, credential)
		case revoke != nil:
			return revoke(ctx, credential)
		}
		return nil
	}
}

// Refresh renews a credential. The refresh token is replaced if the server rotates it.
func (c Client) Refresh(ctx context.Context, credential sdk.Credential) (sdk.Credential, error) {
	switch {
	case credential.Values[TokenURLField] != c.TokenURL:
		return sdk.Credential{}, c.newSignInExpiredError("the token was issued by another token_url")
	case credential.Values[RefreshTokenField] != "":
	case credential.Expires.IsZero() || time.Now().Before(credential.Expires):
		return credential, nil
	default:
		return sdk.Credential{}, c.newSignInExpiredError("the access token has expired")
	}
	c.ID = credential.Values[ClientIDField]
	expired := &oauth2.Token{RefreshToken: credential.Values[RefreshTokenField]}
	token, err := c.newConfig("").TokenSource(c.withHTTPClient(ctx), expired).Token()
	switch {
	case isTokenRejected(err):
		return sdk.Credential{}, c.newSignInExpiredError("the server rejected the refresh token")
	case err != nil:
		return sdk.Credential{}, sanitizeError(ctx, "renewing the sign-in to "+c.Provider, err)
	}
	renewed := c.NewCredential(token)
	renewed.Method = credential.Method
	return renewed, nil
}

// isTokenRejected reports whether err means that the refresh token is invalid, as opposed to a temporary
// server failure.
func isTokenRejected(err error) bool {
	retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return false
	}
	status := retrieveErr.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized ||
		retrieveErr.ErrorCode != "" && (status == http.StatusOK || status == http.StatusForbidden)
}

// Revoke revokes credential (RFC 7009). It does nothing if c.RevokeURL is empty.
func (c Client) Revoke(ctx context.Context, credential sdk.Credential) error {
	if c.RevokeURL == "" || credential.Values[AccessTokenField] == "" {
		return nil
	}
	if credential.Values[TokenURLField] != c.TokenURL {
		return errors.New("the token was not revoked: it came from another token_url")
	}
	kind := AccessTokenField
	if credential.Values[RefreshTokenField] != "" {
		kind = RefreshTokenField
	}
	form := url.Values{
		"token": {credential.Values[kind]}, "token_type_hint": {kind},
		"client_id": {cmp.Or(credential.Values[ClientIDField], c.ID)},
	}
	if c.Secret != "" {
		form.Set("client_secret", c.Secret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return sanitizeError(ctx, "revoking the token", err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return sanitizeError(ctx, "revoking the token", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("revoking the token failed: HTTP %d", resp.StatusCode)
	}
	return nil
}
