package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

const notPublic = "not on the public internet"

func TestGuardDialsOnlyPublicAddresses(t *testing.T) {
	w := newFixture(t, newStaticHandler("text/plain", "reached"))
	for ip := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1
		192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 fe80::1 fec0::1
		fd00::1 ff02::1 64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1`) {
		w.resolveTo(publicIP, ip)
		w.assertFailure("http://a.example", "WebFetch(domain:a.example)")
		w.assertFailure("http://"+net.JoinHostPort(ip, "8080"), notPublic)
	}
	w.assertDialed()
	for _, ip := range []string{"::ffff:" + publicIP, "2606:4700::1", "64:ff9b::" + publicIP} {
		w.resolveTo(ip)
		w.assertSuccess("http://a.example", "reached")
	}
	w.assertDialed(publicIP+":80", "[2606:4700::1]:80", "[64:ff9b::5db8:d822]:80")
}

func TestGuardRechecksHostAfterDNSRebinding(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) })
	answers := []string{publicIP, "10.0.0.1"}
	w.plugin.network.lookup = func(context.Context, string) ([]netip.Addr, error) {
		ip := netip.MustParseAddr(answers[0])
		answers = answers[1:]
		return []netip.Addr{ip}, nil
	}
	w.assertFailure("http://a.example", notPublic)
	w.assertDialed(publicIP + ":80")
}

func TestAllowRuleExemptsOnlyItsHost(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://wild.example", http.StatusFound)
		}
		_, _ = w.Write([]byte("reached"))
	}, withRules(map[string]sdk.Permission{"wiki.example": sdk.PermissionAllow}))
	w.resolveTo("10.0.0.1")
	w.assertSuccess("http://Wiki.example:3000", "reached")
	w.assertFailure("http://wiki.example/away", "wild.example is "+notPublic)
	w.assertDialed("10.0.0.1:3000", "10.0.0.1:80")
}

func TestDialSkipsUnreachableAddresses(t *testing.T) {
	w := newFixture(t, newStaticHandler("text/plain", "reached"))
	w.resolveTo("2606:4700::1", "2606:4700::2", publicIP)
	dial := w.plugin.network.dial
	w.plugin.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch address {
		case "[2606:4700::1]:80":
			<-ctx.Done()
			return nil, ctx.Err()
		case "[2606:4700::2]:80":
			return nil, errors.New("refused")
		}
		return dial(ctx, network, address)
	}
	w.assertSuccess("http://a.example", "reached")
}

func TestGuardAppliesToProxiedRequests(t *testing.T) {
	w := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = w.Write([]byte("asked for " + r.RequestURI))
	}, sdktest.WithEnv("http_proxy=http://10.0.0.9:3128", "HTTPS_PROXY=http://me:secret@10.0.0.9:3128", "NO_PROXY=direct.example"))
	w.resolveTo("10.0.0.1")
	for _, address := range []string{"http://a.example", "https://a.example", "http://10.0.0.9:3128", "http://localhost", "http://direct.example"} {
		w.assertFailure(address, notPublic)
	}
	w.resolveTo()
	w.assertFailure("http://wiki", notPublic)
	w.assertFailure("http://wiki.internal", notPublic)
	w.assertDialed()

	w.assertSuccess("http://a.example/x", "asked for http://a.example/x")
	w.resolveTo(publicIP)
	w.assertFailure("https://a.example", "a.example through the proxy 10.0.0.9:3128: Forbidden")
	w.assertSuccess("http://direct.example/x", "asked for /x")
	w.assertDialed("10.0.0.9:3128", "10.0.0.9:3128", publicIP+":80")
}
