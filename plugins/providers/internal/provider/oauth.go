package provider

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"

	"weft/kernel/sdk"
	"weft/plugins/internal/oauth"
	"weft/plugins/providers/internal/httpstream"
)

func oauthSettingSpecs(prefix string) []sdk.SettingSpec {
	prefix += "oauth."
	return []sdk.SettingSpec{
		{Key: prefix + "client_id", Type: sdk.String, Summary: "The OAuth client ID that was issued for weft"},
		{Key: prefix + "auth_url", Type: sdk.String, Summary: "The URL of the OAuth authorization endpoint"},
		{Key: prefix + "token_url", Type: sdk.String, Summary: "The URL of the OAuth token endpoint"},
		{Key: prefix + "device_url", Type: sdk.String, Summary: "The URL of the OAuth device authorization endpoint"},
		{Key: prefix + "revoke_url", Type: sdk.String, Summary: "The URL of the OAuth revocation endpoint"},
		{Key: prefix + "scopes", Type: sdk.Strings, Summary: "The OAuth scopes to request"},
	}
}

// addConfiguredSignIn adds the OAuth methods whose URLs are configured. A configuration error is reported
// only when one of these methods is used, so that an API key still works.
func (s *Server) addConfiguredSignIn(auth *sdk.Auth) {
	prefix := s.Prefix + "oauth."
	get := func(name string) string { return s.Settings.Get(prefix+name, "") }
	c := oauth.Client{AuthURL: get("auth_url"), DeviceURL: get("device_url")}
	if c.AuthURL == "" && c.DeviceURL == "" {
		return
	}
	c.Provider, c.HTTP, c.Workspace = s.ID, s.Client.NewHTTPClient(), s.Workspace
	c.ID, c.TokenURL, c.RevokeURL = get("client_id"), get("token_url"), get("revoke_url")
	c.Scopes = s.Settings.List(prefix + "scopes")
	if c.AuthURL != "" {
		c.AddMethod(auth, sdk.AuthMethod{ID: "browser", Title: "Sign in with a browser", Login: c.LoginWithBrowser})
	}
	if c.DeviceURL != "" {
		c.AddMethod(auth, sdk.AuthMethod{ID: "device", Title: "Sign in with a code, on any device", Login: c.LoginWithDeviceCode})
	}
	if err := validateOAuthSettings(s.Settings, prefix); err != nil {
		disableSignIn(auth, err)
	}
}

func validateOAuthSettings(settings sdk.Settings, prefix string) error {
	for _, name := range []string{"client_id", "token_url"} {
		if settings.Get(prefix+name, "") == "" {
			return httpstream.NewSettingError(settings, prefix+name, "is not set", "a sign-in needs client_id and token_url")
		}
	}
	for _, name := range []string{"auth_url", "token_url", "device_url", "revoke_url"} {
		if address := settings.Get(prefix+name, ""); address != "" && !isSecureURL(address) {
			return httpstream.NewSettingError(settings, prefix+name, "is neither https nor a loopback URL",
				"use a URL that starts with https://")
		}
	}
	return nil
}

// isSecureURL reports whether address uses HTTPS, or HTTP on a loopback host.
func isSecureURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// disableSignIn makes the methods already in auth return err without sending a request.
func disableSignIn(auth *sdk.Auth, err error) {
	for i := range auth.Methods {
		auth.Methods[i].Login = func(context.Context, sdk.Prompter, sdk.Credential) (sdk.Credential, error) {
			return sdk.Credential{}, err
		}
	}
	auth.Revoke = func(_ context.Context, credential sdk.Credential) error {
		if credential.Values[AccessTokenField] == "" {
			return nil
		}
		return err
	}
	auth.Refresh = func(ctx context.Context, credential sdk.Credential) (sdk.Credential, error) {
		if credential.Values[AccessTokenField] == "" {
			return credential, nil
		}
		return sdk.Credential{}, cmp.Or(ctx.Err(), err)
	}
}
