package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/providers/internal/provider"
	"weft/plugins/providers/internal/providertest"
)

const settingsPrefix = "providers.anthropic."

func loadProvider(t testing.TB, options ...sdktest.Option) sdk.Provider {
	t.Helper()
	return sdktest.Load(t, New(), options...).Providers[0]
}

func withBaseURL(url string) sdktest.Option {
	return sdktest.WithSetting(settingsPrefix+"base_url", strconv.Quote(url))
}

func TestRequestUsesConfiguredURLAndKey(t *testing.T) {
	seen := make(chan string, 1)
	url := providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		h := r.Header
		seen <- strings.Join([]string{
			r.URL.Path, h.Get("Anthropic-Version"), h.Get("X-Api-Key"), h.Get("Authorization"),
		}, "|")
		_, _ = io.WriteString(w, messageStream("end_turn", textEvents(0, "hi")))
	})
	for expected, options := range map[string][]sdktest.Option{
		"/v1/messages|2023-06-01||":    {withBaseURL(url)},
		"/v1/messages|2023-06-01|key|": {withBaseURL(url + "/v1/"), sdktest.WithEnv(apiKeyVar + "=key\n")},
		"/gateway/v1/messages|2023-06-01||Bearer pass": {
			withBaseURL(url + "/gateway"), sdktest.WithEnv(apiKeyVar+"=key", authTokenVar+"=pass"),
		},
		"/v1/messages|2030-01-01||": {
			withBaseURL(url + "/v1"), sdktest.WithSetting(settingsPrefix+apiVersionKey, `"2030-01-01"`),
		},
	} {
		reply, err := loadProvider(t, options...).Stream(t.Context(), buildRequestAfter(t, sdk.Reply{}),
			providertest.Discard{})
		if err != nil {
			t.Fatal(err)
		}
		if actual := <-seen; actual != expected || reply.Text() != "hi" {
			t.Errorf("sent %s and got %q; expected %s", actual, reply.Text(), expected)
		}
	}
}

func TestDefaultServerIsOfficialAPI(t *testing.T) {
	plugin := New()
	sdktest.Load(t, plugin)
	target := provider.Target{Server: plugin.servers[0]}
	req, err := newRequest(target, "/messages", nil)
	if err != nil || req.URL != "https://api.anthropic.com/v1/messages" ||
		req.Header.Get("Anthropic-Version") != officialVersion {
		t.Errorf("got %+v, %v", req, err)
	}
	preamble, err := newEncoder(target, defaultModel).EncodePreamble(nil,
		[]sdk.ToolSpec{{Name: "Write", Schema: json.RawMessage("{}")}})
	if err != nil || !strings.Contains(string(preamble), `"eager_input_streaming":true`) {
		t.Errorf("got %s, %v", preamble, err)
	}
}

func TestInvalidConfigurationFailsBeforeRequest(t *testing.T) {
	url := providertest.StartServer(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for expected, option := range map[string]sdktest.Option{
		"ANTHROPIC_API_KEY contains":               sdktest.WithEnv(apiKeyVar + "=“key”"),
		"api_version (from test) is not a version": sdktest.WithSetting(settingsPrefix+apiVersionKey, `"a\nb"`),
	} {
		_, err := loadProvider(t, withBaseURL(url), option).Stream(t.Context(), buildRequestAfter(t, sdk.Reply{}),
			providertest.Discard{})
		if err == nil || !strings.Contains(err.Error(), expected) || sdk.ToError(err).Hint == "" {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestUnlistedModelsGetInferredCapabilities(t *testing.T) {
	provider := loadProvider(t, sdktest.WithEnv(apiKeyVar+"=key"))
	for id, expected := range map[string]sdk.Model{
		"claude-opus-9": {
			ContextWindow: 1_000_000, MaxOutput: 64_000, Reasoning: true, Images: true, Caching: true,
			Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		},
		"toy": {ContextWindow: 32_768, MaxOutput: 8_192},
	} {
		if actual, err := provider.Model(id); !reflect.DeepEqual(actual, expected) || err != nil {
			t.Errorf("%s: got %+v, %v", id, actual, err)
		}
	}
}

func TestProviderListsModelsAndCountsTokens(t *testing.T) {
	provider := loadProvider(t, withBaseURL(providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), `"stream"`) || strings.Contains(string(body), "max_tokens") {
			t.Errorf("a count has a reply's fields: %s", body)
		}
		_, _ = io.WriteString(w, map[string]string{
			"GET /v1/models?limit=1000":            `{"data":[{"id":"a","max_input_tokens":7}],"has_more":true,"last_id":"a"}`,
			"GET /v1/models?after_id=a&limit=1000": `{"data":[{"id":"b","display_name":"B"}],"last_id":"b"}`,
			"POST /v1/messages/count_tokens":       `{"input_tokens":42}`,
		}[r.Method+" "+r.RequestURI])
	})))
	if models, err := provider.ListModels(t.Context(), true); err != nil || len(models) != 2 ||
		models[0].ContextWindow != 7 || models[1].Name != "B" {
		t.Errorf("listed %+v, %v", models, err)
	}
	if tokens, err := provider.CountTokens(t.Context(), buildRequestAfter(t, sdk.Reply{})); tokens != 42 || err != nil {
		t.Errorf("counted %d, %v", tokens, err)
	}
}

func TestLaterRequestsOmitRejectedThinking(t *testing.T) {
	rejections := make(chan struct{}, 9)
	provider := loadProvider(t, withBaseURL(providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "signature") {
			rejections <- struct{}{}
			http.Error(w, `{"error":{"message":"The block is bound to a different conversation"}}`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, messageStream("end_turn", textEvents(0, "hi")))
	})))
	req := buildRequestAfter(t, mustDecode(t, allBlockKindsStream()))
	for range 2 {
		if reply, err := provider.Stream(t.Context(), req, providertest.Discard{}); err != nil ||
			reply.Text() != "hi" || len(rejections) != 1 {
			t.Fatalf("got %q, %v after %d refusals", reply.Text(), err, len(rejections))
		}
	}
}

func BenchmarkRound(b *testing.B) {
	loadAt := func(url string) sdk.Provider { return loadProvider(b, withBaseURL(url)) }
	providertest.RunRoundBenchmark(b, loadAt, defaultModel, messageStream("end_turn", textEvents(0, "hi")))
}
