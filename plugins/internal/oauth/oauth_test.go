package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"weft/kernel/sdk"
	"weft/plugins/internal/oauth/oauthtest"
)

const tokenResponse = `{"access_token":"secret-a1","refresh_token":"secret-r1","expires_in":3600}`

type formHandler func(path string, form url.Values) (status int, body string)

func (a formHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	status, body := a(r.URL.Path, r.PostForm)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// RoundTrip serves r in memory, because a socket would block the synctest clock.
func (a formHandler) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	a.ServeHTTP(w, r)
	return w.Result(), nil
}

func newTestClient(baseURL string, client *http.Client) Client {
	return Client{
		Provider: "acme", ID: "weft", AuthURL: baseURL + "/auth", TokenURL: baseURL + "/token",
		DeviceURL: baseURL + "/device", RevokeURL: baseURL + "/revoke", HTTP: client,
	}
}

func startServer(t *testing.T, a formHandler) Client {
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	return newTestClient(server.URL, server.Client())
}

func TestBrowserIgnoresCallbackWithWrongState(t *testing.T) {
	for _, pastes := range []bool{false, true} {
		authQueries := make(chan url.Values, 1)
		c := startServer(t, func(_ string, form url.Values) (int, string) {
			authQuery := <-authQueries
			if form.Get("code") != "good" || form.Get("redirect_uri") != authQuery.Get("redirect_uri") ||
				oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) != authQuery.Get("code_challenge") {
				return 400, `{"error":"invalid_grant"}`
			}
			return 200, tokenResponse
		})
		actual, err := c.LoginWithBrowser(t.Context(), &oauthtest.User{PastesURL: pastes, Redirects: func(authQuery url.Values) []string {
			authQueries <- authQuery
			return []string{
				authQuery.Get("redirect_uri") + "?code=bad&state=wrong",
				authQuery.Get("redirect_uri") + "?code=good&state=" + authQuery.Get("state"),
			}
		}}, sdk.Credential{})
		if err != nil || actual.Values[AccessTokenField] != "secret-a1" || actual.Expires.IsZero() {
			t.Errorf("pastes %v: got %v, %v", pastes, actual, err)
		}
	}
}

func TestBrowserReportsDenialAndCancellation(t *testing.T) {
	c := startServer(t, func(string, url.Values) (int, string) { return 200, tokenResponse })
	_, err := c.LoginWithBrowser(t.Context(), &oauthtest.User{Redirects: func(authQuery url.Values) []string {
		return []string{authQuery.Get("redirect_uri") + "?error=access_denied&state=" + authQuery.Get("state")}
	}}, sdk.Credential{})
	if err == nil || !strings.Contains(err.Error(), "denied") {
		t.Errorf("denied: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = c.LoginWithBrowser(ctx, &oauthtest.User{Redirects: func(url.Values) []string { cancel(); return nil }}, sdk.Credential{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("canceled: %v", err)
	}
}

func TestDevicePollsUntilResultOrExpiry(t *testing.T) {
	for name, test := range map[string]struct {
		errors   []string
		polls    []int
		expected string
	}{
		"slow down": {[]string{"authorization_pending", "slow_down", "authorization_pending"}, []int{5, 10, 20, 30}, "<nil>"},
		"expiry":    {slices.Repeat([]string{"authorization_pending"}, 9), []int{5, 10, 15, 20, 25, 30}, "timed out"},
		"denied":    {[]string{"access_denied"}, []int{5}, "denied"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var polls []int
			start, user := time.Now(), &oauthtest.User{}
			c := newTestClient("http://127.0.0.1", &http.Client{Transport: formHandler(func(path string, _ url.Values) (int, string) {
				if path == "/device" {
					return 200, `{"device_code":"secret-d","user_code":"ABCD","verification_uri":"http://127.0.0.1/go","expires_in":32}`
				}
				polls = append(polls, int(time.Since(start).Seconds()))
				if len(polls) > len(test.errors) {
					return 200, tokenResponse
				}
				return 400, `{"error":"` + test.errors[len(polls)-1] + `"}`
			})})
			_, err := c.LoginWithDeviceCode(t.Context(), user, sdk.Credential{})
			if !strings.Contains(fmt.Sprint(err), test.expected) || !slices.Equal(polls, test.polls) ||
				!strings.Contains(user.Shown[0], "ABCD") {
				t.Errorf("%s: %v after polls at %v, showing %q", name, err, polls, user.Shown)
			}
		})
	}
}

func TestDeviceObtainsTokenOverHTTP(t *testing.T) {
	c := startServer(t, func(path string, form url.Values) (int, string) {
		switch {
		case path == "/device":
			return 200, `{"device_code":"secret-d","user_code":"ABCD","verification_uri":"http://127.0.0.1/go","interval":1,"expires_in":60}`
		case form.Get("device_code") == "secret-d":
			return 200, tokenResponse
		}
		return 400, `{"error":"invalid_grant"}`
	})
	if actual, err := c.LoginWithDeviceCode(t.Context(), &oauthtest.User{}, sdk.Credential{}); err != nil ||
		actual.Values[AccessTokenField] != "secret-a1" {
		t.Errorf("got %v, %v", actual, err)
	}
}

func TestRefreshRotatesTokensAndClassifiesErrors(t *testing.T) {
	c := startServer(t, func(_ string, form url.Values) (int, string) {
		switch token := form.Get("refresh_token"); {
		case form.Get("resource") != "urn:api":
			return 500, ""
		case token == "secret-rotates":
			return 200, tokenResponse
		case token == "secret-stays":
			return 200, `{"access_token":"secret-a2"}`
		case token == "secret-outage":
			return 503, "<html>" + token
		default:
			return 400, `{"error":"invalid_grant","error_description":"` + token + `"}`
		}
	})
	c.Resource = "urn:api"
	refresh := func(token string) (sdk.Credential, error) {
		return c.Refresh(t.Context(), c.NewCredential(&oauth2.Token{RefreshToken: token, Expiry: time.Now().Add(-time.Hour)}))
	}
	for token, expected := range map[string]string{"secret-rotates": "secret-r1", "secret-stays": "secret-stays"} {
		if actual, err := refresh(token); err != nil || actual.Values[RefreshTokenField] != expected {
			t.Errorf("%s became %v, %v", token, actual, err)
		}
	}
	for token, needsSignIn := range map[string]bool{"secret-revoked": true, "": true, "secret-outage": false} {
		_, err := refresh(token)
		if err == nil || strings.Contains(err.Error(), "secret") ||
			strings.Contains(sdk.ToError(err).Hint, "sign in again") != needsSignIn {
			t.Errorf("%q: %v", token, err)
		}
	}
	credential := c.NewCredential(&oauth2.Token{RefreshToken: "secret-rotates"})
	c.TokenURL += "/moved"
	if _, err := c.Refresh(t.Context(), credential); err == nil {
		t.Error("a token went to another token_url")
	}
}

func TestAddMethodRevokesOnlyMatchingCredentials(t *testing.T) {
	sent := make(chan string, 3)
	c := startServer(t, func(path string, form url.Values) (int, string) {
		sent <- path + " " + form.Get("token")
		return 200, ""
	})
	var auth sdk.Auth
	c.AddMethod(&auth, sdk.AuthMethod{ID: "browser"})
	c.AddMethod(&auth, sdk.AuthMethod{ID: "device"})
	key := sdk.Credential{Method: "api-key", Values: map[string]string{"api_key": "k"}}
	if actual, err := auth.Refresh(t.Context(), key); err != nil || actual.Values["api_key"] != "k" ||
		auth.Revoke(t.Context(), key) != nil || len(sent) > 0 {
		t.Errorf("a key became %v, %v", actual, err)
	}
	credential := c.NewCredential(&oauth2.Token{AccessToken: "a", RefreshToken: "r"})
	credential.Method = "browser"
	if err := auth.Revoke(t.Context(), credential); err != nil || len(sent) != 1 || <-sent != "/revoke r" {
		t.Errorf("the refresh token was not revoked: %v", err)
	}
}
