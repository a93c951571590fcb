package toolcatalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
)

var errUnavailable = errors.New("source is unavailable")

// A fakePlugin has one tool source, which waits for delay and then returns err or its tools.
type fakePlugin struct {
	id         string
	registered []sdk.Tool

	mu        sync.Mutex
	names     string
	delay     time.Duration
	err       error
	policy    sdk.CachePolicy
	callCount int
	revision  int64
}

func newTools(names string) (tools []sdk.Tool) {
	for name := range strings.FieldsSeq(names) {
		tools = append(tools, sdk.Tool{Spec: sdk.ToolSpec{Name: name, Schema: json.RawMessage(`{}`)}, Deferrable: true})
	}
	return tools
}

func (f *fakePlugin) Manifest() sdk.Manifest { return sdk.Manifest{ID: f.id, SDK: "*"} }

func (f *fakePlugin) Register(r *sdk.Registrar) error {
	r.Tools = f.registered
	discover := func(ctx context.Context) (sdk.ToolListing, error) {
		f.mu.Lock()
		f.callCount++
		listing, delay, err := sdk.ToolListing{Tools: newTools(f.names), CachePolicy: f.policy}, f.delay, f.err
		f.mu.Unlock()
		select {
		case <-time.After(delay):
			return listing, err
		case <-ctx.Done():
			return sdk.ToolListing{}, cmp.Or(err, ctx.Err())
		}
	}
	r.Source(func() sdk.DynamicContributions {
		return sdk.DynamicContributions{Discoveries: []sdk.Discovery{{ID: f.id, Revision: f.revision, Discover: discover}}}
	})
	return nil
}

func (f *fakePlugin) setResult(names string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names, f.err, f.delay = names, err, 0
}

type catalogFixture struct {
	*Catalog
	t            *testing.T
	fakes        []*fakePlugin
	sentPreamble *sdk.Preamble
	retryCount   int

	mu            sync.Mutex
	notifications []string
}

// runWithFakeClock runs test in a synctest bubble. Unless isColdStart is set, the first plugin registers the tool
// "own".
func runWithFakeClock(t *testing.T, isColdStart bool, fakes []*fakePlugin, test func(fixture *catalogFixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		fixture := &catalogFixture{t: t, fakes: fakes}
		if !isColdStart {
			fakes[0].registered = append(fakes[0].registered, sdk.Tool{Spec: newTools("own")[0].Spec})
		}
		notify := func(n sdk.Notification) {
			fixture.mu.Lock()
			defer fixture.mu.Unlock()
			fixture.notifications = append(fixture.notifications, n.Text)
		}
		fixture.Catalog = New(registry.New(sdk.Workspace{}, notify), notify)
		fixture.loadPlugins("")
		test(fixture)
		time.Sleep(time.Hour) // wait for background discoveries to finish
	})
}

func (fixture *catalogFixture) loadPlugins(reloadID string) {
	var candidates []registry.Candidate
	for _, f := range fixture.fakes {
		candidates = append(candidates, registry.Candidate{Plugin: f, Manifest: f.Manifest()})
	}
	fixture.plugins.Load(candidates, reloadID)
}

func (fixture *catalogFixture) newRequest() Request {
	return Request{IsDenied: func(string) bool { return false }, Timeout: DefaultTimeout,
		SentPreamble: fixture.sentPreamble, Retry: func(sdk.Retry) { fixture.retryCount++ }}
}

// expectPin checks the tool names in a new snapshot, and how long Pin blocked.
func (fixture *catalogFixture) expectPin(expectedNames string, expectedDuration time.Duration) *Snapshot {
	fixture.t.Helper()
	startTime := time.Now()
	s, err := fixture.Pin(fixture.t.Context(), fixture.newRequest())
	if err != nil {
		fixture.t.Fatal(err)
	}
	var names []string
	for _, spec := range s.Specs {
		names = append(names, spec.Name)
	}
	if actual := strings.Join(names, " "); actual != expectedNames || time.Since(startTime) != expectedDuration {
		fixture.t.Errorf("tools = %q after %v, expected %q after %v",
			actual, time.Since(startTime), expectedNames, expectedDuration)
	}
	return s
}

// expectRoute checks the plugin that name routes to, or the routing error.
func (fixture *catalogFixture) expectRoute(s *Snapshot, name, expected string) {
	fixture.t.Helper()
	tool, err := s.Route(name)
	if err == nil && tool.Owner.ID != expected || err != nil && !strings.Contains(err.Error(), expected+":") &&
		!strings.HasPrefix(err.Error(), expected) {
		fixture.t.Errorf("%s routes to %v, %v; expected %s", name, tool, err, expected)
	}
}

func (fixture *catalogFixture) expectCallCounts(expected ...int) {
	fixture.t.Helper()
	synctest.Wait()
	for i, f := range fixture.fakes {
		if f.callCount != expected[i] {
			fixture.t.Errorf("%s was called %d times, expected %d", f.id, f.callCount, expected[i])
		}
	}
}

func TestCatalogCachesOnlyStableListings(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{
		{id: "stable", policy: sdk.CachePolicy{Version: 1, RuntimeStable: true}}, {id: "absent"},
		{id: "false", policy: sdk.CachePolicy{Version: 1}},
		{id: "newer", policy: sdk.CachePolicy{Version: 2, RuntimeStable: true}},
	}, func(fixture *catalogFixture) {
		fixture.expectPin("own", 0)
		fixture.expectPin("own", 0)
		fixture.expectCallCounts(1, 2, 2, 2)
		fixture.loadPlugins("stable")
		fixture.expectPin("own", 0)
		fixture.expectCallCounts(2, 3, 3, 3)
	})
}

func TestPermissionIsNotCachedWithAListing(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x",
		policy: sdk.CachePolicy{Version: 1, RuntimeStable: true}}}, func(fixture *catalogFixture) {
		fixture.expectPin("own x", 0)
		req := fixture.newRequest()
		req.IsDenied = func(tool string) bool { return tool == "x" }
		if s, _ := fixture.Pin(t.Context(), req); len(s.Specs) != 1 {
			t.Errorf("Specs = %v", s.Specs)
		}
	})
}

func TestSharedDiscoveryHonorsEachCallerTimeout(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x", delay: 7 * time.Second}}, func(fixture *catalogFixture) {
		var callers sync.WaitGroup
		callers.Go(func() { fixture.expectPin("own", DefaultTimeout) })
		callers.Go(func() { fixture.expectPin("own", DefaultTimeout) })
		fixture.expectCallCounts(1)
		longRequest := fixture.newRequest()
		longRequest.Timeout = time.Minute
		s, _ := fixture.Pin(fixture.t.Context(), longRequest)
		callers.Wait()
		fixture.expectRoute(s, "x", "a")
		fixture.expectCallCounts(2)
	})
}

func TestCanceledCallerDoesNotAffectOthers(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x", delay: 3 * time.Second}}, func(fixture *catalogFixture) {
		shortCtx, cancel := context.WithTimeout(fixture.t.Context(), time.Second)
		defer cancel()
		var other sync.WaitGroup
		other.Go(func() { fixture.expectPin("own x", 3*time.Second) })
		if _, err := fixture.Pin(shortCtx, fixture.newRequest()); err == nil {
			t.Error("discovery was not canceled")
		}
		other.Wait()
		fixture.expectCallCounts(1)
	})
}

func TestSourceTimeoutDelaysOneTurn(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", delay: time.Hour}, {id: "b", delay: time.Hour},
		{id: "c", names: "z", delay: 4 * time.Second}}, func(fixture *catalogFixture) {
		fixture.expectPin("own z", DefaultTimeout)
		fixture.fakes[2].setResult("z", nil)
		fixture.expectPin("own z", slowSourceTimeout)
		time.Sleep(DefaultTimeout)
		fixture.expectPin("own z", 0) // both are backing off
		fixture.fakes[0].setResult("x", nil)
		time.Sleep(maxBackoff)
		fixture.expectPin("own x z", slowSourceTimeout)
		if len(fixture.notifications) != 2 {
			t.Errorf("notifications = %q", fixture.notifications)
		}
	})
}

func TestSnapshotIsPinnedUntilPluginReload(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x"}, {id: "b", names: "y"}}, func(fixture *catalogFixture) {
		pinned := fixture.expectPin("own x y", 0)
		fixture.fakes[0].setResult("new", nil)
		fixture.fakes[1].setResult("", errUnavailable)
		fixture.expectPin("own new", 0)
		fixture.expectRoute(pinned, "y", "b")
		fixture.expectRoute(pinned, "new", "there is no tool")
		fixture.expectCallCounts(2, 2)
		fixture.loadPlugins("a")
		fixture.expectRoute(pinned, "x", "unavailable")
		fixture.expectRoute(pinned, "y", "b")
	})
}

func TestCatalogRetriesOnlyTransientFailures(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "bad name", names: "a.b"}, {id: "malformed", err: sdk.ErrMalformed},
		{id: "down", err: errUnavailable}}, func(fixture *catalogFixture) {
		fixture.expectRoute(fixture.expectPin("own", 0), "typo", "unavailable")
		fixture.expectPin("own", 0)
		fixture.expectPin("own", 0)
		fixture.expectCallCounts(1, 1, 2)
		fixture.fakes[2].setResult("x", nil)
		time.Sleep(initialBackoff)
		fixture.expectPin("own x", 0)
		fixture.expectCallCounts(1, 1, 3)
	})
}

func TestRecoverPreservesRoutesAndAddsMissingTools(t *testing.T) {
	plugins := []*fakePlugin{{id: "a", err: errUnavailable}, {id: "b", names: "shared"}}
	runWithFakeClock(t, false, plugins, func(fixture *catalogFixture) {
		partial := fixture.expectPin("own shared", 0)
		if fixture.Recover(t.Context(), partial, []string{"shared"}) != partial {
			t.Error("Recover ran although no tool was missing")
		}
		fixture.fakes[0].setResult("shared x", nil)
		recovered := fixture.Recover(fixture.t.Context(), partial, []string{"own", "x"})
		fixture.expectRoute(recovered, "x", "a")
		fixture.expectRoute(recovered, "shared", "b")
		fixture.expectRoute(recovered, "typo", "there is no tool")
		fixture.expectRoute(partial, "x", "unavailable")
		fixture.expectCallCounts(2, 1)
	})
}

func TestDefinitionRemainsWhileSourceFails(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x"}, {id: "b", names: "y"}}, func(fixture *catalogFixture) {
		first := fixture.expectPin("own x y", 0)
		fixture.sentPreamble = &sdk.Preamble{Tools: first.Specs, Sources: first.Sources}
		fixture.fakes[0].setResult("", errUnavailable)
		fixture.expectRoute(fixture.expectPin("own x y", 0), "x", "unavailable")
		fixture.fakes[0].setResult("", nil)
		fixture.expectPin("own y", 0)
	})
}

func TestColdStartRetriesDiscovery(t *testing.T) {
	plugins := []*fakePlugin{{id: "a", err: errUnavailable}, {id: "b", err: sdk.ErrMalformed}}
	runWithFakeClock(t, true, plugins, func(fixture *catalogFixture) {
		_, err := fixture.Pin(fixture.t.Context(), fixture.newRequest())
		if !errors.Is(err, errUnavailable) || fixture.retryCount != maxColdStartRetries {
			t.Errorf("after %d retries: %v", fixture.retryCount, err)
		}
		shortCtx, cancel := context.WithTimeout(fixture.t.Context(), coldStartRetryDelay/2)
		defer cancel()
		if _, err := fixture.Pin(shortCtx, fixture.newRequest()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the wait was not canceled: %v", err)
		}
		time.AfterFunc(time.Second, func() { fixture.fakes[0].setResult("x", nil) })
		fixture.expectPin("x", 3*coldStartRetryDelay)
	})
}

func TestEmptySelectionSkipsDiscovery(t *testing.T) {
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: "x"}}, func(fixture *catalogFixture) {
		req := fixture.newRequest()
		req.Choice = config.Selection{Default: "none"}
		if s, err := fixture.Pin(fixture.t.Context(), req); err != nil || len(s.Specs) > 0 {
			t.Errorf("got %v, %v", s, err)
		}
		fixture.expectCallCounts(0)
	})
}

func TestManyToolsAreFoundBySearch(t *testing.T) {
	toolNames := ""
	for i := range sdk.MaxDeferrable {
		toolNames += fmt.Sprint(" t", i)
	}
	describe := func(specs []sdk.ToolSpec) string { return fmt.Sprint(len(specs)) }
	finder := sdk.Tool{Spec: newTools("find")[0].Spec, Finder: &sdk.ToolFinder{Describe: describe}}
	runWithFakeClock(t, false, []*fakePlugin{{id: "a", names: toolNames, registered: []sdk.Tool{finder}}, {id: "b"}},
		func(fixture *catalogFixture) {
			fixture.expectPin("own"+toolNames, 0)
			fixture.fakes[1].setResult("more", nil)
			s := fixture.expectPin("own find", 0)
			fixture.expectRoute(s, "t7", "a")
			fixture.sentPreamble = &sdk.Preamble{Tools: s.Specs, Sources: s.Sources}
			fixture.fakes[0].setResult("", errUnavailable)
			s = fixture.expectPin("own find", 0)
			if s.Specs[1].Description != "41" {
				t.Errorf("the finder's description changed to %q", s.Specs[1].Description)
			}
		})
}

func TestNewRevisionResetsBackoff(t *testing.T) {
	f := &fakePlugin{id: "a", err: errUnavailable}
	runWithFakeClock(t, false, []*fakePlugin{f}, func(fixture *catalogFixture) {
		fixture.expectPin("own", 0)
		fixture.expectPin("own", 0)
		f.setResult("x", nil)
		fixture.expectPin("own", 0)
		f.revision++
		fixture.expectPin("own x", 0)
		fixture.expectCallCounts(3)
	})
}

func TestTimedOutSourceReportsItsError(t *testing.T) {
	plugins := []*fakePlugin{{id: "a", delay: time.Hour, err: errUnavailable}}
	runWithFakeClock(t, false, plugins, func(fixture *catalogFixture) {
		fixture.expectPin("own", DefaultTimeout)
		if len(fixture.notifications) != 1 || !strings.Contains(fixture.notifications[0], errUnavailable.Error()) {
			t.Errorf("notifications = %q", fixture.notifications)
		}
	})
}
