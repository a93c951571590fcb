// Package oauthtest simulates the user and the browser in OAuth tests.
package oauthtest

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A User implements sdk.Prompter with scripted responses.
type User struct {
	// Redirects receives the query of the authorization URL, and returns the URLs to which the browser is
	// redirected, in order.
	Redirects func(authURL url.Values) []string
	// PastesURL makes the user paste the redirect URLs instead of requesting them.
	PastesURL bool

	Shown        []string
	redirectURLs []string
}

// Show records text, and calls Answer for each line that is a URL.
func (p *User) Show(text string) {
	p.Shown = append(p.Shown, text)
	for line := range strings.SplitSeq(text, "\n") {
		if authURL, err := url.Parse(line); err == nil && authURL.Host != "" {
			p.redirectURLs = p.Redirects(authURL.Query())
		}
	}
}

// Ask returns the next redirect URL if Pastes is set. Otherwise it requests every redirect URL and returns
// io.EOF.
func (p *User) Ask(context.Context, string) (string, error) {
	for len(p.redirectURLs) > 0 {
		address := p.redirectURLs[0]
		p.redirectURLs = p.redirectURLs[1:]
		if p.PastesURL {
			return address, nil
		}
		resp, err := http.Get(address)
		if err != nil {
			return "", err
		}
		resp.Body.Close()
	}
	return "", io.EOF
}
