// Package vendorauth implements the sign-in methods that vendors allow any client to use. Each is available
// only with the vendor's official base URL, so that its key is sent to no other server.
package vendorauth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
	"weft/plugins/internal/oauth"
	"weft/plugins/providers/internal/provider"
)

// AddOpenRouterMethod adds the method "browser", which obtains an API key.
func AddOpenRouterMethod(s *provider.Server, auth *sdk.Auth) {
	const id = "browser"
	configured := slices.ContainsFunc(auth.Methods, func(m sdk.AuthMethod) bool { return m.ID == id })
	if s.Official && !configured {
		router := openRouterLogin{
			baseURL: "https://openrouter.ai", httpClient: s.Client.NewHTTPClient(), workspace: s.Workspace,
		}
		auth.Methods = append(auth.Methods, sdk.AuthMethod{ID: id, Title: "Sign in with a browser", Login: router.runLogin})
	}
}

type openRouterLogin struct {
	baseURL    string
	httpClient *http.Client
	workspace  sdk.Workspace
}

func (o openRouterLogin) runLogin(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	verifier := oauth2.GenerateVerifier()
	// OpenRouter returns no state parameter, so a random path authenticates the callback.
	query, err := oauth.Redirect{Path: "/" + rand.Text(), BuildAuthURL: func(redirectURL string) string {
		return o.baseURL + "/auth?" + url.Values{
			"callback_url": {redirectURL}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)},
			"code_challenge_method": {"S256"},
		}.Encode()
	}}.WaitForCallback(ctx, o.workspace, ui)
	if err != nil {
		return sdk.Credential{}, err
	}
	key, err := o.exchangeCode(ctx, query.Get("code"), verifier)
	if err != nil {
		return sdk.Credential{}, sdk.WithHint(fmt.Errorf("the sign-in to OpenRouter failed: %w", err),
			"start the sign-in again")
	}
	return sdk.Credential{Values: map[string]string{provider.APIKeyField: key}}, nil
}

func (o openRouterLogin) exchangeCode(ctx context.Context, code, verifier string) (string, error) {
	body, err := json.Marshal(map[string]string{"code": code, "code_verifier": verifier, "code_challenge_method": "S256"})
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.baseURL+"/api/v1/auth/keys",
		strings.NewReader(string(body)))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := o.httpClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("HTTP %d", resp.StatusCode) // omit the body, which may contain the code
	}
	var response struct {
		Key string `json:"key"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&response) != nil || response.Key == "" {
		return "", errors.New("the response contains no API key")
	}
	return response.Key, nil
}
