package providertest

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"weft/kernel/sdk"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden request files")

// CheckGoldenRequest compares a request body with testdata/request.golden. The request has escapable
// characters, images, and the reply that the provider decodes from stream. load returns the provider for a base URL.
func CheckGoldenRequest(t *testing.T, load func(baseURL string) sdk.Provider, model, stream string) {
	t.Helper()
	const text = "<a> & \"é\"\u2028\t\x01\xff"
	bodies := make(chan []byte, 2)
	provider := load(StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		_, _ = io.WriteString(w, stream)
	}))
	images := []sdk.Image{{MediaType: "image/png", Data: []byte("png")}}
	req := sdk.Request{
		Session: "s", Model: model, Effort: "high", System: []string{text},
		Tools: []sdk.ToolSpec{{Name: "Read", Description: text, Schema: json.RawMessage(`{"title": "<"}`)}},
		Messages: []sdk.Message{
			{Seq: 1, Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text, Images: images}}},
		},
	}
	reply := mustStream(t, provider, req)
	<-bodies
	AppendReply(&req, provider.Family, reply.Blocks, text)
	req.Messages[2].Blocks[0].Images = images
	mustStream(t, provider, req)
	actual := <-bodies

	path := filepath.Join("testdata", "request.golden")
	if *updateGolden {
		if err := os.WriteFile(path, actual, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(path)
	if err != nil || string(actual) != string(expected) {
		t.Errorf("request differs from %s (read error %v):\nactual   %s\nexpected %s", path, err, actual, expected)
	}
}
