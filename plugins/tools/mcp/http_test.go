package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/oauth"
)

func newPingServer() *mcp.Server {
	server := newServer(nil)
	addTool(server, "ping", echoName)
	return server
}

func requireBearerToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/about", scope="read"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestSSETransportCallsTool(t *testing.T) {
	server := newPingServer()
	address := startHTTPServer(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil))
	assertContains(t, connectToSpec(t, serverSpec{URL: address + "/sse"}).Call("mcp__s__ping", `{}`).Text, "ping")
}

func TestConnectFallsBackWhenInitializeIsRejected(t *testing.T) {
	server := newPingServer()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "too old"}
			}
			return next(ctx, method, req)
		}
	})
	address := startHTTPServer(
		t,
		mcp.NewStreamableHTTPHandler(
			func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true},
		),
	)
	assertContains(t, connectToSpec(t, serverSpec{URL: address}).Call("mcp__s__ping", `{}`).Text, "ping", "!MCP server")
}

func TestConfiguredHeadersAreSent(t *testing.T) {
	address := startHTTPServer(t, requireBearerToken("sesame", newStreamableHandler(newPingServer())))
	connectToSpec(
		t,
		serverSpec{URL: address, Headers: map[string]scalarString{"authorization": "Bearer ${WORD}"}},
		sdktest.WithEnv("WORD=sesame"),
	)
	connectToSpec(t, serverSpec{URL: address, HeadersHelper: `echo '{"Authorization": "Bearer sesame"}'`})
	wrongToken := loadPlugin(
		t,
		withServer(serverSpec{URL: address, Headers: map[string]scalarString{"Authorization": "Bearer barley"}}),
	)
	assertError(t, wrongToken.discoverTools(t.Context()), "refused the Authorization header")
}

func TestCrossOriginRedirectIsNotFollowed(t *testing.T) {
	other := startHTTPServer(
		t,
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }),
	)
	h := loadPlugin(
		t,
		withServer(serverSpec{URL: startHTTPServer(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))}),
	)
	assertError(t, h.discoverTools(t.Context()), "redirects to "+other)
}

func TestProxySkipsLoopbackAndErrorsOmitSecrets(t *testing.T) {
	closedServer := httptest.NewServer(nil)
	closedServer.Close()
	proxy := sdktest.WithEnv("HTTP_PROXY=http://me:hunter2@" + closedServer.Listener.Addr().String())
	connectToSpec(t, serverSpec{URL: startHTTPServer(t, newStreamableHandler(newPingServer()))}, proxy)
	h := loadPlugin(t, withServer(serverSpec{URL: "http://server.invalid/mcp?key=123456789"}), proxy)
	assertError(t, h.discoverTools(t.Context()), "the proxy "+closedServer.Listener.Addr().String(), "!hunter2", "!123456789")
}

func TestCallReconnectsAfterServerRestart(t *testing.T) {
	var current atomic.Value
	current.Store(newStreamableHandler(newPingServer()))
	h := connectToSpec(
		t,
		serverSpec{
			URL: startHTTPServer(
				t,
				http.HandlerFunc(
					func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) },
				),
			),
		},
	)
	current.Store(newStreamableHandler(newPingServer()))
	assertEqual(t, []string{h.Call("mcp__s__ping", `{}`).Text}, "ping")
	assertEqual(t, h.notificationTexts())
}

// An authServer is an OAuth authorization server.
type authServer struct {
	mu                  sync.Mutex
	redirect, challenge string
	revoked             string
}

func (i *authServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	origin, reply := "http://"+r.Host, json.NewEncoder(w).Encode
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/about":
		_ = reply(object{"resource": origin + "/mcp", "authorization_servers": []string{origin}})
	case "/.well-known/oauth-authorization-server":
		_ = reply(object{
			"issuer":                           origin,
			"authorization_endpoint":           origin + "/authorize",
			"token_endpoint":                   origin + "/token",
			"registration_endpoint":            origin + "/register",
			"revocation_endpoint":              origin + "/revoke",
			"code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		body, _ := io.ReadAll(r.Body)
		i.redirect = gjson.GetBytes(body, "redirect_uris.0").String()
		w.WriteHeader(http.StatusCreated)
		_ = reply(object{"client_id": "new-client", "client_secret": "its-secret"})
	case "/authorize":
		i.challenge = r.FormValue("code_challenge")
		if r.FormValue("redirect_uri") == i.redirect && r.FormValue("scope") == "read" {
			http.Redirect(
				w,
				r,
				i.redirect+"?"+url.Values{"code": {"c"}, "state": {r.FormValue("state")}, "iss": {origin}}.Encode(),
				http.StatusFound,
			)
		}
	case "/token":
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		isVerified := base64.RawURLEncoding.EncodeToString(sum[:]) == i.challenge || r.FormValue("refresh_token") == "again"
		if isVerified && r.FormValue("resource") == origin+"/mcp" && r.FormValue("client_secret") == "its-secret" {
			_ = reply(
				object{"access_token": "token-by-" + r.FormValue("grant_type"), "refresh_token": "again", "expires_in": 3600},
			)
		}
	case "/revoke":
		i.revoked = r.FormValue("token")
	}
}

// A browser opens the address that it is shown.
type browser struct{ t *testing.T }

func (b browser) Show(text string) {
	resp, err := http.Get(strings.Split(text, "\n")[1])
	requireNoError(b.t, err)
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	assertContains(b.t, string(page), "go back to weft")
}

func (browser) Ask(context.Context, string) (string, error) { return "", io.EOF }

func TestOAuthSignsInRefreshesAndRevokes(t *testing.T) {
	mux, authorizationServer := http.NewServeMux(), &authServer{}
	mux.Handle("/", authorizationServer)
	for _, path := range []string{"/mcp", "/other"} {
		mux.Handle(path, requireBearerToken("token-by-refresh_token", newStreamableHandler(newPingServer())))
	}
	address := startHTTPServer(t, mux)
	h := loadPlugin(t, withServer(serverSpec{URL: address + "/mcp"}))
	assertError(t, h.discoverTools(t.Context()), "requires sign-in", "weft mcp login s")

	auth := h.plugin.listContributions().Auths[0]
	stored, err := auth.Methods[0].Login(t.Context(), browser{t}, sdk.Credential{})
	requireNoError(t, err)
	assertContains(t, stored.Values[oauth.AccessTokenField], "token-by-authorization_code")
	stored, err = auth.Refresh(t.Context(), stored)
	requireNoError(t, err)

	signedIn := sdktest.WithCredential("mcp:s", stored)
	assertContains(t, connectToSpec(t, serverSpec{URL: address + "/mcp"}, signedIn).Call("mcp__s__ping", `{}`).Text, "ping")
	assertError(
		t,
		loadPlugin(t, withServer(serverSpec{URL: address + "/other"}), signedIn).discoverTools(t.Context()),
		"requires sign-in",
	)

	requireNoError(t, auth.Revoke(t.Context(), stored))
	assertContains(t, authorizationServer.revoked, "again")
}

func TestServiceAddsServersAtomically(t *testing.T) {
	h := loadPlugin(t)
	add := func(input string) error {
		_, err := h.Services[0].Call(t.Context(), "add", []byte(input))
		return err
	}
	validEntry := fmt.Sprintf(`"a.b": {"url": %q}`, startHTTPServer(t, newStreamableHandler(newPingServer())))
	assertError(t, add(`{"mcpServers": {`+validEntry+`, "bad": {}}}`), `"bad"`, `no "command"`)
	if len(h.plugin.allServers()) > 0 {
		t.Fatal("some servers were added despite the error")
	}
	requireNoError(t, add(`{"mcpServers": {`+validEntry+`}}`))
	assertEqual(t, h.listToolNames(), "mcp__a_b__ping")
	first := h.plugin.allServers()[0].currentConnection()
	requireNoError(t, add(`{"mcpServers": {`+validEntry+`}}`))
	if h.plugin.allServers()[0].currentConnection() != first {
		t.Error("the same entry was connected again")
	}
}
