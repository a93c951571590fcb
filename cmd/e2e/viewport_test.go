package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weft/adapters"
	"weft/cmd/internal/cli"
	"weft/kernel/config"
	"weft/kernel/host"
	"weft/kernel/router"
	"weft/kernel/sdk"
)

// A viewportClient is one host connection with the client-side logic for viewport input.
type viewportClient struct {
	sdk.Client
	t          *testing.T
	conn       *host.Client
	state      sdk.State
	proposer   adapters.Proposer
	sendErrors []error // the result of each SendInput call
}

func attachViewportClient(t *testing.T, h *host.Host, session string) *viewportClient {
	t.Helper()
	v := &viewportClient{t: t, conn: h.Connect()}
	v.Client = v.conn
	var err error
	v.state, err = v.Attach(t.Context(), sdk.Target{Session: session}, sdk.Capabilities{CanPrompt: true})
	requireNoError(t, err)
	return v
}

func (v *viewportClient) SendInput(ctx context.Context, session string, batch []sdk.ViewportInput) error {
	err := v.Client.SendInput(ctx, session, batch)
	v.sendErrors = append(v.sendErrors, err)
	return err
}

// proposeSize runs one proposal round, as a client does on each update, at the simulated time elapsed.
func (v *viewportClient) proposeSize(width int, elapsed time.Duration) {
	if round := v.proposer.StartRound(&v.state, sdk.Size{Width: width, Height: 20}, time.Unix(0, 0).Add(elapsed)); round != nil {
		round.Run(v.t.Context(), v)
		v.proposer.FinishRound(round)
	}
}

func (v *viewportClient) waitUntil(condition func() bool) {
	v.t.Helper()
	for !condition() {
		update, err := v.Next(v.t.Context(), v.state.Header.ID)
		requireNoError(v.t, err)
		update.Apply(&v.state)
	}
}

func (v *viewportClient) waitForRecordedWidth(width int) {
	v.t.Helper()
	v.waitUntil(func() bool {
		var size sdk.Size
		return len(v.state.Invocations) > 0 && json.Unmarshal(v.state.Invocations[0].Payload, &size) == nil && size.Width == width
	})
}

func (v *viewportClient) assertSendErrors(expected ...error) {
	v.t.Helper()
	if !slices.EqualFunc(v.sendErrors, expected, errors.Is) {
		v.t.Fatalf("SendInput returned %v, expected %v", v.sendErrors, expected)
	}
}

func TestViewportInputHasOneController(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"read line; echo got-$line; stty size"}`))
	workspace := sdk.Workspace{
		Root:      env.ProjectDir,
		Dir:       env.ProjectDir,
		Home:      env.HomeDir,
		ConfigDir: env.HomeDir,
		DataDir:   env.HomeDir,
		Env:       env.Vars,
	}
	h, err := router.StartHost(
		host.Options{Workspace: workspace, Plugins: cli.BundledPlugins(), Flags: []config.Flag{{Key: "permissions.allow", Value: "Bash"}}},
	)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, h.Close(context.Background())) })
	const ms = time.Millisecond
	errRejected := sdk.ErrNotController

	// A command starts with the last proposed size minus the inset.
	first := attachViewportClient(t, h, "")
	id := first.state.Header.ID
	first.proposeSize(100, 0)
	requireNoError(t, first.Submit(t.Context(), id, sdk.Input{Text: "go"}))
	first.waitForRecordedWidth(96)
	first.proposeSize(100, 0)
	first.assertSendErrors()

	// The recorded size acknowledges a proposal, and its sender has control.
	first.proposeSize(84, 0)
	first.waitForRecordedWidth(80)
	first.proposeSize(84, time.Hour)
	first.assertSendErrors(nil)

	// A second client's input is rejected, and it retries at most every 250 ms.
	second := attachViewportClient(t, h, id)
	for _, elapsed := range []time.Duration{0, 100 * ms, 249 * ms, 250 * ms, 499 * ms} {
		second.proposeSize(64, elapsed)
	}
	second.assertSendErrors(errRejected, errRejected)
	invocation := second.state.Invocations[0].ID
	key := func(name, text string) sdk.ViewportInput {
		return sdk.ViewportInput{Invocation: invocation, Key: &sdk.Key{Name: name, Text: text}}
	}
	if err := second.Client.SendInput(
		t.Context(),
		id,
		[]sdk.ViewportInput{key("x", "x")},
	); sdk.ToError(
		err,
	).Code != "invocation_input_not_controller" {
		t.Fatalf("key input from the second client returned %v", err)
	}

	// Control transfers when the first client detaches, and again when the second disconnects.
	requireNoError(t, first.Detach(t.Context(), id))
	second.proposeSize(64, 500*ms)
	second.waitForRecordedWidth(60)
	second.assertSendErrors(errRejected, errRejected, nil)
	second.conn.Close()

	third := attachViewportClient(t, h, id)
	sameSize := sdk.ViewportInput{Invocation: invocation, Resize: &sdk.Size{Width: 60, Height: 20}}
	if third.SendInput(t.Context(), id, slices.Repeat([]sdk.ViewportInput{key("y", "y")}, 65)) == nil {
		t.Fatal("a batch of 65 inputs was accepted")
	}
	requireNoError(
		t,
		third.SendInput(t.Context(), id, append(slices.Repeat([]sdk.ViewportInput{sameSize}, 62), key("z", "z"), key("enter", ""))),
	)
	third.waitUntil(func() bool { return third.state.LastTurnEnd() != nil })
	env.Model.AssertRequestContains(t, `got-z\n20 60`)

	// A finished command gets no proposal, and resizing to the same size records no event.
	if inputs, _ := third.Propose(t.Context(), id, sdk.Size{Width: 30, Height: 20}); len(inputs) > 0 {
		t.Errorf("Propose after the command ended returned %+v", inputs)
	}
	recordings, _ := filepath.Glob(filepath.Join(env.HomeDir, "sessions", id, "recordings", "*.cast"))
	recorded, err := os.ReadFile(recordings[0])
	requireNoError(t, err)
	if strings.Count(string(recorded), `"r"`) != 2 {
		t.Errorf("the recording should have two resizes:\n%s", recorded)
	}
}
