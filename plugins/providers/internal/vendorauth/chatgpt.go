package vendorauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
	"weft/plugins/internal/oauth"
	"weft/plugins/providers/internal/provider"
)

const (
	// ChatGPTMethod is the ID of the sign-in method that bills a ChatGPT plan, which supports only part of
	// the API.
	ChatGPTMethod = "chatgpt"

	// registrationClientID is the client ID that makes OpenAI issue a new client ID for the account.
	registrationClientID = "dynamic_agent_client"
	planScope            = "chatgpt.tokens.use.direct"
)

// AddChatGPTMethod adds the method "chatgpt", which bills the user's ChatGPT plan.
func AddChatGPTMethod(s *provider.Server, auth *sdk.Auth) {
	if s.Official {
		client := oauth.Client{Provider: s.ID, HTTP: s.Client.NewHTTPClient(), Workspace: s.Workspace}
		addChatGPTMethod("https://auth.openai.com", client, auth)
	}
}

func addChatGPTMethod(issuer string, c oauth.Client, auth *sdk.Auth) {
	accounts := issuer + "/api/accounts"
	c.AuthURL, c.TokenURL, c.RevokeURL = accounts+"/authorize", accounts+"/oauth/token", accounts+"/oauth/revoke"
	c.Resource = "https://api.openai.com/v1"
	c.Scopes = []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope}
	c.AddMethod(auth, sdk.AuthMethod{
		ID: ChatGPTMethod, Title: "Continue with ChatGPT", Login: chatGPTLogin{issuer: issuer, client: c}.runLogin,
	})
}

type chatGPTLogin struct {
	issuer string
	client oauth.Client
}

func (g chatGPTLogin) runLogin(
	ctx context.Context, ui sdk.Prompter, previous sdk.Credential,
) (empty sdk.Credential, _ error) {
	c, nonce := g.client, rand.Text()
	hostID, err := loadOrCreateHostID(c.Workspace.DataDir)
	if err != nil {
		return empty, err
	}
	options := []oauth2.AuthCodeOption{
		oauth2.SetAuthURLParam("nonce", nonce), oauth2.SetAuthURLParam("ext_agent_host_id", hostID),
	}
	if previous.Method == ChatGPTMethod {
		c.ID = previous.Values[oauth.ClientIDField]
	}
	if c.ID == "" {
		c.ID, options = registrationClientID, append(options, oauth2.SetAuthURLParam("agent_name_hint", "weft"))
	}
	grant, err := c.Authorize(ctx, ui, "/auth/callback", options...)
	if err != nil {
		return empty, err
	}
	c.ID = cmp.Or(grant.Query.Get("client_id"), c.ID)
	if c.ID == registrationClientID {
		return empty, sdk.WithHint(errors.New("OpenAI issued no client ID"), "start the sign-in again")
	}
	token, err := c.Exchange(ctx, grant)
	if err != nil {
		return empty, err
	}
	idToken, _ := token.Extra("id_token").(string)
	if err := validateIDToken(idToken, g.issuer, c.ID, nonce); err != nil {
		return empty, err
	}
	// A server may omit scope only if it granted every requested scope.
	if granted, hasScope := token.Extra("scope").(string); hasScope && !slices.Contains(strings.Fields(granted), planScope) {
		return empty, sdk.WithHint(errors.New("weft was not allowed to use the ChatGPT plan"),
			"sign in again and allow it, or use an API key")
	}
	return c.NewCredential(token), nil
}
