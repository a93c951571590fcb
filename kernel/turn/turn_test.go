package turn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/session/sessiontest"
	"weft/kernel/toolcatalog"
)

var requireNoError = sessiontest.RequireNoError

type testPlugin struct {
	id       string
	register func(r *sdk.Registrar)
}

func (p testPlugin) Manifest() sdk.Manifest {
	return sdk.Manifest{ID: p.id, Version: "1.0.0", SDK: "*"}
}

func (p testPlugin) Register(r *sdk.Registrar) error {
	p.register(r)
	return nil
}

func loadPlugins(t *testing.T, plugins ...testPlugin) *registry.Registry {
	var candidates []registry.Candidate
	for _, p := range plugins {
		candidates = append(candidates, registry.Candidate{Plugin: p, Manifest: p.Manifest()})
	}
	loaded := registry.New(sdk.Workspace{}, func(n sdk.Notification) { t.Error(n.Text) })
	added, _ := loaded.Load(candidates, "")
	loaded.Start(added, func(*registry.Instance) sdk.Host { return nil })
	return loaded
}

// newGuardPlugin returns a BeforeTool hook with action, and one policy for each of permissions.
// A temporary rule for the tool overrides the permission.
func newGuardPlugin(action sdk.HookAction, permissions ...sdk.Permission) testPlugin {
	return testPlugin{"test.guard", func(r *sdk.Registrar) {
		beforeTool := func(context.Context, sdk.Session, sdk.ToolUse) (sdk.HookVerdict, error) {
			return sdk.HookVerdict{Action: action}, nil
		}
		r.Hook(sdk.Hook{ID: "guard", BeforeTool: beforeTool})
		for _, permission := range permissions {
			r.Policy(sdk.Policy{Decide: func(_ context.Context, req sdk.PolicyRequest) (sdk.PolicyDecision, error) {
				if slices.Contains(req.TemporaryRules.Allow, req.Tool) {
					return sdk.PolicyDecision{Permission: sdk.PermissionAllow}, nil
				}
				return sdk.PolicyDecision{Permission: permission}, nil
			}})
		}
	}}
}

// answerPrompts attaches a client that answers every question with choice.
func answerPrompts(t *testing.T, s *session.Session, choice string) {
	subscription, _, err := s.Subscribe(sdk.Capabilities{CanPrompt: true})
	requireNoError(t, err)
	go func() {
		for {
			update, err := subscription.Next(t.Context())
			if err != nil {
				return
			}
			for _, f := range update.Frames {
				if f.Question != nil {
					_ = s.Answer(sdk.Answer{Question: f.Question.ID, Choice: choice}) // a failure blocks the test
				}
			}
		}
	}()
}

// runScriptedTurn runs a turn in which the model calls the tool Probe once, and returns that call's result.
func runScriptedTurn(t *testing.T, guard testPlugin, choice string) *sdk.ToolResult {
	replies := [][]sdk.ContentBlock{
		{{Kind: sdk.BlockCall, CallID: "1", Tool: "Probe", Input: json.RawMessage("{}")}},
		{{Kind: sdk.BlockText, Text: "done"}},
	}
	plugins := loadPlugins(t, guard, testPlugin{"test.model", func(r *sdk.Registrar) {
		r.Tool(sdk.Tool{
			Spec: sdk.ToolSpec{Name: "Probe", Description: "Probes.", Schema: json.RawMessage(`{"type":"object"}`)},
			Call: func(context.Context, sdk.Call) (sdk.ToolResult, error) { return sdk.ToolResult{Text: "ran"}, nil },
		})
		r.Provider(sdk.Provider{
			ID: "scripted", DefaultModel: "model",
			Model: func(string) (sdk.Model, error) { return sdk.Model{}, nil },
			Stream: func(context.Context, sdk.Request, sdk.Stream) (sdk.Reply, error) {
				reply := sdk.Reply{Blocks: replies[0], Stop: sdk.StopDone}
				replies = replies[1:]
				return reply, nil
			},
		})
	}})
	setup := Setup{
		Plugins: plugins, Catalog: toolcatalog.New(plugins, func(sdk.Notification) {}), Ledger: &Ledger{},
		Tools: config.Selection{Default: "standard"}, ToolsTimeout: time.Second,
		WorkingDir: func(*session.Session) string { return "/project" },
	}
	s, _ := sessiontest.Start(t, func(ctx context.Context, s *session.Session) error { return Run(ctx, s, setup) })
	if choice != "" {
		answerPrompts(t, s, choice)
	}
	requireNoError(t, s.Submit(sdk.Input{Text: "probe"}, nil))
	synctest.Wait()
	state := sessiontest.GetState(t, s)
	if state.FinalReplyText() != "done" {
		t.Fatalf("the turn did not finish: %+v", state.LastTurnEnd())
	}
	return state.Items[slices.IndexFunc(state.Items, func(item sdk.Item) bool { return item.Call != nil })].Call.Result
}

func TestModelAndPluginCallsGetSameAuthorization(t *testing.T) {
	const allow, ask, deny = sdk.PermissionAllow, sdk.PermissionAsk, sdk.PermissionDeny
	for name, test := range map[string]struct {
		guard                 testPlugin
		choice                string // empty for a non-interactive session
		expectedDecision      sdk.Permission
		isAllowed, isPrompted bool
	}{
		"all allow":       {newGuardPlugin("", allow, allow), "", allow, true, false},
		"one denies":      {newGuardPlugin("", allow, ask, deny), choiceOnce, deny, false, false},
		"approved":        {newGuardPlugin("", allow, ask), choiceOnce, ask, true, true},
		"declined":        {newGuardPlugin("", ask), choiceDeny, ask, false, true},
		"non-interactive": {newGuardPlugin("", ask), "", ask, false, true},
		"no policy":       {newGuardPlugin(""), choiceOnce, ask, true, true},
		"hook asks":       {newGuardPlugin(sdk.ActionAsk, allow), choiceOnce, allow, true, true},
		"hook denies":     {newGuardPlugin(sdk.ActionDeny, allow), choiceOnce, allow, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result := runScriptedTurn(t, test.guard, test.choice)
				if (result.Text == "ran") != test.isAllowed || result.Denied == test.isAllowed {
					t.Errorf("result of the model's call = %+v", result)
				}
				s, _ := sessiontest.Start(t, nil)
				if test.choice != "" {
					answerPrompts(t, s, test.choice)
				}
				plugins := loadPlugins(t, test.guard)
				req := sdk.AuthorizeRequest{Tool: "Probe", Input: json.RawMessage("{}")}
				authorization, err := Authorize(t.Context(), s, plugins, req)
				if (err == nil) != test.isAllowed || authorization.Prompted != test.isPrompted {
					t.Errorf("Authorize = %+v, %v", authorization, err)
				}
				if actual := EvaluatePolicies(t.Context(), s, plugins, req); actual.Permission != test.expectedDecision {
					t.Errorf("EvaluatePolicies = %+v, expected %q", actual, test.expectedDecision)
				}
			})
		})
	}
}

func TestTemporaryRulesApplyToOneCall(t *testing.T) {
	s, _ := sessiontest.Start(t, nil)
	plugins := loadPlugins(t, newGuardPlugin("", sdk.PermissionAsk, sdk.PermissionAsk))
	req := sdk.AuthorizeRequest{Tool: "Probe", Input: json.RawMessage("{}")}
	req.TemporaryRules.Allow = []string{"Probe"}
	_, err := Authorize(t.Context(), s, plugins, req)
	requireNoError(t, err)
	req.TemporaryRules.Allow = nil
	_, err = Authorize(t.Context(), s, plugins, req)
	if _, isDenial := errors.AsType[*denialError](err); !isDenial {
		t.Errorf("Authorize without the rule = %v, expected a denial", err)
	}
}

func TestDenialHidesModelInstructionsFromUser(t *testing.T) {
	for choice, modelText := range map[string]string{choiceDeny: "Do not try it another way", "": "nobody is there"} {
		synctest.Test(t, func(t *testing.T) {
			result := runScriptedTurn(t, newGuardPlugin("", sdk.PermissionAsk), choice)
			display, _ := json.Marshal(result.Display)
			if !strings.Contains(result.Text, modelText) || result.Display.IsZero() ||
				strings.Contains(string(display), modelText) {
				t.Errorf("text = %q, display = %s; expected %q only in the text", result.Text, display, modelText)
			}
		})
	}
}

func TestCanceledPromptRevertsOnlyHookSaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, journal := sessiontest.Start(t, func(ctx context.Context, _ *session.Session) error {
			<-ctx.Done()
			return ctx.Err()
		})
		answerPrompts(t, s, choiceOnce)
		files, board := s.PluginHandle("test.files"), s.PluginHandle("test.board")
		plugins := loadPlugins(t,
			testPlugin{"test.board", func(r *sdk.Registrar) { r.Screen(sdk.Screen{ID: "test.board"}) }},
			testPlugin{"test.attach", func(r *sdk.Registrar) {
				r.Hook(sdk.Hook{ID: "attach",
					Submit: func(context.Context, sdk.Session, sdk.Input) (sdk.HookVerdict, error) {
						return sdk.HookVerdict{}, errors.Join(sdk.Save(files, "read", 1, true),
							sdk.Save(board, "during hooks", 1, true))
					}})
			}})
		input := sdk.Input{Text: "@a.txt"}
		messages, _, err := RunSubmitHooks(t.Context(), s, plugins, &input)
		requireNoError(t, err)
		requireNoError(t, s.Submit(input, messages))
		requireNoError(t, sdk.Save(board, "during turn", 1, true))
		requireNoError(t, sdk.SaveLocal(board, "mode", 1, true))
		requireNoError(t, s.Interrupt(false))
		synctest.Wait()
		for _, state := range []sdk.State{sessiontest.GetState(t, s), sdk.Fold(journal.ReadFrames())} {
			for key, expected := range map[string]string{
				"test.files/read": "null", "test.board/during hooks": "true",
				"test.board/during turn": "true", "test.board/mode": "true",
			} {
				if actual := string(state.Saved[key].Data); actual != expected {
					t.Errorf("%s = %s, expected %s", key, actual, expected)
				}
			}
		}
	})
}
