package host_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"weft/kernel/config"
	"weft/kernel/sdk"
)

func TestPluginsLoadInDependencyOrderAndStopInReverse(t *testing.T) {
	var log []string
	newLoggingPlugin := func(m sdk.Manifest) testPluginSpec {
		return testPluginSpec{
			Manifest: m,
			register: func(r *sdk.Registrar) error {
				log = append(log, "register "+m.ID)
				r.Service(sdk.Service{Key: m.ID + "/v1", Value: m.ID})
				return nil
			},
			start: func(h sdk.Host) error {
				service, _ := h.Service("index/v1")
				log = append(log, "start "+m.ID+" with "+service.(string))
				return nil
			},
			stop: func() { log = append(log, "stop "+m.ID) },
		}
	}
	newHostFixture(t).startHost(
		newLoggingPlugin(sdk.Manifest{ID: "user", Requires: []string{"service:index/v1"}}),
		newLoggingPlugin(sdk.Manifest{ID: "index", Provides: []string{"service:index/v1"}}),
	).close()
	expected := []string{"register index", "register user", "start index with index", "start user with index",
		"stop user", "stop index"}
	if !slices.Equal(log, expected) {
		t.Errorf("events = %q", log)
	}
}

func TestFailedPluginDisablesDependents(t *testing.T) {
	registerThen := func(then func() error) func(*sdk.Registrar) error {
		return func(r *sdk.Registrar) error {
			r.Command(sdk.Command{Spec: sdk.CommandSpec{Name: "leftover"}})
			return then()
		}
	}
	succeed := registerThen(func() error { return nil })
	for name, test := range map[string]struct {
		failingPlugin testPluginSpec
		cause         string
	}{
		"unmet requirement": {testPluginSpec{Requires: []string{"tool:Missing"},
			register: succeed}, "tool:Missing"},
		"cycle": {testPluginSpec{Requires: []string{"x:dependent"},
			register: succeed}, "cycle"},
		"SDK range": {testPluginSpec{SDK: "^9", register: succeed}, "needs SDK ^9"},
		"error":     {testPluginSpec{register: registerThen(func() error { return errors.New("test error") })}, "test error"},
		"panic":     {testPluginSpec{register: registerThen(func() error { panic("test panic") })}, "test panic"},
		"error in Start": {testPluginSpec{register: succeed,
			start: func(sdk.Host) error { return errors.New("start failed") }}, "start failed"},
		"panic in Go": {testPluginSpec{register: succeed, start: func(h sdk.Host) error {
			h.Go(func(context.Context) { panic("background panic") })
			return nil
		}}, "background panic"},
	} {
		t.Run(name, func(t *testing.T) {
			test.failingPlugin.ID, test.failingPlugin.Provides = "broken", []string{"x:broken"}
			dependent := testPluginSpec{ID: "dependent", Provides: []string{"x:dependent"},
				Requires: []string{"x:broken"}, register: succeed}
			fixture := newHostFixture(t).startHost(test.failingPlugin, dependent)
			fixture.waitUntil(func() bool { return strings.Count(fixture.notificationText(), "is disabled") >= 2 })
			assertContainsInOrder(t, fixture.notificationText(), test.cause)
			if menu, _ := fixture.client.Menu(t.Context()); len(menu.Commands) > 0 {
				t.Errorf("commands of disabled plugins remain: %v", menu.Commands)
			}
			if end := fixture.runTurn("hello"); end.Outcome != sdk.TurnDone {
				t.Errorf("the session did not continue: %+v", end)
			}
		})
	}
}

func TestSettingsSelectPluginsAndTools(t *testing.T) {
	optInPlugin := newToolPlugin("Extra", sdk.Traits{}, nil)
	optInPlugin.OptIn = true
	optInTool := newPlugin("test.rare", func(r *sdk.Registrar) {
		r.Tool(sdk.Tool{Spec: sdk.ToolSpec{Name: "Rare"}, OptIn: true})
	})
	for settings, expected := range map[string]string{
		"":                                       "Echo",
		"plugins.enabled=test.Extra":             "Echo Extra",
		"plugins.default=all tools.default=all":  "Echo Extra Rare",
		"tools.default=none tools.enabled=Rare":  "Rare",
		"tools.enabled=Echo tools.disabled=echo": "",
		"plugins.default=none plugins.enabled=test.base plugins.enabled=test.Extra": "Extra",
	} {
		fixture := newHostFixture(t)
		for setting := range strings.FieldsSeq(settings) {
			key, value, _ := strings.Cut(setting, "=")
			fixture.flags = append(fixture.flags, config.Flag{Name: key, Key: key, Value: value})
		}
		fixture.startHost(newEchoPlugin(), optInPlugin, optInTool).runTurn("hello")
		var names []string
		for _, spec := range fixture.lastRequest().Tools {
			names = append(names, spec.Name)
		}
		if actual := strings.Join(names, " "); actual != expected {
			t.Errorf("with %q the tools are %q, expected %q", settings, actual, expected)
		}
	}
}

func TestTurnPinsDynamicTools(t *testing.T) {
	var contributions atomic.Pointer[sdk.DynamicContributions]
	contributions.Store(&sdk.DynamicContributions{})
	sourcePlugin := newPlugin("test.source", func(r *sdk.Registrar) {
		r.Source(func() sdk.DynamicContributions { return *contributions.Load() })
		r.Command(sdk.Command{Spec: sdk.CommandSpec{Name: "fill"},
			Run: func(context.Context, sdk.CommandContext) (sdk.CommandOutcome, error) {
				var registrar sdk.Registrar
				err := newEchoPlugin().register(&registrar)
				contributions.Store(&registrar.DynamicContributions)
				return sdk.CommandOutcome{}, err
			}})
	})
	fixture := newHostFixture(t, toolCallReply("Echo {}"), textReply("no"), toolCallReply(`Echo {"n":2}`))
	fixture.startHost(newAllowAllPolicy(), sourcePlugin)
	fixture.runTurn("first")
	assertContainsInOrder(t, fixture.lastRequestText(), `no tool named "Echo"`)
	before := fixture.lastRequest().HistoryResetSeq
	_, err := fixture.client.Run(t.Context(), fixture.sessionID(), sdk.CommandLine{Name: "fill"})
	fixture.requireNoError(err)
	fixture.runTurn("second")
	assertContainsInOrder(t, fixture.lastRequestText(), `tool: {"n":2}`)
	if fixture.lastRequest().HistoryResetSeq == before {
		t.Error("another set of tools did not reset the history")
	}
}

func TestObserversReceiveSessionTurnAndFrameEvents(t *testing.T) {
	var log []string
	fixture := newHostFixture(t).startHost(newHookPlugin(sdk.Hook{
		OnSession: func(_ sdk.Session, open bool) { log = append(log, map[bool]string{true: "open", false: "close"}[open]) },
		OnTurn: func(_ sdk.Session, end *sdk.TurnEnd) {
			log = append(log, map[bool]string{true: "start", false: "end"}[end == nil])
		},
		OnFrame: func(_ sdk.Session, f sdk.Frame) {
			if f.Prompt != nil {
				log = append(log, f.Prompt.Text)
			}
		},
	}))
	fixture.runTurn("hello")
	fixture.close()
	if actual := strings.Join(log, " "); actual != "open start hello end close" {
		t.Errorf("events = %q", actual)
	}
}
