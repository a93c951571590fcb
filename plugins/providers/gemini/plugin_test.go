package gemini

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/providers/internal/providertest"
)

func loadProvider(t testing.TB, url string) sdk.Provider {
	t.Helper()
	address := sdktest.WithSetting("providers.gemini.base_url", strconv.Quote(url))
	return sdktest.Load(t, New(), address, sdktest.WithEnv("GEMINI_API_KEY=key")).Providers[0]
}

func TestRequestUsesConfiguredURLAndKey(t *testing.T) {
	url := providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w,
			partsEvent(`{"text":"`+r.RequestURI+" "+r.Header.Get("X-Goog-Api-Key")+`"}`)+finishEvent("STOP"))
	})
	for path, expected := range map[string]string{
		"": "/v1beta", "/v1beta/": "/v1beta", "/v1": "/v1", "/gateway": "/gateway/v1beta",
	} {
		reply, err := loadProvider(t, url+path).Stream(t.Context(), buildRequestAfter(t, sdk.Reply{}), providertest.Discard{})
		if err != nil || reply.Text() != expected+"/models/"+defaultModel+":streamGenerateContent?alt=sse key" {
			t.Errorf("%q: sent %s, %v", path, reply.Text(), err)
		}
	}
}

func TestProviderListsModelsAndCountsTokens(t *testing.T) {
	provider := loadProvider(t, providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		counted := gjson.GetBytes(body, "generateContentRequest")
		if len(body) > 0 &&
			(!json.Valid(body) || counted.Get("model").Str != "models/"+defaultModel || !counted.Get("tools").IsArray()) {
			t.Errorf("asked to count %s", body)
		}
		_, _ = io.WriteString(w, map[string]string{
			"GET /v1beta/models?pageSize=1000":                     `{"models":[{"name":"models/e","supportedGenerationMethods":["embedContent"]}],"nextPageToken":"n"}`,
			"GET /v1beta/models?pageSize=1000&pageToken=n":         `{"models":[{"name":"models/a","inputTokenLimit":7,"supportedGenerationMethods":["generateContent"]}]}`,
			"POST /v1beta/models/" + defaultModel + ":countTokens": `{"totalTokens":42}`,
		}[r.Method+" "+r.RequestURI])
	}))
	if models, err := provider.ListModels(t.Context(), true); err != nil || len(models) != 1 || models[0].ID != "a" ||
		models[0].ContextWindow != 7 {
		t.Errorf("listed %+v, %v", models, err)
	}
	if tokens, err := provider.CountTokens(t.Context(), buildRequestAfter(t, sdk.Reply{})); tokens != 42 || err != nil {
		t.Errorf("counted %d, %v", tokens, err)
	}
}

func TestContinuationMergesRepliesAcrossRetry(t *testing.T) {
	var failed atomic.Bool
	provider := loadProvider(t, providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		stream := partsEvent(`{"text":"two"}`) + finishEvent("STOP")
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "continuationToken").Str != "Z28=" {
			stream = partsEvent(`{"text":"one "}`) + finishEvent("CONTINUATION")
		} else if !failed.Swap(true) {
			stream = partsEvent(`{"text":"discarded"}`) + `data: {"error":{"code":429,"details":[{"retryDelay":"0.001s"}]}}`
		}
		_, _ = io.WriteString(w, stream)
	}))
	var recorder providertest.Recorder
	reply, err := provider.Stream(t.Context(), buildRequestAfter(t, sdk.Reply{}), &recorder)
	if err != nil || len(reply.Blocks) != 1 || reply.Text() != "one two" || reply.Stop != sdk.StopDone ||
		reply.Usage.Output != 50 {
		t.Errorf("got %+v, %v", reply, err)
	}
	if len(recorder.Deltas) != 2 || recorder.Deltas[0].Text+recorder.Deltas[1].Text != "one two" {
		t.Errorf("deltas are %+v", recorder.Deltas)
	}
}

func TestLaterRequestsOmitRejectedSignature(t *testing.T) {
	var rejections atomic.Int32
	provider := loadProvider(t, providertest.StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "c2ln") {
			rejections.Add(1)
			http.Error(w, `{"error":{"message":"Corrupted thought signature."}}`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, finishEvent("STOP"))
	}))
	for range 2 {
		_, err := provider.Stream(t.Context(), buildRequestAfterParts(t, signedCall), providertest.Discard{})
		if err != nil || rejections.Load() != 1 {
			t.Fatalf("got %v after %d refusals", err, rejections.Load())
		}
	}
}

func BenchmarkRound(b *testing.B) {
	loadAt := func(url string) sdk.Provider { return loadProvider(b, url) }
	providertest.RunRoundBenchmark(b, loadAt, defaultModel, partsEvent(`{"text":"hi"}`)+finishEvent("STOP"))
}
