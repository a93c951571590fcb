package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// fallbackDelay is the delay before the next IP address of a host is dialed concurrently.
	fallbackDelay = 300 * time.Millisecond
	// proxiedLookupTimeout is short because behind a proxy there may be no DNS at all.
	proxiedLookupTimeout = 3 * time.Second
)

// A network provides DNS lookup and dialing, which are WebFetch's only network operations.
type network struct {
	lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// An addressGuard prevents a request to host from reaching loopback, private or reserved addresses.
type addressGuard struct {
	network
	host     string
	isExempt bool // an allow rule names host, which disables the check
}

// resolveHost returns the IP addresses of g.host. Unless g.isExempt is set, it fails if any is not public.
func (g addressGuard) resolveHost(ctx context.Context) ([]netip.Addr, error) {
	ip, err := netip.ParseAddr(g.host)
	addresses := []netip.Addr{ip}
	if err != nil {
		addresses, err = g.lookup(ctx, g.host)
		if err != nil {
			return nil, err
		}
	}
	if !g.isExempt && slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !isPublic(ip) }) {
		return nil, g.newNotPublicError()
	}
	return addresses, nil
}

var errNotPublic = errors.New("not on the public internet")

func (g addressGuard) newNotPublicError() error {
	return newHintedError(
		"Only the user can allow it, with the rule WebFetch(domain:"+g.host+").",
		"%s is %w",
		g.host,
		errNotPublic,
	)
}

// dialHost dials exactly the IP addresses that resolveHost checked, which defeats DNS rebinding. The attempts
// overlap, because a network may silently drop IPv6 packets.
func (g addressGuard) dialHost(ctx context.Context, _, address string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := g.resolveHost(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conns, errs := make([]net.Conn, len(addresses)), make([]error, len(addresses))
	var attempts sync.WaitGroup
	for i := 0; i < len(addresses) && ctx.Err() == nil; i++ {
		done := make(chan struct{})
		attempts.Go(func() {
			defer close(done)
			conns[i], errs[i] = g.dial(ctx, "tcp", net.JoinHostPort(addresses[i].Unmap().String(), port))
			if errs[i] == nil {
				cancel()
			}
		})
		select {
		case <-done:
		case <-time.After(fallbackDelay):
		}
	}
	attempts.Wait()
	conns = slices.DeleteFunc(conns, func(c net.Conn) bool { return c == nil })
	if len(conns) == 0 {
		return nil, cmp.Or(cmp.Or(errs...), ctx.Err(), fmt.Errorf("host %s has no IP address", g.host))
	}
	for _, extra := range conns[1:] {
		extra.Close()
	}
	return conns[0], nil
}

// checkProxiedHost checks g.host when a proxy makes the connection. A name that cannot be resolved locally is
// accepted, unless isLocalName reports true for it.
func (g addressGuard) checkProxiedHost(ctx context.Context) error {
	if g.isExempt {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, proxiedLookupTimeout)
	defer cancel()
	if _, err := g.resolveHost(ctx); errors.Is(err, errNotPublic) || err != nil && isLocalName(g.host) {
		return g.newNotPublicError()
	}
	return nil
}

func isLocalName(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 ||
		slices.Contains(
			[]string{"localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "arpa", "svc"},
			host[dot+1:],
		)
}

// reservedPrefixes returns the ranges of IANA's special-purpose registries that package netip does not classify.
var reservedPrefixes = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "240.0.0.0/4", // this network; unassigned
		"100.64.0.0/10",             // carrier-grade NAT
		"168.63.129.16/32",          // Azure's host services
		"192.0.0.0/24", "2001::/23", // protocol assignments, with Teredo
		"192.88.99.0/24", "2002::/16", // 6to4
		"198.18.0.0/15",                                                                   // benchmarks
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	// On a network with only IPv6, every IPv4 site has a NAT64 address.
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if ip.Is6() && !netip.MustParsePrefix("2000::/3").Contains(ip) {
		return false
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(reservedPrefixes(), func(r netip.Prefix) bool { return r.Contains(ip) })
}
