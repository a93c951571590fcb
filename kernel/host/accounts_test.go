package host_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"weft/kernel/config"
	"weft/kernel/sdk"
)

type fixedPrompter string

func (fixedPrompter) Show(string) {}

func (k fixedPrompter) Ask(context.Context, string) (string, error) { return string(k), nil }

func TestCredentialsAreScopedToOwningPlugin(t *testing.T) {
	var ownerCredentials, otherCredentials sdk.Credentials
	var capture hostCapture
	revoked := ""
	acme := newPlugin("test.acme", func(r *sdk.Registrar) {
		ownerCredentials = r.Credentials
		r.Auth(sdk.Auth{
			Provider: "acme",
			Methods: []sdk.AuthMethod{{ID: "key", Login: func(ctx context.Context, prompter sdk.Prompter,
				_ sdk.Credential) (c sdk.Credential, err error) {
				key, err := prompter.Ask(ctx, "Key")
				c.Values = map[string]string{"api_key": key}
				if key == "sk-expired-1" {
					c.Expires = time.Now()
				}
				return c, err
			}}},
			Refresh: func(_ context.Context, c sdk.Credential) (sdk.Credential, error) {
				return c, fmt.Errorf("the server refused %s", c.Values["api_key"])
			},
			Revoke: func(_ context.Context, c sdk.Credential) error { revoked = c.Values["api_key"]; return nil },
		})
	})
	fixture := newHostFixture(t)
	fixture.flags = []config.Flag{{Key: "auth.profile", Value: "work"}}
	otherPlugin := newPlugin("test.other", func(r *sdk.Registrar) { otherCredentials = r.Credentials })
	fixture.startHost(capture.newPlugin(), acme, otherPlugin)
	accounts, err := sdk.AuthService.Lookup(capture)
	fixture.requireNoError(err)
	fixture.requireNoError(accounts.Login(t.Context(), "acme", "", "", fixedPrompter("sk-work-key")))
	fixture.requireNoError(accounts.Login(t.Context(), "acme", "key", "home", fixedPrompter("sk-expired-1")))

	if key, err := ownerCredentials.Require(t.Context(), "acme", "api_key"); key != "sk-work-key" {
		t.Errorf("Require by the owning plugin = %q, %v", key, err)
	}
	if _, err := otherCredentials.Get(t.Context(), "acme"); otherCredentials.Has("acme") || !errors.Is(err, sdk.ErrNotFound) {
		t.Errorf("Get by another plugin returned %v", err)
	}
	_, err = accounts.Verify(t.Context(), "acme", "home")
	assertContainsInOrder(t, err.Error(), "the server refused")
	assertNotContains(t, fmt.Sprint(err, accounts.List()), "sk-")

	fixture.requireNoError(accounts.Logout(t.Context(), "acme", ""))
	if stored := accounts.List()[0].Stored; ownerCredentials.Has("acme") || revoked != "sk-work-key" || len(stored) != 1 {
		t.Errorf("after a logout, %q is revoked and %v is stored", revoked, stored)
	}
}

func TestDuplicateAuthProvidersStaySeparate(t *testing.T) {
	var capture hostCapture
	registerAuth := func(r *sdk.Registrar) {
		r.Auth(sdk.Auth{Provider: "acme", Methods: []sdk.AuthMethod{{ID: "key",
			Login: func(context.Context, sdk.Prompter, sdk.Credential) (sdk.Credential, error) {
				return sdk.Credential{Values: map[string]string{"api_key": "sk-key"}}, nil
			}}}})
	}
	fixture := newHostFixture(t)
	fixture.startHost(capture.newPlugin(), newPlugin("test.first", registerAuth), newPlugin("test.second", registerAuth))
	accounts, err := sdk.AuthService.Lookup(capture)
	fixture.requireNoError(err)
	fixture.requireNoError(accounts.Login(t.Context(), "acme", "", "", fixedPrompter("")))
	fixture.requireNoError(accounts.Login(t.Context(), "test.second/acme", "", "", fixedPrompter("")))
	fixture.requireNoError(accounts.Logout(t.Context(), "acme", ""))
	if list := accounts.List(); len(list[0].Stored) != 0 || len(list[1].Stored) != 1 {
		t.Errorf("after the first plugin's logout, the accounts are %+v", list)
	}
	if err := accounts.Logout(t.Context(), "acme", ""); !errors.Is(err, sdk.ErrNotFound) {
		t.Errorf("a second logout returned %v", err)
	}
	fixture.requireNoError(accounts.Logout(t.Context(), "test.second/acme", ""))
}
