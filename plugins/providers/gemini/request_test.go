package gemini

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

const family = "gemini/gemini"

func mustEncode(t testing.TB, id string, req sdk.Request) string {
	t.Helper()
	e := encoder{generation: detectGeneration(id), capabilities: geminiAPI{}.ResolveModel(nil, id, sdk.Model{})}
	body, err := e.encodeRequest(&httpstream.Cache{Family: family}, req,
		requestOptions{Config: e.buildGenerationConfig(req.Effort)})
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.Join(body, nil))
}

func buildRequestAfter(t testing.TB, reply sdk.Reply) sdk.Request {
	t.Helper()
	return providertest.BuildRequestAfter(t, family, defaultModel, reply)
}

func buildRequestAfterParts(t testing.TB, parts string) sdk.Request {
	t.Helper()
	reply, err := decodeStream(partsEvent(parts)+finishEvent("STOP"), providertest.Discard{})
	if err != nil {
		t.Fatal(err)
	}
	return buildRequestAfter(t, reply)
}

func TestRequestEncodesCallsAndResults(t *testing.T) {
	const failed = `"name":"Read","response":{"error":"Not run: the turn ended first."}}}`
	expected := `{"systemInstruction":{"parts":[{"text":"Be <brief>."}]},` +
		`"tools":[{"functionDeclarations":[{"name":"Read","description":"Reads.","parametersJsonSchema":{"type":"object"}}]}],` +
		`"contents":[{"role":"user","parts":[{"text":"Go."}]},{"role":"model","parts":[` + signedCall + "," + unsignedCall + `]},` +
		`{"role":"user","parts":[{"functionResponse":{"id":"c1",` + failed + `,{"functionResponse":{` + failed + `]},` +
		`{"role":"user","parts":[{"text":"More."}]}],` +
		`"generationConfig":{"maxOutputTokens":65536,"thinkingConfig":{"includeThoughts":true}}}`
	if actual := mustEncode(t, defaultModel, buildRequestAfterParts(t, signedCall+","+unsignedCall)); actual != expected {
		t.Errorf("got  %s\nwant %s", actual, expected)
	}
}

func TestRequestPreservesSignaturePositions(t *testing.T) {
	for _, parts := range []string{
		`{"text":"é"},` + signedEmptyText,
		`{"text":"a"},{"text":"é","thoughtSignature":"eA=="},{"text":"b","thoughtSignature":"eQ=="},{"text":"c"}`,
		signedEmptyText + "," + signedCall + "," + signedEmptyText,
		thoughtPart + `,{"text":"\n","thoughtSignature":"eA=="},` + signedCall,
		`{"text":"","thought":true,"thoughtSignature":"eA=="},{"text":"a"}`,
	} {
		actual := gjson.Get(mustEncode(t, defaultModel, buildRequestAfterParts(t, parts)), "contents.1.parts").Raw
		if actual != "["+parts+"]" {
			t.Errorf("got  %s\nwant [%s]", actual, parts)
		}
	}
}

func TestRequestReplacesSignaturesOfOtherFamilies(t *testing.T) {
	req := buildRequestAfterParts(t, thoughtPart+","+signedCall+","+signedEmptyText)
	req.Messages[1].Family = "chat/other"
	for id, expected := range map[string]string{
		"gemini-9":         strings.Replace(signedCall, "c2ln", placeholderSignature, 1),
		"gemini-2.5-flash": strings.Replace(signedCall, `,"thoughtSignature":"c2ln"`, "", 1),
	} {
		if actual := gjson.Get(mustEncode(t, id, req), "contents.1.parts").Raw; actual != "["+expected+"]" {
			t.Errorf("%s: got %s", id, actual)
		}
	}
}

func TestRequestEncodesEffort(t *testing.T) {
	for _, test := range []struct{ id, effort, expected string }{
		{"gemini-flash-latest", "high", `{"includeThoughts":true,"thinkingLevel":"HIGH"}`},
		{"models/gemini-2.5-pro", "low", `{"includeThoughts":true,"thinkingBudget":1024}`},
		{"gemini-2.0-flash", "", ""},
		{"toy", "", ""},
	} {
		if actual := gjson.Get(
			mustEncode(t, test.id, sdk.Request{Effort: test.effort}), "generationConfig.thinkingConfig",
		).Raw; actual != test.expected {
			t.Errorf("%s: got %s", test.id, actual)
		}
	}
}

func TestRequestEncodesImages(t *testing.T) {
	const image = `{"inlineData":{"mimeType":"image/png","data":"cG5n"}}`
	png := []sdk.Image{{MediaType: "image/png", Data: []byte("png")}}
	req := sdk.Request{Messages: []sdk.Message{
		{Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: "See.", Images: png}}},
		{Role: sdk.RoleTool, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockResult, Tool: "Read", Text: "ok", Images: png}}},
	}}
	for id, expected := range map[string]string{
		defaultModel:     `{"output":"ok"},"parts":[` + image + `]}}]}]`,
		"gemini-2.5-pro": `{"output":"ok"}}}]},{"role":"user","parts":[` + image + `]}]`,
	} {
		if actual := mustEncode(t, id, req); !strings.Contains(actual, expected) ||
			!strings.Contains(actual, image+`,{"text":"See."}`) {
			t.Errorf("%s: got %s", id, actual)
		}
	}
	if actual := mustEncode(t, "toy", req); strings.Contains(actual, "cG5n") ||
		strings.Count(actual, "Image omitted") != 2 {
		t.Errorf("a model without image support got %s", actual)
	}
}

func TestStoreIsFalseOnlyOnGooglesHost(t *testing.T) {
	for baseURL, expected := range map[string]string{
		listPresets()[0].BaseURL:                "false",
		listPresets()[0].BaseURL + "/v1alpha":   "false",
		"https://aiplatform.googleapis.com/v1":  "",
		"https://gateway.example/" + googleHost: "",
	} {
		var e encoder
		body, err := e.encodeRequest(&httpstream.Cache{Family: family}, buildRequestAfter(t, sdk.Reply{}),
			e.buildOptions(baseURL, "", ""))
		if actual := gjson.GetBytes(bytes.Join(body, nil), "store").Raw; err != nil || actual != expected {
			t.Errorf("%s: store is %q, expected %q; error %v", baseURL, actual, expected, err)
		}
	}
}
