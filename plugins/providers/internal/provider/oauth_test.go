package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/oauth/oauthtest"
)

func TestConfiguredSignInValidatesTokenURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"for-%s"}`, r.FormValue("client_id"))
	}))
	defer server.Close()
	for tokenURL, expected := range map[string]string{server.URL: "for-weft", "": "is not set", "/token": "neither https"} {
		var r sdk.Registrar
		for name, value := range map[string]string{
			"client_id": "weft", "auth_url": server.URL, "device_url": server.URL, "token_url": tokenURL,
		} {
			sdktest.WithSetting("providers.acme.oauth."+name, strconv.Quote(value))(&r)
		}
		s := newServer(&r, Chat, Preset{ID: "acme"}, nil)
		t.Cleanup(s.Client.Close)
		methods := s.buildAuth().Methods
		actual, err := methods[0].Login(t.Context(), &oauthtest.User{Redirects: func(page url.Values) []string {
			return []string{page.Get("redirect_uri") + "?code=c&state=" + page.Get("state")}
		}}, sdk.Credential{})
		if !strings.Contains(fmt.Sprint(extractKey(actual).Secret, err), expected) || len(methods) != 3 ||
			methods[1].ID != "device" {
			t.Errorf("token_url %q: got %v, %v from %v", tokenURL, actual, err, methods)
		}
	}
}

func TestIsSecureURLRequiresHTTPSOrLoopback(t *testing.T) {
	for address, expected := range map[string]bool{
		"https://id.example/t": true, "http://[::1]:9/t": true, "http://localhost/t": true,
		"http://id.example/t": false, "http://127.0.0.1.example/t": false, "ftp://localhost": false,
	} {
		if isSecureURL(address) != expected {
			t.Errorf("confidential(%q) is not %v", address, expected)
		}
	}
}
