package oauth

import (
	"context"
	"errors"
	"time"

	"weft/kernel/sdk"
)

// LoginWithDeviceCode runs the device authorization flow (RFC 8628) and returns the credential.
func (c Client) LoginWithDeviceCode(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	config := c.newConfig("")
	code, err := config.DeviceAuth(c.withHTTPClient(ctx))
	if err != nil {
		return sdk.Credential{}, sanitizeError(ctx, "requesting a device code", err)
	}
	if code.DeviceCode == "" || code.UserCode == "" || code.VerificationURI == "" {
		return sdk.Credential{}, errors.New(
			"requesting a device code failed: the response lacks a code or a verification URI",
		)
	}
	ui.Show("Open " + code.VerificationURI + " and enter the code " + code.UserCode)

	if code.Expiry.IsZero() {
		code.Expiry = time.Now().Add(loginTimeout)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, code.Expiry, errLoginTimeout)
	defer cancel()
	code.Expiry = time.Time{} // otherwise oauth2's deadline would race with that of ctx
	token, err := config.DeviceAccessToken(c.withHTTPClient(ctx), code)
	if err != nil {
		return sdk.Credential{}, sanitizeError(ctx, "the sign-in", err)
	}
	return c.NewCredential(token), nil
}
