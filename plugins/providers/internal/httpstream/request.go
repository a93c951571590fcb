package httpstream

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/redact"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

const maxDetailRunes = 400

// A Request is a JSON POST request whose response is a stream of server-sent events.
type Request struct {
	URL    string
	Header http.Header
	Secret string // the credential in Header, which is redacted from errors
	// SensitiveValues are other values to redact from errors, such as user-configured headers.
	SensitiveValues []string
	Body            Body
}

// A Body is JSON in chunks, so that cached messages are sent without copying.
type Body [][]byte

func (b Body) newReader() (io.ReadCloser, error) {
	unread := net.Buffers(slices.Clone(b))
	return io.NopCloser(&unread), nil
}

func (r Request) newHTTPRequest(ctx context.Context) (*http.Request, error) {
	httpReq, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, nil)
	if err != nil {
		return nil, err
	}
	httpReq.Header.Set("Content-Type", "application/json")
	httpReq.Header.Set("Accept", "text/event-stream")
	httpReq.Header.Set("User-Agent", "weft/"+sdk.Version)
	maps.Copy(httpReq.Header, r.Header)
	if user := httpReq.URL.User; user != nil && httpReq.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		httpReq.SetBasicAuth(user.Username(), password)
	}
	for _, chunk := range r.Body {
		httpReq.ContentLength += int64(len(chunk))
	}
	httpReq.GetBody = r.Body.newReader // lets net/http resend the body if an idle connection has closed
	httpReq.Body, err = httpReq.GetBody()
	return httpReq, err
}

// sanitizeErrorText returns text as one line, without control characters or the secrets of r.
func (r Request) sanitizeErrorText(text string) string {
	secrets := []string{r.Secret}
	for _, value := range r.SensitiveValues {
		secrets = append(secrets, strings.Fields(value)...) // a server may echo a token without its scheme
	}
	return textutil.OneLine(view.StripControls(redact.Text(text, secrets...)), maxDetailRunes)
}
