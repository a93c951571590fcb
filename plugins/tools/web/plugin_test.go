package web

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

const publicIP = "93.184.216.34"

// A fixture is the plugin with a fake network, in which every dial reaches the test server.
type fixture struct {
	*sdktest.LoadedPlugin
	t      *testing.T
	plugin *Plugin

	mu     sync.Mutex
	dialed []string
}

func newFixture(t *testing.T, handler http.HandlerFunc, options ...sdktest.Option) *fixture {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w := &fixture{t: t, plugin: New()}
	w.resolveTo(publicIP)
	w.plugin.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dialed = append(w.dialed, address)
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	w.LoadedPlugin = sdktest.Load(t, w.plugin, options...)
	if rules, ok := w.plugin.lookupPermissions().(hostRules); ok {
		w.Session.Policy = rules.evaluatePolicy
	}
	return w
}

// resolveTo makes every host resolve to addresses. With no addresses, every lookup fails.
func (w *fixture) resolveTo(addresses ...string) {
	w.plugin.network.lookup = func(context.Context, string) (ips []netip.Addr, err error) {
		for _, address := range addresses {
			ips = append(ips, netip.MustParseAddr(address))
		}
		if ips == nil {
			err = errors.New("no such host")
		}
		return ips, err
	}
}

func (w *fixture) fetchFrom(address string, offset int) sdk.ToolResult {
	in, _ := json.Marshal(input{URL: address, Prompt: "summarize", Offset: offset})
	return w.Call(toolName, string(in))
}

func (w *fixture) assertFetch(address string, isError bool, part string) {
	w.t.Helper()
	if r := w.fetchFrom(address, 0); r.IsError != isError || !strings.Contains(r.Text, part) {
		w.t.Errorf("%.100s: IsError = %v with %.400q, expected %q", address, r.IsError, r.Text, part)
	}
}

func (w *fixture) assertSuccess(address, part string) {
	w.t.Helper()
	w.assertFetch(address, false, part)
}

func (w *fixture) assertFailure(address, part string) {
	w.t.Helper()
	w.assertFetch(address, true, part)
}

func (w *fixture) assertDialed(expected ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.dialed, expected) {
		w.t.Errorf("dialed %q, expected %q", w.dialed, expected)
	}
}

func newStaticHandler(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write([]byte(body))
	}
}

// hostRules is a fake policy with one permission for each host.
type hostRules struct {
	services.Permissions
	hosts map[string]sdk.Permission
}

func withRules(hosts map[string]sdk.Permission) sdktest.Option {
	return sdktest.WithService(string(services.PermissionsKey), hostRules{hosts: hosts})
}

func (r hostRules) NamesHost(_ sdk.Session, host string) bool {
	return r.hosts[host] == sdk.PermissionAllow
}

func (r hostRules) evaluatePolicy(req sdk.AuthorizeRequest) sdk.PolicyDecision {
	address, _ := url.Parse(req.Subjects.URLs[0])
	if address.Hostname() == "wild.example" {
		return sdk.PolicyDecision{Permission: sdk.PermissionAllow} // as a wildcard would
	}
	return sdk.PolicyDecision{Permission: r.hosts[address.Hostname()]}
}

func TestInspectNormalizesURL(t *testing.T) {
	for rawURL, address := range map[string]string{
		"HTTP://Docs.Example./A?q=a b#top": "http://docs.example/A?q=a%20b",
		"docs.example:8443/?u=http://x":    "https://docs.example:8443/?u=http://x",
		"https://bücher。example":           "https://xn--bcher-kva.example",
		"https://r3---a_b.example":         "https://r3---a_b.example",
		"http://[2606:4700:0::1]/":         "http://[2606:4700::1]/",
	} {
		expected := sdk.Inspection{
			Kind:  sdk.ToolKindFetch,
			Title: address, Subjects: sdk.Subjects{URLs: []string{address}},
			Traits: sdk.Traits{Trusted: true, ReadOnly: true, Concurrent: true, Interruptible: true},
		}
		if actual, err := inspectInput(input{URL: " " + rawURL + "\n"}); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: actual %+v, %v", rawURL, actual, err)
		}
	}
}

func TestFetchRejectsInvalidURLs(t *testing.T) {
	w := newFixture(t, newStaticHandler("text/plain", "reached"))
	for address, expectedError := range map[string]string{
		"file:///notes": "use Read", "ftp://a.example": "ftp:", "http://": "not a host", "http://a b/": "not valid",
		"http://good.example@evil.example": "user name", "http://a..example": "empty", "http://a*.example": "characters",
		"http://2130706433": "four decimal", "http://0x7f.1": "four decimal", "http://0177.0.0.1": "four decimal",
		"http://[fe80::1%25eth0]": "not a host", "http://a.example/" + strings.Repeat("x", 9000): "longer",
	} {
		w.assertFailure(address, expectedError)
	}
	w.assertDialed()
}

func FuzzNormalizedURLKeepsHost(f *testing.F) {
	for _, seed := range []string{"A.example./x y?z#f", "http://[::ffff:1.2.3.4]:80", "//ｅxample。com"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := parseURL(text); err == nil {
			if reparsed, err := url.Parse(first.String()); err != nil || reparsed.Host != first.Host {
				t.Errorf("%q has the host %q, and the rules get %v, %v", text, first.Host, reparsed, err)
			}
		}
	})
}

func TestRedirectToOtherHostRequiresPermission(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		switch to := r.URL.Query().Get("to"); {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case to != "":
			http.Redirect(w, r, to, http.StatusMovedPermanently)
		default:
			_, _ = w.Write([]byte("arrived at " + r.Host))
		}
	}
	const via = "http://a.example/?to="
	w := newFixture(
		t,
		handler,
		withRules(map[string]sdk.Permission{"ok.example": sdk.PermissionAllow, "no.example": sdk.PermissionDeny}),
	)
	w.assertSuccess(via+"http://new.example/x", "call WebFetch with http://new.example/x")
	w.assertFailure(via+"http://NO.example./", "refused")
	w.assertFailure(via+"file:///notes", "cannot be fetched")
	w.assertDialed(slices.Repeat([]string{publicIP + ":80"}, 3)...)
	w.assertSuccess(via+"/next", "[Redirected to http://a.example/next]\n\narrived at a.example")
	w.assertSuccess(via+"//ok.example", "arrived at ok.example")
	w.assertSuccess(via+"http://ok.example/?to=http://new.example", "call WebFetch with http://new.example")
	w.assertFailure("http://a.example/loop", "after 10 redirects")

	newFixture(t, handler).assertSuccess(via+"http://ok.example", "call WebFetch with")
}

func TestFetchTimesOut(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	w.plugin.timeout = 20 * time.Millisecond
	w.assertFailure("http://a.example", "within 20ms")
}

func TestFetchStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := newFixture(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	tool, call := w.Prepare(toolName, `{"url": "http://a.example"}`)
	if _, err := tool.Call(ctx, call); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestRepeatedConnectionResetReturnsIdenticalText(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	})
	first := w.fetchFrom("http://a.example", 0).Text
	w.assertFailure("http://a.example", "connection reset")
	w.assertFailure("http://a.example", first)
}
