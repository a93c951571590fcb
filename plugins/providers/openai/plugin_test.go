package openai

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// A textRecorder is an [sdk.Stream] that concatenates the text of the deltas.
type textRecorder struct{ strings.Builder }

func (s *textRecorder) Delta(d sdk.Delta) { s.WriteString(d.Text) }
func (s *textRecorder) Retry(sdk.Retry)   { s.Reset() }

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startProvider returns a provider whose server calls respond for each request.
func startProvider(
	t testing.TB, id string, respond func(r *http.Request, body string) (int, string), options ...sdktest.Option,
) sdk.Provider {
	return loadProvider(t, id, append(options, withBaseURL(id, startServer(t, respond)))...)
}

func startServer(t testing.TB, respond func(r *http.Request, body string) (int, string)) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) > 0 && !gjson.ValidBytes(body) {
			t.Errorf("the request is not JSON: %s", body)
		}
		status, text := respond(r, string(body))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func withBaseURL(id, url string) sdktest.Option {
	return sdktest.WithSetting("providers."+id+".base_url", strconv.Quote(url+"/v1"))
}

func loadProvider(t testing.TB, id string, options ...sdktest.Option) sdk.Provider {
	for _, p := range sdktest.Load(t, New(), options...).Providers {
		if p.ID == id {
			return p
		}
	}
	t.Fatalf("no provider is named %s", id)
	return sdk.Provider{}
}

func TestRequestUsesProviderAuthHeader(t *testing.T) {
	for id, expected := range map[string]string{openAI: "/v1/responses|Bearer one|", azure: "/v1/responses||two"} {
		p := startProvider(t, id, func(r *http.Request, _ string) (int, string) {
			actual := r.URL.Path + "|" + r.Header.Get("Authorization") + "|" + r.Header.Get("Api-Key")
			if actual != expected {
				t.Errorf("%s sent %s, expected %s", id, actual, expected)
			}
			return http.StatusOK, buildStream(completedEvent, messageItem)
		}, sdktest.WithEnv("OPENAI_API_KEY=one", "AZURE_OPENAI_API_KEY=two"))
		_, err := p.Stream(t.Context(), newRequest(), &textRecorder{})
		requireNoError(t, err)
	}
}

func TestUnlistedModelsGetInferredCapabilities(t *testing.T) {
	official, other := loadProvider(t, openAI), loadProvider(t, openAI, withBaseURL(openAI, "http://127.0.0.1:1"))
	for id, expected := range map[string][2]bool{
		"novel": {true, false}, "openai/gpt-9": {true, true}, "x-codex": {true, true}, "gpt-4-x": {},
	} {
		for i, p := range []sdk.Provider{official, other} {
			if m, _ := p.Model(id); m.Patches != expected[i] || m.Reasoning != expected[i] || m.ContextWindow == 0 {
				t.Errorf("%s on server %d is %+v", id, i, m)
			}
		}
	}
}

func TestProviderListsModelsAndCountsTokens(t *testing.T) {
	p := startProvider(t, openAI, func(r *http.Request, body string) (int, string) {
		switch {
		case r.URL.Path == "/v1/models":
			return http.StatusOK, `{"data":[{"id":"gpt-9"}]}`
		case r.URL.Path != "/v1/responses/input_tokens", strings.Contains(body, `"stream"`), strings.Contains(body, "small"):
			return http.StatusNotFound, "{}"
		}
		return http.StatusOK, `{"input_tokens":42}`
	})
	if models, err := p.ListModels(t.Context(), true); err != nil || len(models) != 1 || !models[0].Patches {
		t.Errorf("listed %+v, %v", models, err)
	}
	req := newRequest()
	if n, err := p.CountTokens(t.Context(), req); n != 42 {
		t.Errorf("counted %d, %v", n, err)
	}
	req.Model = "small"
	if _, err := p.CountTokens(t.Context(), req); !errors.Is(err, sdk.ErrDeclined) {
		t.Errorf("a server that cannot count gave %v", err)
	}
}

func TestChatGPTPlanUsesNamespaceAndModelSlugs(t *testing.T) {
	url := startServer(t, func(r *http.Request, body string) (int, string) {
		if r.Method == http.MethodGet {
			return http.StatusOK, `{"models":[{"slug":"gpt-9"}]}`
		}
		assertFields(t, body, map[string]string{
			"max_output_tokens": "", "tools.0.type": "namespace", "tools.0.tools.0.name": "Read", "input.2.namespace": "weft",
		})
		return http.StatusOK, buildStream(completedEvent, messageItem)
	})
	plan := sdk.Credential{Method: "chatgpt", Values: map[string]string{"access_token": "t", "server_origin": url}}
	p := loadProvider(t, openAI, withBaseURL(openAI, url), sdktest.WithCredential(openAI, plan))
	_, err := p.Stream(t.Context(),
		appendReply(
			newRequest(), "another", mustDecode(t, buildStream(completedEvent, messageItem, callItem)),
		), &textRecorder{})
	requireNoError(t, err)
	if models, err := p.ListModels(t.Context(), true); err != nil || len(models) != 1 || models[0].ID != "gpt-9" {
		t.Errorf("listed %+v, %v", models, err)
	}
}

func TestStreamRetriesWithoutRejectedFields(t *testing.T) {
	p := startProvider(t, openAI, func(_ *http.Request, body string) (int, string) {
		switch {
		case strings.Contains(body, `"summary":"auto"`):
			return http.StatusBadRequest, `{"error":{"message":"Your organization must be verified to generate reasoning summaries."}}`
		case strings.Contains(body, "ciphertext"):
			return http.StatusBadRequest, `{"error":{"message":"The encrypted content could not be verified."}}`
		}
		return http.StatusOK, buildStream(completedEvent, messageItem)
	})
	_, err := p.Stream(t.Context(),
		appendReply(
			newRequest(), p.Family, mustDecode(t, buildStream(completedEvent, reasoningItem, callItem)),
		), &textRecorder{})
	requireNoError(t, err)
}
