package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
)

var errLoginTimeout = sdk.WithHint(errors.New("the sign-in timed out"), "start the sign-in again")

// describeErrorCode describes a standard OAuth error code. The server's error_description is never used,
// because it may contain the token.
func describeErrorCode(code string) string {
	switch code {
	case "access_denied":
		return "access was denied"
	case "expired_token":
		return "the code has expired"
	case "invalid_grant":
		return "the grant has expired, or was used or revoked"
	case "invalid_client", "unauthorized_client":
		return "the server does not accept the client ID"
	case "invalid_scope":
		return "the server does not accept the scopes"
	case "invalid_request", "unsupported_grant_type", "unsupported_response_type", "unsupported_token_type":
		return "the server returned " + code
	case "server_error", "temporarily_unavailable":
		return "the server is unavailable"
	}
	return "the server rejected the request"
}

// sanitizeError converts err, which may contain a response body, to an error that names operation and has
// no secrets.
func sanitizeError(ctx context.Context, operation string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if retrieveErr.Response.StatusCode >= http.StatusInternalServerError {
			retrieveErr.ErrorCode = "server_error"
		}
		return fmt.Errorf("%s failed: %s (HTTP %d)", operation, describeErrorCode(retrieveErr.ErrorCode),
			retrieveErr.Response.StatusCode)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return sdk.WithHint(fmt.Errorf("%s failed: %w", operation, urlErr.Err), "check the connection, and try again")
	}
	return fmt.Errorf("%s failed: the response is not a valid OAuth response", operation)
}

func (c Client) newSignInExpiredError(reason string) error {
	return sdk.WithHint(fmt.Errorf("the sign-in to %s has ended: %s", c.Provider, reason),
		"sign in again with /login, or weft auth login "+c.Provider)
}
