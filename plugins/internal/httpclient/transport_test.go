package httpclient

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"weft/kernel/sdk"
)

func TestTransportSelectsProxyFromEnv(t *testing.T) {
	transport := NewTransport(sdk.Env{
		"HTTP_PROXY=http://upper.example", "http_proxy=http://unused.example",
		"https_proxy=http://lower.example", "no_proxy=direct.example",
	})
	for target, expected := range map[string]string{
		"http://a.example": "upper.example", "https://a.example": "lower.example",
		"http://direct.example": "", "http://localhost": "", "http://127.0.0.1": "",
	} {
		proxy, err := transport.Proxy(httptest.NewRequest(http.MethodGet, target, nil))
		actual := ""
		if proxy != nil {
			actual = proxy.Host
		}
		if err != nil || actual != expected {
			t.Errorf("proxy for %s = %q, %v; expected %q", target, actual, err, expected)
		}
	}
}

func TestTransportDoesNotRequestCompression(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "encodings:"+r.Header.Get("Accept-Encoding"))
	}))
	defer server.Close()
	response, err := (&http.Client{Transport: NewTransport(nil)}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || string(body) != "encodings:" {
		t.Errorf("body = %q, %v; expected no encodings", body, err)
	}
}

func TestStripLocalAddressKeepsRemoteAddressAndCause(t *testing.T) {
	err := StripLocalAddress(&net.OpError{
		Op: "read", Net: "tcp", Err: syscall.ECONNRESET,
		Source: &net.TCPAddr{IP: net.IPv6loopback, Port: 54321}, Addr: &net.TCPAddr{IP: net.IPv6loopback, Port: 80},
	})
	if err.Error() != "read tcp [::1]:80: connection reset by peer" || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("error = %v", err)
	}
}
