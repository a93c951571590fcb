package web

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/idna"
)

const maxURLBytes = 8 << 10

// parseURL validates and normalizes a URL, so that the permission prompt, the rules and the request all use the
// same host.
func parseURL(text string) (*url.URL, error) {
	const hint = "Use a URL such as https://example.com/page."
	text = strings.TrimSpace(text)
	if len(text) > maxURLBytes {
		return nil, newHintedError(hint, "the URL is longer than %d bytes", maxURLBytes)
	}
	if start, _, _ := strings.Cut(text, "/"); !strings.HasSuffix(start, ":") {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return nil, newHintedError(hint, "the URL is not valid: %w", errors.Unwrap(err))
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, newHintedError(hint+" For a file, use Read.", "%s: URLs cannot be fetched", u.Scheme)
	case u.User != nil:
		// User info can also disguise the real host.
		return nil, newHintedError(hint, "the URL contains a user name or a password")
	}
	host, err := normalizeHost(u.Hostname())
	if err != nil {
		return nil, newHintedError(hint, "%q is not a host: %w", u.Hostname(), err)
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":")
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	u.Fragment = ""
	return u, nil
}

func normalizeHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return ip.String(), nil
	}
	// Real hosts have underscores and double hyphens, which the strict profile refuses.
	host, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	host = strings.TrimSuffix(host, ".")
	switch {
	case err != nil:
		return "", err
	case strings.Contains("."+host+".", ".."):
		return "", errors.New("host name has an empty label")
	case strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "":
		return "", errors.New("host name contains invalid characters")
	}
	// Resolvers and proxies disagree on the meaning of hosts such as 2130706433 and 0x7f.1.
	if last := host[strings.LastIndexByte(host, '.')+1:]; strings.Trim(last, "0123456789") == "" ||
		strings.HasPrefix(last, "0x") {
		if _, err := netip.ParseAddr(host); err != nil {
			return "", errors.New("an IPv4 address needs four decimal parts")
		}
	}
	return host, nil
}
