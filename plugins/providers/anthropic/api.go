package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

const (
	officialVersion = "2026-10-21"
	gatewayVersion  = "2023-06-01" // supported by every compatible server

	maxPages = 20 // bounds the pagination of the model list
)

// messagesAPI implements [provider.APIFormat] for the Messages API.
type messagesAPI struct{}

// Stream implements [provider.APIFormat].
func (messagesAPI) Stream(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	reply, err := sendRequest(ctx, t, req, out)
	if isThinkingRejection(err) {
		// Without this, every later request of the session would also be rejected.
		t.Cache.DropReasoning(req)
		return sendRequest(ctx, t, req, out)
	}
	return reply, err
}

func sendRequest(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	e := newEncoder(t, req.Model)
	body, err := e.encodeRequest(t.Cache, req, requestOptions{MaxTokens: t.Model.MaxOutput, Stream: true})
	if err != nil {
		return sdk.Reply{}, err
	}
	httpReq, err := newRequest(t, "/messages", body)
	if err != nil {
		return sdk.Reply{}, err
	}
	return t.Client.Stream(ctx, httpReq, out, func() httpstream.Decoder { return &decoder{out: out} })
}

// CountTokens implements [provider.TokenCounter].
func (messagesAPI) CountTokens(ctx context.Context, t provider.Target, req sdk.Request) (int, error) {
	body, err := newEncoder(t, req.Model).encodeRequest(t.Cache, req, requestOptions{})
	if err != nil {
		return 0, err
	}
	httpReq, err := newRequest(t, "/messages/count_tokens", body)
	if err != nil {
		return 0, err
	}
	return t.Client.FetchTokenCount(ctx, httpReq, "input_tokens")
}

// ListModels implements [provider.APIFormat].
func (messagesAPI) ListModels(ctx context.Context, t provider.Target) (models []sdk.ListedModel, _ error) {
	query := url.Values{"limit": {"1000"}}
	for range maxPages {
		httpReq, err := newRequest(t, "/models?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		page, err := t.Client.Fetch(ctx, httpReq)
		if err != nil {
			return nil, err
		}
		for _, m := range page.Get("data").Array() {
			model := sdk.Model{ContextWindow: int(m.Get("max_input_tokens").Int()), MaxOutput: int(m.Get("max_tokens").Int())}
			models = append(models, sdk.ListedModel{ID: m.Get("id").Str, Name: m.Get("display_name").Str, Model: model})
		}
		lastID := page.Get("last_id").Str
		if !page.Get("has_more").Bool() || lastID == query.Get("after_id") {
			break
		}
		query.Set("after_id", lastID)
	}
	return models, nil
}

// newRequest returns a request for path with the API version and authentication headers.
func newRequest(t provider.Target, path string, body httpstream.Body) (httpstream.Request, error) {
	version := gatewayVersion
	if t.Official {
		version = officialVersion
	}
	version = cmp.Or(t.Settings.Get(t.Prefix+apiVersionKey, ""), version)
	if strings.ContainsFunc(version, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return httpstream.Request{}, httpstream.NewSettingError(t.Settings, t.Prefix+apiVersionKey, "is not a version",
			"write a date, such as "+officialVersion)
	}
	header := t.BearerHeader()
	if t.Key.IsAPIKey() && t.Key.Var != authTokenVar {
		header = http.Header{"X-Api-Key": {t.Key.Secret}}
	}
	header.Set("Anthropic-Version", version)
	if base, _, _ := strings.Cut(t.BaseURL, "?"); !strings.HasSuffix(base, "/v1") {
		path = "/v1" + path
	}
	return t.NewRequest(path, header, body), nil
}
