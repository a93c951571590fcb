package gemini

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

// Limits on the number of requests that a server can cause.
const (
	maxPages         = 20
	maxContinuations = 8
)

// geminiAPI implements [provider.APIFormat] for the Gemini API.
type geminiAPI struct{}

// Stream implements [provider.APIFormat].
func (geminiAPI) Stream(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	reply, err := generateContent(ctx, t, req, out)
	if isSignatureRejection(err) {
		// Without this, every later request of the session would also be rejected.
		t.Cache.DropReasoning(req)
		return generateContent(ctx, t, req, out)
	}
	return reply, err
}

// generateContent streams a reply, and repeats the request while the server returns a continuation token,
// up to maxContinuations times.
func generateContent(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (reply sdk.Reply, _ error) {
	e, d := newEncoder(t, req.Model), &decoder{out: out}
	for range 1 + maxContinuations {
		body, err := e.encodeRequest(t.Cache, req, e.buildOptions(t.BaseURL, req.Effort, d.continuation))
		if err != nil {
			return sdk.Reply{}, err
		}
		previous := d
		httpReq := newRequest(t, buildMethodPath(req.Model, "streamGenerateContent?alt=sse"), body)
		reply, err = t.Client.Stream(ctx, httpReq, out, func() httpstream.Decoder {
			if d != previous {
				previous.replayDeltas() // a retry discards the deltas that out has received
			}
			d = previous.cloneForContinuation()
			return d
		})
		if err != nil || d.finishReason != "CONTINUATION" || d.continuation == "" {
			return reply, err
		}
	}
	return reply, nil
}

func isSignatureRejection(err error) bool {
	return strings.Contains(strings.ToLower(httpstream.RejectionDetail(err)), "signature")
}

// CountTokens implements [provider.TokenCounter].
func (geminiAPI) CountTokens(ctx context.Context, t provider.Target, req sdk.Request) (int, error) {
	body, err := newEncoder(t, req.Model).encodeRequest(t.Cache, req,
		requestOptions{Model: "models/" + trimModelPrefix(req.Model)})
	if err != nil {
		return 0, err
	}
	// Without this wrapper, the count excludes the system instruction and the tools.
	body = append(append(httpstream.Body{[]byte(`{"generateContentRequest":`)}, body...), []byte("}"))
	return t.Client.FetchTokenCount(ctx, newRequest(t, buildMethodPath(req.Model, "countTokens"), body), "totalTokens")
}

// ListModels implements [provider.APIFormat]. It omits models that do not support generateContent.
func (geminiAPI) ListModels(ctx context.Context, t provider.Target) (models []sdk.ListedModel, _ error) {
	query := url.Values{"pageSize": {"1000"}}
	for range maxPages {
		page, err := t.Client.Fetch(ctx, newRequest(t, "/models?"+query.Encode(), nil))
		if err != nil {
			return nil, err
		}
		for _, m := range page.Get("models").Array() {
			methods := m.Get("supportedGenerationMethods")
			if methods.Exists() && !strings.Contains(methods.Raw, `"generateContent"`) {
				continue
			}
			model := sdk.Model{
				ContextWindow: int(m.Get("inputTokenLimit").Int()), MaxOutput: int(m.Get("outputTokenLimit").Int()),
			}
			models = append(models, sdk.ListedModel{
				ID: trimModelPrefix(m.Get("name").Str), Name: m.Get("displayName").Str, Model: model,
			})
		}
		next := page.Get("nextPageToken").Str
		if next == "" || next == query.Get("pageToken") {
			break
		}
		query.Set("pageToken", next)
	}
	return models, nil
}

func buildMethodPath(id, method string) string {
	return "/models/" + url.PathEscape(trimModelPrefix(id)) + ":" + method
}

// newRequest returns a request for path with the API version prefix and the authentication header.
func newRequest(t provider.Target, path string, body httpstream.Body) httpstream.Request {
	if base, err := url.Parse(t.BaseURL); err == nil && !strings.Contains(base.Path, "/v1") {
		path = "/v1beta" + path // v1 lacks the aliases and some previews
	}
	header := t.BearerHeader()
	if t.Key.IsAPIKey() {
		header = http.Header{"X-Goog-Api-Key": {t.Key.Secret}}
	}
	return t.NewRequest(path, header, body)
}
