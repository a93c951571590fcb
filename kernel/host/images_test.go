package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"weft/kernel/sdk"
)

func TestImageIsStoredAndOmittedAfterRejection(t *testing.T) {
	imagePlugin := newPlugin("test.camera", func(r *sdk.Registrar) {
		r.Tool(sdk.Tool{
			Spec: sdk.ToolSpec{Name: "Capture", Schema: json.RawMessage(`{}`)},
			Call: func(context.Context, sdk.Call) (sdk.ToolResult, error) {
				return sdk.ToolResult{Text: "an image",
					Images: []sdk.Image{{MediaType: "image/png", Data: []byte("pixels")}}}, nil
			},
		})
	})
	getSentImages := func(fixture *hostFixture) []sdk.Image { return fixture.lastRequest().Messages[2].Blocks[0].Images }
	fixture := newHostFixture(t, toolCallReply("Capture {}"))
	fixture.store.artifactRoot = t.TempDir()
	fixture.startHost(newAllowAllPolicy(), imagePlugin).runTurn("go")

	fixture = fixture.reopenSession().startHost(newAllowAllPolicy(), imagePlugin)
	fixture.runTurn("again")
	if actual := getSentImages(fixture); len(actual) != 1 || string(actual[0].Data) != "pixels" ||
		fixture.state.Request().Messages[2].Blocks[0].Images[0].Data != nil {
		t.Fatalf("after a resume the model got %+v, or a frame contains the image data", actual)
	}

	fixture = fixture.reopenSession(func(context.Context, sdk.Stream) (sdk.Reply, error) {
		return sdk.Reply{}, errors.New("HTTP 429: too many input images per minute")
	}).startHost(newAllowAllPolicy(), imagePlugin)
	if end := fixture.runTurn("rate limited"); end.Outcome != sdk.TurnFailed {
		t.Fatalf("the turn ended as %+v", end)
	}
	fixture.runTurn("retry")
	if len(getSentImages(fixture)) != 1 {
		t.Fatal("an untyped error removed the image")
	}

	fixture = fixture.reopenSession(func(context.Context, sdk.Stream) (sdk.Reply, error) {
		// A process plugin's error is decoded to this form.
		return sdk.Reply{}, &sdk.Error{Code: "image_rejected", Message: "unsupported PNG"}
	}).startHost(newAllowAllPolicy(), imagePlugin)
	if end := fixture.runTurn("once more"); end.Outcome != sdk.TurnDone || getSentImages(fixture) != nil {
		t.Fatalf("the turn ended as %+v", end)
	}
	assertContainsInOrder(t, fixture.lastRequestText(), "an image", "refused it")
}
