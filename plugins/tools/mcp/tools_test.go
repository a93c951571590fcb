package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

func connectToServer(t *testing.T, server *mcp.Server, options ...sdktest.Option) harness {
	t.Helper()
	return connectToSpec(t, serverSpec{URL: startHTTPServer(t, newStreamableHandler(server))}, options...)
}

func TestToolNamesAreValidAndUnique(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		originalNames := rapid.SliceOfDistinct(rapid.StringMatching(`(x{60})?[a._/é]{0,3}`), rapid.ID).Draw(t, "names")
		assigned, seen := assignToolNames("server", originalNames), map[string]bool{}
		slices.Reverse(originalNames)
		for name, assignedName := range assignToolNames("server", originalNames) {
			if err := (sdk.ToolSpec{Name: assignedName, Schema: []byte("{}")}).Check(); err != nil || seen[assignedName] ||
				assigned[name] != assignedName {
				t.Fatalf("%q became %q and %q: %v", name, assigned[name], assignedName, err)
			}
			seen[assignedName] = true
		}
	})
}

func TestTruncatedNameCallsOriginalUntrustedTool(t *testing.T) {
	server, long := newServer(nil), "files."+strings.Repeat("x", 70)
	server.AddTool(
		&mcp.Tool{Name: long, InputSchema: object{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return echoName(ctx, req), nil
		},
	)
	h := connectToServer(t, server)
	assertContains(t, h.Call(h.listToolNames()[0], `{}`).Text, long)
	tool, call := h.Prepare(h.listToolNames()[0], `{"path": "a"}`)
	actual, _ := tool.Inspect(call)
	if actual.FullName != "mcp__s__"+long || actual.Title != `path="a"` ||
		actual.Traits != (sdk.Traits{Interruptible: true, Concurrent: true}) ||
		!tool.Deferrable {
		t.Errorf("%+v", actual)
	}
}

func TestToolListIsCachedUntilChangeNotification(t *testing.T) {
	server := newServer(&mcp.ServerOptions{PageSize: 2})
	var pages atomic.Int32
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				pages.Add(1)
			}
			return next(ctx, method, req)
		}
	})
	for i := range 5 {
		addTool(server, fmt.Sprint("t", i), echoName)
	}
	h := connectToServer(t, server)
	if len(h.listToolNames()) != 5 || pages.Load() != 3 {
		t.Fatalf("%q in %d pages", h.listToolNames(), pages.Load())
	}
	addTool(server, "new", echoName)
	h.waitUntil(func() bool { return slices.Contains(h.listToolNames(), "mcp__s__new") })
}

func TestToolListIsRefetchedWithoutListChanged(t *testing.T) {
	server := newServer(&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	h := connectToServer(t, server)
	addTool(server, "new", echoName)
	assertEqual(t, h.listToolNames(), "mcp__s__new")
}

func TestResultsConvertContentAndSaveOverflow(t *testing.T) {
	var pngData bytes.Buffer
	requireNoError(t, png.Encode(&pngData, image.NewGray(image.Rect(0, 0, 3, 2))))
	server := newServer(nil)
	for name, result := range map[string]*mcp.CallToolResult{
		"both":     {Content: newTextResult("2 items").Content, StructuredContent: object{"items": []string{"a<", "b"}}},
		"repeated": {Content: newTextResult("{\n \"n\": 1\n}").Content, StructuredContent: object{"n": 1}},
		"images":   {Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/jpeg", Data: pngData.Bytes()}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("torn")}}},
		"failed":   {IsError: true},
		"long":     newTextResult("start" + strings.Repeat("é", 100_000) + "end"),
	} {
		addTool(server, name, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return result })
	}
	h := connectToServer(t, server)
	assertEqual(
		t,
		[]string{h.Call("mcp__s__both", `{}`).Text, h.Call("mcp__s__repeated", `{}`).Text},
		"2 items\n"+`{"items":["a<","b"]}`,
		"{\n \"n\": 1\n}",
	)
	images := h.Call("mcp__s__images", `{}`)
	assertContains(t, images.Text, "image/png, 3×2", "not shown")
	if len(images.Images) != 1 || !h.Call("mcp__s__failed", `{}`).IsError {
		t.Errorf("%d images, or an error was lost", len(images.Images))
	}
	long := h.Call("mcp__s__long", `{}`).Text
	assertContains(t, long, "starté", "éend")
	assertEqual(t, []string{h.Call("mcp__s__long", `{}`).Text, h.Call("mcp__s__images", `{}`).Text}, long, images.Text)
	_, path, _ := strings.Cut(long, "saved in ")
	path, _, _ = strings.Cut(path, "]")
	if savedContent, err := os.ReadFile(path); err != nil || len(savedContent) != 200_008 || len(long) > sdk.MaxResultBytes {
		t.Errorf("%d bytes shown and %d kept: %v", len(long), len(savedContent), err)
	}
}

func TestCallReportsProgressAndForwardsCancellation(t *testing.T) {
	server, canceled := newServer(nil), make(chan struct{}, 1)
	addTool(server, "slow", func(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		_ = req.Session.NotifyProgress(
			ctx,
			&mcp.ProgressNotificationParams{
				ProgressToken: req.Params.GetProgressToken(),
				Progress:      1,
				Total:         4,
				Message:       "boiling",
			},
		)
		<-ctx.Done()
		canceled <- struct{}{}
		return newTextResult("")
	})
	tool, call := connectToServer(t, server).Prepare("mcp__s__slow", `{}`)
	ctx, interrupt := context.WithCancel(t.Context())
	call.Progress = func(summary string, v view.View) {
		assertContains(t, summary+v.PlainText(), "25%", "boiling")
		interrupt()
	}
	if _, err := tool.Call(ctx, call); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	<-canceled
}

func TestUnansweredCallTimesOut(t *testing.T) {
	server := newServer(nil)
	addTool(server, "hang", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		<-t.Context().Done()
		return newTextResult("")
	})
	assertContains(
		t,
		connectToServer(t, server, sdktest.WithSetting(timeoutKey, "20")).Call("mcp__s__hang", `{}`).Text,
		"did not answer within 20ms",
	)
}

func TestPromptsResourcesAndInstructionsAreExposed(t *testing.T) {
	server := newServer(&mcp.ServerOptions{Instructions: "Be brief."})
	server.AddPrompt(&mcp.Prompt{Name: "trip", Arguments: []*mcp.PromptArgument{{Name: "city", Required: true}, {Name: "why"}}},
		func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{
				Messages: []*mcp.PromptMessage{
					{Role: "user", Content: newTextResult(fmt.Sprint(req.Params.Arguments)).Content[0]},
				},
			}, nil
		})
	server.AddResource(
		&mcp.Resource{URI: "note://a", Name: "a"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "buy milk"}}}, nil
		},
	)
	h := connectToServer(t, server)
	h.waitUntil(func() bool { return len(h.plugin.listContributions().Commands) > 0 && len(h.listToolNames()) == 2 })
	assertContains(t, h.Call("mcp__s__list_resources", `{}`).Text, "note://a")
	assertContains(t, h.Call("mcp__s__read_resource", `{"uri": "note://a"}`).Text, "buy milk")
	assertContains(t, h.Call("mcp__s__read_resource", `{"uri": "note://b"}`).Text, "not found")

	h.Commands, h.ContextContributors = h.plugin.listContributions().Commands, h.plugin.listContributions().ContextContributors
	outcome, err := h.Run(`/mcp__s__trip "New York" it's for work`, sdk.Capabilities{})
	requireNoError(t, err)
	assertContains(t, outcome.Prompt, "city:New York why:it's for work")
	_, err = h.Run("/mcp__s__trip", sdk.Capabilities{})
	assertError(t, err, "needs city", "CITY [why]")
	assertContains(t, h.Contribute("s"), "Be brief.")
}

func TestElicitationValidatesAndReturnsAnswers(t *testing.T) {
	server := newServer(nil)
	addTool(server, "order", func(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		answer, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Your order?", RequestedSchema: object{
			"type": "object", "required": []string{"count"}, "properties": object{
				"count": object{"type": "integer", "minimum": 1},
				"hot":   object{"type": "boolean"},
				"note":  object{"type": "string", "default": "none"},
				"with":  object{"type": "array", "items": object{"type": "string", "enum": []string{"milk", "sugar"}}},
			},
		}})
		if err != nil {
			return newTextResult(err.Error())
		}
		return newTextResult(fmt.Sprint(answer.Action, answer.Content))
	})
	h := connectToServer(t, server)
	assertContains(t, h.Call("mcp__s__order", `{}`).Text, "cancel")

	answers := []sdk.Answer{
		{Text: "two"},
		{Text: "0"},
		{Text: "2"},
		{Choice: "1"},
		{Choice: choiceSkip},
		{Selected: []string{"1"}},
		{Choice: actionDecline},
	}
	h.Session.Answer = func(form sdk.Form) (answer sdk.Answer) {
		assertContains(t, form.Title+form.Body.PlainText(), "server s asks", "Your order?")
		answer, answers = answers[0], answers[1:]
		return answer
	}
	assertContains(t, h.Call("mcp__s__order", `{}`).Text, "accept", "count:2 hot:false note:none with:[sugar]")
	assertContains(t, h.Call("mcp__s__order", `{}`).Text, "decline")
}

func TestScreenShowsToolsAndLogAndReconnects(t *testing.T) {
	h := connectToSpec(t, newShellSpec(t, `echo warming up >&2; echo >> starts; exec "$0"`))
	screen := h.Open(sdk.ScreenRef{ID: screenID})
	assertContains(t, screen.Scene.View.PlainText(), "connected, 2 tools", "--mcp-config")
	screen.Press("enter")
	assertContains(t, screen.Scene.View.PlainText(), "mcp__s__env")
	screen.Press("esc", "l")
	assertContains(t, screen.Scene.View.PlainText(), "warming up")
	screen.Press("esc", "r")
	h.listToolNames()
	if starts, _ := os.ReadFile(h.Workspace.Abs("starts")); len(starts) != 2 {
		t.Errorf("the server was started %d times", len(starts))
	}
}
