package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"weft/kernel/sdk"
)

// loginTimeout is the time that the user has to complete a sign-in.
const loginTimeout = 15 * time.Minute

const ephemeralLoopbackAddr = "127.0.0.1:0"

// FindFreeCallbackAddr returns a [Client.Callback] whose port is currently unused, for a client that must register
// its redirect URL before the sign-in.
func FindFreeCallbackAddr() (string, error) {
	listener, err := net.Listen("tcp", ephemeralLoopbackAddr)
	if err != nil {
		return "", fmt.Errorf("listen for the OAuth callback: %w", err)
	}
	return listener.Addr().String(), listener.Close()
}

// A Redirect is a browser authorization request whose response is redirected to a loopback address.
type Redirect struct {
	// Host is a loopback host and port. If it is empty, an ephemeral port is used.
	Host string
	// Path must be unguessable if there is no State.
	Path, State string
	// BuildAuthURL returns the authorization URL for redirectURL.
	BuildAuthURL func(redirectURL string) string
}

// WaitForCallback opens the browser and returns the query of the redirect, which contains the authorization code. The
// user can also paste the redirect URL, because a browser cannot reach the port over SSH.
func (r Redirect) WaitForCallback(ctx context.Context, ws sdk.Workspace, ui sdk.Prompter) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errLoginTimeout)
	defer cancel()
	listener, err := net.Listen("tcp", cmp.Or(r.Host, ephemeralLoopbackAddr))
	if err != nil {
		return nil, fmt.Errorf("listen for the OAuth callback: %w", err)
	}
	callbackQueries := make(chan url.Values, 1)
	defer r.serveCallback(listener, func(query url.Values) {
		select {
		case callbackQueries <- query:
			cancel()
		default:
		}
	})()

	authURL := r.BuildAuthURL("http://" + cmp.Or(r.Host, listener.Addr().String()) + r.Path)
	ui.Show("Open this address to sign in:\n" + authURL +
		"\nIf the browser ends at a page that does not load, paste that page's address here.")
	openBrowser(ctx, ws, authURL)
	query, err := r.readPastedURL(ctx, ui)
	select {
	case query = <-callbackQueries:
	default:
		if err != nil {
			return nil, err
		}
	}
	if query.Has("error") {
		return nil, errors.New("the sign-in failed: " + describeErrorCode(query.Get("error")))
	}
	return query, nil
}

func (r Redirect) serveCallback(listener net.Listener, onCallback func(url.Values)) (stop func()) {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			// Any web page can send requests to this port, so an unrelated request must not end the wait.
			if !r.matchesCallback(req.URL) {
				http.Error(w, "This is not the sign-in that weft is waiting for.", http.StatusBadRequest)
				return
			}
			const page = "You can close this page and go back to weft.\n"
			w.Header().Set("Content-Length", fmt.Sprint(len(page)))
			_, _ = io.WriteString(w, page)
			_ = http.NewResponseController(w).Flush() // before the server is closed
			onCallback(req.URL.Query())
		}),
	}
	var serving conc.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return func() {
		_ = server.Close()
		serving.Wait()
	}
}

func (r Redirect) readPastedURL(ctx context.Context, ui sdk.Prompter) (url.Values, error) {
	for {
		line, err := ui.Ask(ctx, "Address")
		if errors.Is(err, io.EOF) { // the input is closed, but the callback may still arrive
			<-ctx.Done()
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, err
		}
		if redirectURL, err := url.Parse(strings.TrimSpace(line)); err == nil && r.matchesCallback(redirectURL) {
			return redirectURL.Query(), nil
		}
		ui.Show("The pasted text is not the redirect URL of this sign-in. Copy the complete URL from the browser.")
	}
}

func (r Redirect) matchesCallback(redirectURL *url.URL) bool {
	isEqual := func(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
	query := redirectURL.Query()
	return isEqual(redirectURL.Path, r.Path) && (r.State == "" || isEqual(query.Get("state"), r.State)) &&
		(query.Get("code") != "" || query.Has("error"))
}
