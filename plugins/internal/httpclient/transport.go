// Package httpclient configures outgoing HTTP connections.
package httpclient

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"weft/kernel/sdk"
)

const connectTimeout = 10 * time.Second

// NewTransport returns a transport that uses the proxy variables of env, except for loopback addresses.
func NewTransport(env sdk.Env) *http.Transport {
	variables := httpproxy.Config{
		HTTPProxy:  cmp.Or(env.Get("HTTP_PROXY"), env.Get("http_proxy")),
		HTTPSProxy: cmp.Or(env.Get("HTTPS_PROXY"), env.Get("https_proxy")),
		NoProxy:    cmp.Or(env.Get("NO_PROXY"), env.Get("no_proxy")),
	}
	proxyFor := variables.ProxyFunc()
	return &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     5 * time.Minute,
		DisableCompression:  true, // a compressing proxy would buffer streamed events
		ForceAttemptHTTP2:   true,
		// HTTP/2 reuses a connection whose request stalled. Without pings, every retry after a network change
		// would use the same broken connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
}
