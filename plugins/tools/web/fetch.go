package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"weft/kernel/sdk"
	"weft/plugins/internal/httpclient"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
	// maxBodyBytes limits the decompressed size.
	maxBodyBytes = 5 << 20
	acceptHeader = "text/markdown, text/html;q=0.9, */*;q=0.8"
)

// A response is an HTTP response with its body in memory.
type response struct {
	url       *url.URL
	status    int
	header    http.Header
	body      []byte
	truncated bool // the body exceeded maxBodyBytes
}

// fetchWithRedirects fetches target and follows redirects. A redirect to another host is followed only if the
// policies allow it without a prompt.
func (p *Plugin) fetchWithRedirects(
	ctx context.Context,
	session sdk.Session,
	target *url.URL,
	offset int,
) (sdk.ToolResult, error) {
	for hop := range maxRedirects + 1 {
		r, err := p.fetchOnce(ctx, session, target)
		if err != nil {
			return sdk.ToolResult{}, err
		}
		if !r.isRedirect() {
			return r.toResult(ctx, offset, hop > 0)
		}
		next, err := target.Parse(r.header.Get("Location"))
		if err == nil {
			next, err = parseURL(next.String())
		}
		if err != nil {
			return sdk.ToolResult{}, newHintedError(
				"Try another source.",
				"%s redirects to a URL that cannot be fetched: %.300s",
				target,
				err,
			)
		}
		if next.Hostname() != target.Hostname() {
			switch decision := evaluateRedirect(ctx, session, next); decision.Permission {
			case sdk.PermissionAllow:
			case sdk.PermissionDeny:
				return sdk.ToolResult{}, fmt.Errorf(
					"%s redirects to %s, which is refused: %s",
					target,
					next,
					cmp.Or(decision.Reason, "the permission rules forbid it"),
				)
			default:
				return sdk.ToolResult{
					Text: fmt.Sprintf(
						"%s redirects to another host, which needs its own approval. To go on, call %s with %s",
						target,
						toolName,
						next,
					),
					Summary: "redirects to " + next.Hostname(),
				}, nil
			}
		}
		target = next
	}
	return sdk.ToolResult{}, newHintedError(
		"The site may need cookies. Try another source.",
		"%s still redirects after %d redirects",
		target,
		maxRedirects,
	)
}

func (r response) isRedirect() bool { return r.status/100 == 3 && r.header.Get("Location") != "" }

// evaluateRedirect evaluates the policies as if the model had called WebFetch with target.
func evaluateRedirect(ctx context.Context, session sdk.Session, target *url.URL) sdk.PolicyDecision {
	in := input{URL: target.String()}
	inspection, err := inspectInput(in)
	if err != nil {
		return sdk.PolicyDecision{}
	}
	raw, _ := json.Marshal(in) // strings and numbers always encode
	use := sdk.ToolUse{Tool: toolName, Input: raw, Inspection: inspection}
	return session.EvaluatePolicies(ctx, sdk.AuthorizeRequest{ToolUse: use})
}

func (p *Plugin) fetchOnce(ctx context.Context, session sdk.Session, target *url.URL) (response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Accept", acceptHeader)
	request.Header.Set("User-Agent", "weft/"+sdk.Version)
	transport, route, err := p.newTransport(session, request)
	if err != nil {
		return response{}, err
	}
	defer transport.CloseIdleConnections()
	httpResponse, err := transport.RoundTrip(request)
	if err != nil {
		return response{}, fmt.Errorf("cannot reach %s: %w", route, httpclient.StripLocalAddress(err))
	}
	defer httpResponse.Body.Close()
	r := response{url: target, status: httpResponse.StatusCode, header: httpResponse.Header}
	if r.isRedirect() {
		return r, nil
	}
	r.body, err = io.ReadAll(io.LimitReader(httpResponse.Body, maxBodyBytes+1))
	if err != nil {
		return r, newHintedError("Try again.", "read response from %s: %w", route, httpclient.StripLocalAddress(err))
	}
	r.body, r.truncated = r.body[:min(len(r.body), maxBodyBytes)], len(r.body) > maxBodyBytes
	return r, nil
}

// newTransport returns a transport for a single request, so that no connection outlives the rule that allowed
// it. route describes the host and proxy for error messages.
func (p *Plugin) newTransport(session sdk.Session, request *http.Request) (t *http.Transport, route string, err error) {
	g := addressGuard{network: p.network, host: request.URL.Hostname()}
	if rules := p.lookupPermissions(); rules != nil {
		g.isExempt = rules.NamesHost(session, g.host)
	}
	t = httpclient.NewTransport(p.env)
	t.DisableCompression, t.DisableKeepAlives, t.MaxResponseHeaderBytes = false, true, maxHeaderBytes
	proxy, err := t.Proxy(request)
	if err != nil || proxy == nil {
		// Use the request's context, because the transport's dial context outlives the request.
		t.DialContext = func(_ context.Context, network, target string) (net.Conn, error) {
			return g.dialHost(request.Context(), network, target)
		}
		return t, request.URL.Host, err
	}
	// The user configured the proxy, so it may have a private address.
	t.DialContext = p.network.dial
	return t, request.URL.Host + " through the proxy " + proxy.Host, g.checkProxiedHost(request.Context())
}
