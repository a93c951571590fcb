package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"weft/kernel/sdk"
)

func TestRedactedOutputNeverReachesTheModel(t *testing.T) {
	for _, scenario := range []string{"replaced", "interrupt", "hook failure", "earlier refusal"} {
		t.Run(scenario, func(t *testing.T) {
			fixture := newHostFixture(t, toolCallReply("Reveal {}"))
			fixture.store.artifactRoot = t.TempDir()
			started := make(chan struct{})
			reveal := func(ctx context.Context, _ sdk.Call) (sdk.ToolResult, error) {
				close(started)
				if scenario == "interrupt" {
					<-ctx.Done()
				}
				return sdk.ToolResult{Text: "SECRET",
					Images: []sdk.Image{{MediaType: "image/png", Data: []byte("pixels")}}}, nil
			}
			refuse := func(context.Context, sdk.Session, sdk.ToolUse, sdk.ToolResult) (sdk.HookVerdict, error) {
				return sdk.HookVerdict{Action: sdk.ActionDeny}, nil
			}
			redact := func(context.Context, sdk.Session, sdk.ToolUse, sdk.ToolResult) (sdk.HookVerdict, error) {
				if scenario == "hook failure" {
					return sdk.HookVerdict{}, errors.New("crashed")
				}
				return sdk.HookVerdict{Output: new("redacted")}, nil
			}
			fixture.startHost(newAllowAllPolicy(), newPlugin("test.redaction", func(r *sdk.Registrar) {
				r.Tool(sdk.Tool{
					Spec: sdk.ToolSpec{Name: "Reveal", Schema: json.RawMessage(`{}`)}, Call: reveal,
					Inspect: func(sdk.Call) (sdk.Inspection, error) {
						return sdk.Inspection{Traits: sdk.Traits{Interruptible: true}}, nil
					},
				})
				if scenario == "earlier refusal" {
					r.Hook(sdk.Hook{ID: "refuse", AfterTool: refuse})
				}
				r.Hook(sdk.Hook{ID: "redact", AfterTool: redact, MayReplaceOutput: func(sdk.ToolUse) bool { return true }})
			}))
			fixture.submitPrompt("go")
			<-started
			if scenario == "interrupt" {
				fixture.requireNoError(fixture.client.Interrupt(t.Context(), fixture.sessionID(), false))
			}
			fixture.waitForTurnEnd()
			fixture.runTurn("next")
			expected := "output is withheld"
			if scenario == "replaced" {
				expected = "tool: redacted"
			}
			assertContainsInOrder(t, fixture.lastRequestText(), expected)
			assertNotContains(t, fixture.lastRequestText(), "SECRET")
			if images := fixture.lastRequest().Messages[2].Blocks[0].Images; images != nil {
				t.Errorf("the model got %d images", len(images))
			}
		})
	}
}

func TestPendingWritesListTheLaterCallsOfTheReply(t *testing.T) {
	var actual []string
	fixture := newHostFixture(t, toolCallReply(`Save {"n":1}`, "Missing {}", `Save {"n":2}`, `Save {"n":3}`))
	fixture.startHost(newAllowAllPolicy(), newPlugin("test.save", func(r *sdk.Registrar) {
		r.Tool(sdk.TypedTool[struct{ N int }]{
			Spec: sdk.ToolSpec{Name: "Save", Schema: json.RawMessage(`{}`)},
			Inspect: func(_ sdk.Call, in struct{ N int }) (sdk.Inspection, error) {
				return sdk.Inspection{Subjects: sdk.Subjects{Writes: []string{fmt.Sprint("/", in.N)}}}, nil
			},
			Call: func(context.Context, sdk.Call, struct{ N int }) (sdk.ToolResult, error) { return sdk.ToolResult{}, nil },
		}.Tool())
		r.Hook(sdk.Hook{AfterTool: func(_ context.Context, _ sdk.Session, use sdk.ToolUse,
			_ sdk.ToolResult) (sdk.HookVerdict, error) {
			actual = append(actual, fmt.Sprint(use.PendingWrites))
			return sdk.HookVerdict{}, nil
		}})
	})).runTurn("go")
	if expected := []string{"[/2 /3]", "[/3]", "[]"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
