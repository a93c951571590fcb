package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// echoFormat is a plugin and an [APIFormat] whose reply describes the request that it would send.
type echoFormat struct{}

func (echoFormat) Manifest() sdk.Manifest { return sdk.Manifest{} }

func (m echoFormat) Register(r *sdk.Registrar) error {
	Register(r, Chat, []Preset{
		{ID: "acme", Title: "Acme", BaseURL: "https://acme.test/v1", KeyVars: []string{"ACME_KEY"}},
	}, m)
	return nil
}

func (echoFormat) ResolveModel(_ *Server, _ string, m sdk.Model) sdk.Model {
	m.ContextWindow = 1000
	return m
}

func (echoFormat) ListModels(context.Context, Target) ([]sdk.ListedModel, error) { return nil, nil }

func (echoFormat) Stream(_ context.Context, t Target, _ sdk.Request, _ sdk.Stream) (sdk.Reply, error) {
	req := t.NewRequest("/chat?x=1", t.BearerHeader(), nil)
	return sdk.Reply{
		Blocks: []sdk.ContentBlock{
			{
				Kind: sdk.BlockText,
				Text: fmt.Sprint(req.URL, " ", req.Header, " ", t.Model.ContextWindow, " ", t.Model.Price.Input),
			},
		},
	}, nil
}

func TestErrorRedactsConfiguredHeader(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"error":{"message":"refused `+r.Header.Get("X-Key")+`"}}`, http.StatusUnauthorized)
	}))
	defer server.Close()
	r := sdktest.Load(t, echoFormat{}, sdktest.WithSetting("providers.acme.base_url", strconv.Quote(server.URL)),
		sdktest.WithSetting("providers.acme.headers.x-key", `"Token sk-header-secret"`))
	s := Register(&r.Registrar, Chat, []Preset{{ID: "acme"}}, echoFormat{})[0]
	_, err := s.Client.Fetch(t.Context(), Target{Server: s}.NewRequest("/models", http.Header{}, nil))
	if err == nil || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), "sk-header") {
		t.Errorf("got %v", err)
	}
}

func TestRequestUsesConfiguredURLKeyAndModel(t *testing.T) {
	env := sdktest.WithEnv("ACME_KEY= from-env\n", "OWN_KEY=own")
	signedIn := sdktest.WithCredential("acme", sdk.Credential{
		Values: map[string]string{APIKeyField: "stored", originField: "https://acme.test"},
	})
	set := func(key, value string) sdktest.Option { return sdktest.WithSetting("providers."+key, value) }
	for expected, options := range map[string][]sdktest.Option{
		"no Acme API key is set set ACME_KEY":                                   nil,
		"https://acme.test/v1/chat?x=1 map[Authorization:[Bearer from-env]] 10": {env},
		"[Bearer stored]":  {env, signedIn},
		"[Bearer printed]": {env, signedIn, set("acme.api_key_command", `"printf 'printed\\nnotes'"`)},
		"http://acme.test/chat?x=1 map[Authorization:[Bearer from-env]]": {
			env, signedIn, set("acme.base_url", `"http://acme.test"`),
		},
		"so it is not sent to https://other.test": {
			signedIn, set("acme.base_url", `"https://other.test"`),
		},
		"api_key_command failed":            {set("acme.api_key_command", `"echo leak; false"`)},
		"the output exceeds 64 KiB":         {set("acme.api_key_command", `"yes leak"`)},
		"ACME_KEY contains whitespace":      {sdktest.WithEnv("ACME_KEY=two words")},
		"is not an HTTP URL":                {set("acme.base_url", `"acme.test"`)},
		"http://box/v1/chat?x=1&v=2 map[] ": {set("acme.base_url", `"http://box/v1/?v=2"`)},
		"]] 4096 0.5": {
			env, set("acme.models.m.context_window", "4096"), set("acme.models.m.price.input", "0.5"),
		},
		"http://own/chat?x=1 map[Authorization:[Bearer own] X-Team:[a]]": {
			env, set("own.api", `"chat"`), set("own.base_url", `"http://own"`), set("own.api_key_env", `"OWN_KEY"`),
			set("own.headers.x-team", `"a"`),
		},
		"http://own/chat?x=1 map[] ":   {env, signedIn, set("own.api", `"chat"`), set("own.base_url", `"http://own"`)},
		"provider own has no base_url": {set("own.api", `"chat"`)},
	} {
		p := sdktest.Load(t, echoFormat{}, options...)
		reply, err := p.Providers[len(p.Providers)-1].Stream(t.Context(), sdk.Request{Model: "m"}, nil)
		actual := reply.Text()
		if err != nil {
			actual = err.Error() + " " + sdk.ToError(err).Hint
		}
		if !strings.Contains(actual, expected) || strings.Contains(actual, "leak") {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
