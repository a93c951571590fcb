package vendorauth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
	"weft/plugins/internal/oauth"
	"weft/plugins/internal/oauth/oauthtest"
	"weft/plugins/providers/internal/provider"
)

func TestMethodsRequireOfficialBaseURL(t *testing.T) {
	var auth sdk.Auth
	AddOpenRouterMethod(&provider.Server{}, &auth)
	AddChatGPTMethod(&provider.Server{}, &auth)
	if len(auth.Methods) > 0 {
		t.Errorf("offered %v", auth.Methods)
	}
}

func TestOpenRouterLoginExchangesCodeForKey(t *testing.T) {
	challenges := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body map[string]string
		_ = json.NewDecoder(r.Body).Decode(&body)
		if <-challenges != oauth2.S256ChallengeFromVerifier(body["code_verifier"]) ||
			r.URL.Path != "/api/v1/auth/keys" || body["code"] != "good" {
			http.Error(w, body["code"], http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `{"key":"sk-or"}`)
	}))
	defer server.Close()
	for code, expected := range map[string]string{"good": "sk-or", "stale": ""} {
		actual, err := openRouterLogin{
			baseURL: server.URL, httpClient: server.Client(),
		}.runLogin(t.Context(), &oauthtest.User{Redirects: func(authQuery url.Values) []string {
			challenges <- authQuery.Get("code_challenge")
			return []string{
				authQuery.Get("callback_url") + "x?code=unrelated", authQuery.Get("callback_url") + "?code=" + code,
			}
		}}, sdk.Credential{})
		if actual.Values[provider.APIKeyField] != expected || (err == nil) != (expected != "") ||
			strings.Contains(fmt.Sprint(err), code) {
			t.Errorf("%s: got %v, %v", code, actual, err)
		}
	}
}

func TestChatGPTLoginRegistersClientAndValidatesToken(t *testing.T) {
	responses := make(chan map[string]string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") != "issued" || r.FormValue("resource") != "https://api.openai.com/v1" {
			t.Errorf("exchanged with %v", r.Form)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(<-responses)
	}))
	defer server.Close()
	var auth sdk.Auth
	addChatGPTMethod(server.URL, oauth.Client{HTTP: server.Client(), Workspace: sdk.Workspace{DataDir: t.TempDir()}}, &auth)

	var authQueries []url.Values
	login := func(previous sdk.Credential, scope string, overrides map[string]any) (sdk.Credential, error) {
		return auth.Methods[0].Login(t.Context(), &oauthtest.User{Redirects: func(authQuery url.Values) []string {
			authQueries = append(authQueries, authQuery)
			claims := map[string]any{
				"iss": server.URL, "aud": "issued", "sub": "me", "nonce": authQuery.Get("nonce"),
				"exp": time.Now().Unix() + 60,
			}
			maps.Copy(claims, overrides)
			payload, _ := json.Marshal(claims)
			responses <- map[string]string{
				"access_token": "token", "scope": scope,
				"id_token": "h." + base64.RawURLEncoding.EncodeToString(payload) + ".s",
			}
			return []string{authQuery.Get("redirect_uri") + "?code=c&client_id=issued&state=" + authQuery.Get("state")}
		}}, previous)
	}
	first, err := login(sdk.Credential{}, planScope, nil)
	if err != nil || first.Values[provider.AccessTokenField] != "token" ||
		authQueries[0].Get("client_id") != registrationClientID || authQueries[0].Get("agent_name_hint") != "weft" {
		t.Fatalf("got %v, %v by %v", first, err, authQueries)
	}
	first.Method = ChatGPTMethod
	if _, err := login(first, planScope, nil); err != nil || authQueries[1].Get("client_id") != "issued" ||
		authQueries[1].Get("ext_agent_host_id") != authQueries[0].Get("ext_agent_host_id") {
		t.Errorf("again: %v by %v", err, authQueries[1])
	}
	if _, err := login(first, "openid", nil); err == nil {
		t.Error("signed in without the plan")
	}
	for claim, value := range map[string]any{
		"iss": "other", "aud": []string{"issued", "other"}, "azp": "other", "nonce": "old", "sub": "", "exp": 1,
	} {
		if _, err := login(first, planScope, map[string]any{claim: value}); !strings.Contains(fmt.Sprint(err), "ID token") {
			t.Errorf("a wrong %s: %v", claim, err)
		}
	}
}
