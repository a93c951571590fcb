package chatcompletions

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

const (
	defaultContextWindow = 128_000
	// Local servers often run with small context windows, and some truncate the input without an error.
	localContextWindow  = 32_768
	defaultOutputTokens = 16_384
	outputTokenLimit    = 65_536
)

// ResolveModel implements [provider.APIFormat].
func (*completionsAPI) ResolveModel(s *provider.Server, _ string, m sdk.Model) sdk.Model {
	if m.ContextWindow == 0 {
		efforts := lookupQuirks(s).efforts
		m = sdk.Model{ContextWindow: defaultContextWindow, Efforts: efforts, Reasoning: len(efforts) > 0}
		if s.Local {
			m.ContextWindow = localContextWindow
		}
	}
	// Servers reject a request if the prompt and the output limit together exceed the context window.
	m.MaxOutput = min(cmp.Or(m.MaxOutput, defaultOutputTokens), outputTokenLimit, m.ContextWindow/4)
	return m
}

// ListModels implements [provider.APIFormat].
func (*completionsAPI) ListModels(ctx context.Context, t provider.Target) (models []sdk.ListedModel, err error) {
	if path := lookupQuirks(t.Server).keyCheckPath; path != "" && t.Official {
		if _, err := t.Client.Fetch(ctx, t.NewRequest(path, t.BearerHeader(), nil)); err != nil {
			return nil, err
		}
	}
	list, err := t.Client.Fetch(ctx, t.NewRequest("/models", t.BearerHeader(), nil))
	if err != nil {
		return nil, err
	}
	if !list.IsArray() {
		// Ollama returns null data until a model is pulled.
		list = list.Get("data")
		if !list.Exists() {
			return nil, &httpstream.Failure{
				Cause: httpstream.UnexpectedResponse, Detail: "the response is not a list of models",
			}
		}
	}
	for _, entry := range list.Array() {
		m := sdk.ListedModel{ID: entry.Get("id").Str, Name: entry.Get("name").Str,
			ContextWindow: readCount(entry, "context_length", "context_window", "max_context_length", "max_model_len",
				"meta.n_ctx")}
		if m.ID != "" && entry.Get("capabilities.completion_chat").Type != gjson.False {
			models = append(models, m)
		}
	}
	return models, nil
}
