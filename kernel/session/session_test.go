package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/kernel/session"
	"weft/kernel/session/sessiontest"
)

var requireNoError = sessiontest.RequireNoError

func waitForInterrupt(ctx context.Context, _ *session.Session) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestQueueAdvancesOnlyAfterSuccessOrRequest(t *testing.T) {
	for name, test := range map[string]struct {
		turnErr               error
		interrupt, sendQueued bool
		expectedQueueLength   int
	}{
		"success":            {},
		"failure":            {turnErr: errors.New("provider failed"), expectedQueueLength: 2},
		"interrupt":          {interrupt: true, expectedQueueLength: 2},
		"interrupt and send": {interrupt: true, sendQueued: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				results := make(chan error)
				s, _ := sessiontest.Start(t, func(ctx context.Context, _ *session.Session) error {
					select {
					case err := <-results:
						return err
					case <-ctx.Done():
						return ctx.Err()
					}
				})
				expected := []string{"a", "b", "c"}
				for _, text := range expected {
					requireNoError(t, s.Submit(sdk.Input{Text: text}, nil))
				}
				if test.interrupt {
					requireNoError(t, s.Interrupt(test.sendQueued))
				} else {
					results <- test.turnErr
				}
				synctest.Wait()
				state := sessiontest.GetState(t, s)
				var prompts []string
				for _, item := range state.Items {
					if item.Prompt != nil {
						prompts = append(prompts, item.Prompt.Text)
					}
				}
				if len(state.Queue) != test.expectedQueueLength ||
					!slices.Equal(prompts, expected[:3-test.expectedQueueLength]) {
					t.Errorf("prompts = %q, queue = %+v", prompts, state.Queue)
				}
			})
		})
	}
}

func TestAppendWithRetryStoresFrameAfterDiskRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, journal := sessiontest.Start(t, nil)
		requireNoError(t, s.Append(sdk.Frame{Title: &sdk.Title{Text: "first"}}))
		journal.SetWriteError(syscall.ENOSPC)
		if err := s.AppendWithRetry(sdk.Frame{Title: &sdk.Title{Text: "second"}}); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("AppendWithRetry = %v, expected ENOSPC", err)
		}
		time.Sleep(time.Minute)
		if sessiontest.GetState(t, s).Title != "second" || s.Idle() {
			t.Error("the unwritten frame must be in the state and prevent idleness")
		}
		journal.SetWriteError(nil)
		time.Sleep(time.Minute)
		if frames := journal.ReadFrames(); len(frames) != 2 || frames[1].Seq != 2 || !s.Idle() {
			t.Errorf("stored frames = %+v, expected both", frames)
		}
	})
}

func TestWithdrawRevertsHookSaves(t *testing.T) {
	s, _ := sessiontest.Start(t, waitForInterrupt)
	files := s.PluginHandle("files")
	requireNoError(t, s.Submit(sdk.Input{Text: "first"}, nil))
	requireNoError(t, sdk.Save(files, "key", 1, "previous"))
	stopTracking := s.TrackSaves(nil)
	requireNoError(t, sdk.Save(files, "key", 1, "from the hook"))
	requireNoError(t, s.Submit(sdk.Input{Text: "second", HookSaveSeqs: stopTracking()}, nil))
	requireNoError(t, s.Withdraw(sessiontest.GetState(t, s).Queue[0].ID))
	if actual, err := sdk.Load[string](files, "key", 1); actual != "previous" || err != nil {
		t.Errorf("Load = %q, %v; expected the previous value", actual, err)
	}
}

func TestNotifyOnceSkipsEqualNotifications(t *testing.T) {
	s, _ := sessiontest.Start(t, nil)
	for _, text := range []string{"a", "b", "a"} {
		s.PluginHandle("plugin").NotifyOnce(sdk.Notification{Text: text})
	}
	if items := sessiontest.GetState(t, s).Items; len(items) != 2 {
		t.Errorf("item count = %d, expected 2", len(items))
	}
}

func TestSessionMapDeletesValueWhenSessionCloses(t *testing.T) {
	cleaned := make(chan *int, 2)
	values := sdk.SessionMap[int]{Cleanup: func(value *int) { cleaned <- value }}
	first, _ := sessiontest.Start(t, nil)
	second, _ := sessiontest.Start(t, nil)
	value, other := values.Get(first.PluginHandle("a")), values.Get(second.PluginHandle("a"))
	if value == other || value != values.Get(first.PluginHandle("a")) {
		t.Fatal("expected one value for each session")
	}
	requireNoError(t, first.Close())
	if <-cleaned != value || !slices.Equal(values.Values(), []*int{other}) {
		t.Error("expected only the closed session's value to be deleted")
	}
}

func drawEphemeralFrame(t *rapid.T) sdk.Frame {
	text := rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "text")
	keyed := &sdk.KeyedView{Key: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")}
	if text != "" {
		keyed.View = view.NewText(view.RoleText, text)
	}
	return rapid.SampledFrom([]sdk.Frame{
		{Delta: &sdk.Delta{Text: text}}, {Delta: &sdk.Delta{Index: 1, Text: text}}, {Retry: &sdk.Retry{Reason: text}},
		{LiveView: keyed}, {Status: keyed}, {Pending: &sdk.Record{Title: text}},
		{Progress: &sdk.Progress{CallID: "call", Summary: text}},
	}).Draw(t, "frame")
}

func TestSlowSubscriberReachesSessionState(t *testing.T) {
	canceledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	rapid.Check(t, func(rt *rapid.T) {
		s, _ := sessiontest.Start(t, nil)
		subscription, client, err := s.Subscribe(sdk.Capabilities{})
		requireNoError(t, err)
		synchronize := func(rt *rapid.T) {
			expected, _ := json.Marshal(sessiontest.GetState(t, s))
			update, _ := subscription.Next(canceledCtx) // fails if there is no update
			if update.Snapshot != nil {
				client = *update.Snapshot
			}
			for _, f := range update.Frames {
				client.Apply(f)
			}
			if actual, _ := json.Marshal(client); string(actual) != string(expected) {
				rt.Fatalf("client state = %s, expected %s", actual, expected)
			}
		}
		rt.Repeat(map[string]func(*rapid.T){
			"read": synchronize,
			"broadcast": func(rt *rapid.T) {
				for _, f := range rapid.SliceOf(rapid.Custom(drawEphemeralFrame)).Draw(rt, "frames") {
					s.Broadcast(f)
				}
			},
			"reply": func(*rapid.T) {
				blocks := []sdk.ContentBlock{{Kind: sdk.BlockCall, CallID: "call"}}
				requireNoError(t, s.Append(sdk.Frame{Reply: &sdk.Reply{Blocks: blocks}}))
			},
		})
		synchronize(rt)
	})
}

func TestBacklogOverflowYieldsSnapshot(t *testing.T) {
	s, _ := sessiontest.Start(t, nil)
	subscription, _, err := s.Subscribe(sdk.Capabilities{})
	requireNoError(t, err)
	const frameCount = 2000
	for range frameCount {
		requireNoError(t, s.Append(sdk.Frame{Title: &sdk.Title{}}))
	}
	update, err := subscription.Next(t.Context())
	if err != nil || update.Snapshot == nil || update.Snapshot.Generation != frameCount {
		t.Errorf("Next = %+v, %v; expected a current snapshot", update, err)
	}
}
