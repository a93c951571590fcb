package openai

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
	"weft/plugins/providers/internal/vendorauth"
)

// responsesAPI implements [provider.APIFormat] for the Responses API.
type responsesAPI struct{}

// usesChatGPTPlan reports whether requests to t bill a ChatGPT plan, which supports only part of the API.
func usesChatGPTPlan(t provider.Target) bool { return t.Key.Method == vendorauth.ChatGPTMethod }

func buildAuthHeader(t provider.Target) http.Header {
	// Azure accepts only OAuth tokens in the Authorization header.
	if t.ID == azure && t.Key.IsAPIKey() {
		return http.Header{"Api-Key": {t.Key.Secret}}
	}
	return t.BearerHeader()
}

// Stream implements [provider.APIFormat].
func (responsesAPI) Stream(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	o := buildOptions(t, req)
	send := func() (sdk.Reply, error) {
		body, err := encodeRequest(t, req, o)
		if err != nil {
			return sdk.Reply{}, err
		}
		return t.Client.Stream(ctx, t.NewRequest("/responses", buildAuthHeader(t), body), out,
			func() httpstream.Decoder { return &decoder{out: out} })
	}
	reply, err := send()
	if isRejectionWith(err, "reasoning summaries", "reasoning.summary") {
		o.Reasoning.Summary = "" // summaries require a verified organization
		reply, err = send()
	}
	if isRejectionWith(err, "encrypted content", "encrypted_content", "item with id", "without its required") {
		// Without this, every later request of the session would also be rejected.
		t.Cache.DropReasoning(req)
		return send()
	}
	return reply, err
}

func isRejectionWith(err error, fragments ...string) bool {
	failure, ok := errors.AsType[*httpstream.Failure](err)
	return ok && (failure.Cause == httpstream.Rejected || failure.Cause == httpstream.NotFound) &&
		slices.ContainsFunc(fragments, func(part string) bool {
			return strings.Contains(strings.ToLower(failure.Detail), part)
		})
}

// CountTokens implements [provider.TokenCounter].
func (responsesAPI) CountTokens(ctx context.Context, t provider.Target, req sdk.Request) (int, error) {
	if usesChatGPTPlan(t) {
		return 0, sdk.ErrDeclined
	}
	body, err := encodeRequest(t, req, requestOptions{Reasoning: buildOptions(t, req).Reasoning})
	if err != nil {
		return 0, err
	}
	result, err := t.Client.Fetch(ctx, t.NewRequest("/responses/input_tokens", buildAuthHeader(t), body))
	tokens := result.Get("input_tokens")
	failure, failed := errors.AsType[*httpstream.Failure](err)
	if failed && failure.Cause == httpstream.NotFound && !t.Official || err == nil && tokens.Type != gjson.Number {
		return 0, sdk.ErrDeclined
	}
	return int(tokens.Int()), err
}

// ListModels implements [provider.APIFormat].
func (responsesAPI) ListModels(ctx context.Context, t provider.Target) ([]sdk.ListedModel, error) {
	result, err := t.Client.Fetch(ctx, t.NewRequest("/models", buildAuthHeader(t), nil))
	if err != nil {
		return nil, err
	}
	list, key := result.Get("data"), "id"
	if usesChatGPTPlan(t) && result.Get("models").IsArray() {
		list, key = result.Get("models"), "slug"
	}
	var models []sdk.ListedModel
	for _, entry := range list.Array() {
		id := entry.Get(key).Str
		if id == "" || entry.Get("visibility").Str == "hide" || (t.Official || t.ID == azure) && !isChatModel(id) {
			continue
		}
		window := int(entry.Get("context_window").Int())
		models = append(models, sdk.ListedModel{
			ID: id, Name: entry.Get("display_name").Str, ContextWindow: window,
		})
	}
	return models, nil
}
