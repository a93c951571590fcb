package host_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/host"
	"weft/kernel/router"
	"weft/kernel/sdk"
)

// An eventLog records hook calls in order.
type eventLog struct {
	mu     sync.Mutex
	events []string
}

func (l *eventLog) addEvent(event string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, event)
	return nil
}

func (l *eventLog) assertEvents(t *testing.T, expected ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.events, expected) {
		t.Fatalf("events = %q, expected %q", l.events, expected)
	}
}

func newLoggingHook(log *eventLog) sdk.Hook {
	return sdk.Hook{
		AfterOpen:   func(context.Context, sdk.Session) error { return log.addEvent("open") },
		BeforeClose: func(context.Context, sdk.Session) error { return log.addEvent("close") },
		BeforeTurn:  func(context.Context, sdk.Session) error { return log.addEvent("turn") },
		AfterTurn: func(_ context.Context, _ sdk.Session, end sdk.TurnEnd) error {
			return log.addEvent(string(end.Outcome))
		},
		BeforeRun: func(context.Context, sdk.Session, sdk.ToolUse) error { return log.addEvent("before run") },
		AfterRun:  func(context.Context, sdk.Session, sdk.ToolUse) error { return log.addEvent("after run") },
		AfterTool: func(context.Context, sdk.Session, sdk.ToolUse, sdk.ToolResult) (sdk.HookVerdict, error) {
			return sdk.HookVerdict{}, log.addEvent("after tool")
		},
	}
}

func TestLifecycleHooksRunSynchronouslyInOrder(t *testing.T) {
	log := &eventLog{}
	fixture := newHostFixture(t, toolCallReply("Echo {}")).startHost(newAllowAllPolicy(), newEchoPlugin(),
		newHookPlugin(newLoggingHook(log)))
	log.assertEvents(t, "open")
	fixture.runTurn("go")
	log.assertEvents(t, "open", "turn", "before run", "after tool", "after run", "done")
	fixture.close()
	log.assertEvents(t, "open", "turn", "before run", "after tool", "after run", "done", "close")
}

func TestAfterRunAndAfterTurnFollowAnInterrupt(t *testing.T) {
	log, started := &eventLog{}, make(chan struct{})
	blocking := newToolPlugin("Block", sdk.Traits{Interruptible: true}, func(ctx context.Context, _ sdk.Call) string {
		close(started)
		<-ctx.Done()
		return ""
	})
	fixture := newHostFixture(t, toolCallReply("Block {}"))
	fixture.startHost(newAllowAllPolicy(), blocking, newHookPlugin(newLoggingHook(log)))
	fixture.submitPrompt("go")
	<-started
	fixture.requireNoError(fixture.client.Interrupt(t.Context(), fixture.sessionID(), false))
	fixture.waitForTurnEnd()
	log.assertEvents(t, "open", "turn", "before run", "after run", "interrupted")
}

func TestBeforeRunErrorRefusesTheCall(t *testing.T) {
	refusing := newHookPlugin(sdk.Hook{BeforeRun: func(context.Context, sdk.Session, sdk.ToolUse) error {
		return errors.New("snapshot failed")
	}})
	fixture := newHostFixture(t, toolCallReply(`Echo {"n":7}`)).startHost(newAllowAllPolicy(), newEchoPlugin(), refusing)
	fixture.runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), "tool: snapshot failed")
}

func TestHooksRunInAscendingOrder(t *testing.T) {
	log := &eventLog{}
	fixture := newHostFixture(t).startHost(newPlugin("test.ordered", func(r *sdk.Registrar) {
		for _, order := range []int{1, -1, 0} {
			r.Hook(sdk.Hook{ID: fmt.Sprint(order), Order: order, BeforeTurn: func(context.Context, sdk.Session) error {
				return log.addEvent(fmt.Sprint(order))
			}})
		}
	}))
	fixture.runTurn("go")
	log.assertEvents(t, "-1", "0", "1")
}

func TestBlockedObserverGetsTurnEventsAndDroppedFramesAreReported(t *testing.T) {
	const frameCount = 3000
	unblock, turnEnded := make(chan struct{}), make(chan struct{})
	observer := newHookPlugin(sdk.Hook{
		OnFrame: func(sdk.Session, sdk.Frame) { <-unblock },
		OnTurn: func(_ sdk.Session, end *sdk.TurnEnd) {
			if end != nil {
				close(turnEnded)
			}
		},
	})
	saving := newToolPlugin("Save", sdk.Traits{}, func(_ context.Context, call sdk.Call) string {
		for i := range frameCount {
			if err := sdk.Save(call.Session, "count", 1, i); err != nil {
				t.Error(err)
			}
		}
		return "saved"
	})
	fixture := newHostFixture(t, toolCallReply("Save {}")).startHost(newAllowAllPolicy(), saving, observer)
	fixture.runTurn("go")
	close(unblock)
	<-turnEnded
	fixture.waitUntil(func() bool { return strings.Contains(fixture.notificationText(), "test.hook is too slow and missed") })
}

func TestAttachProceedsWhileAnotherSessionOpens(t *testing.T) {
	entered, unblock := make(chan struct{}), make(chan struct{})
	fixture := newHostFixture(t).startHost(newPlugin("test.worktrees", func(r *sdk.Registrar) {
		r.Service(sdk.Service{Key: string(sdk.WorktreeService), Value: blockingWorktrees{entered, unblock}})
	}))
	blocked := make(chan error)
	go func() {
		_, err := fixture.host.Connect().Attach(t.Context(), sdk.Target{Worktree: true}, sdk.Capabilities{})
		blocked <- err
	}()
	<-entered
	_, err := fixture.client.Attach(t.Context(), sdk.Target{}, sdk.Capabilities{})
	fixture.requireNoError(err)
	close(unblock)
	if err := <-blocked; !errors.Is(err, errNoWorktree) {
		t.Fatalf("blocked Attach returned %v, expected %v", err, errNoWorktree)
	}
}

var errNoWorktree = errors.New("no worktree")

type blockingWorktrees struct{ entered, unblock chan struct{} }

func (w blockingWorktrees) Create(context.Context, string) (string, error) {
	close(w.entered)
	<-w.unblock
	return "", errNoWorktree
}

func (blockingWorktrees) Acquire(context.Context, string) (func(), error) { return nil, errNoWorktree }

func TestOpenHookCanAttachToItsOwnSession(t *testing.T) {
	var sessions sdk.Sessions
	log := &eventLog{}
	reentrant := newHookPlugin(sdk.Hook{AfterOpen: func(ctx context.Context, s sdk.Session) error {
		client, disconnect := sessions.Connect()
		defer disconnect()
		_, err := client.Attach(ctx, sdk.Target{Session: s.ID()}, sdk.Capabilities{})
		return log.addEvent(fmt.Sprint("attach: ", errors.Join(err, client.Detach(ctx, s.ID()))))
	}})
	reentrant.start = func(h sdk.Host) (err error) {
		sessions, err = sdk.SessionsService.Lookup(h)
		return err
	}
	fixture := newHostFixture(t).startHost(reentrant)
	log.assertEvents(t, "attach: <nil>")
	if end := fixture.runTurn("go"); end.Outcome != sdk.TurnDone {
		t.Fatalf("turn ended as %+v", end)
	}
}

func TestPoolConnectProceedsWhileAnotherProjectStarts(t *testing.T) {
	entered, unblock := make(chan struct{}), make(chan struct{})
	slow := testPluginSpec{ID: "test.slow",
		start: func(sdk.Host) error { close(entered); <-unblock; return nil }}
	pool := router.NewPool()
	connect := func(plugins ...sdk.Plugin) {
		root := t.TempDir()
		workspace := sdk.Workspace{Root: root, Dir: root, ConfigDir: root, DataDir: root}
		if _, err := pool.Connect(host.Options{Workspace: workspace, Plugins: plugins}); err != nil {
			t.Error(err)
		}
	}
	var starting sync.WaitGroup
	starting.Go(func() { connect(testPlugin{slow}) })
	<-entered
	connect()
	close(unblock)
	starting.Wait()
	if err := pool.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}
