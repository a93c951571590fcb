package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A conformancePlugin has one of each contribution that crosses the process boundary.
type conformancePlugin struct {
	host        sdk.Host
	credentials sdk.Credentials
	greeting    string
}

func (*conformancePlugin) Manifest() sdk.Manifest {
	return sdk.Manifest{ID: "test.conformance", Version: "1.0.0", SDK: "^0.1",
		Settings: []sdk.SettingSpec{{Key: "conformance.greeting", Type: sdk.String}}}
}

func (p *conformancePlugin) Start(_ context.Context, host sdk.Host) error { p.host = host; return nil }

func (p *conformancePlugin) Register(r *sdk.Registrar) error {
	p.credentials, p.greeting = r.Credentials, r.Settings.Get("conformance.greeting", "hello")
	p.addTools(r)
	p.addCommands(r)
	p.addModel(r)
	p.addWorkflow(r)
	r.Hook(sdk.Hook{
		ID: "guard", Match: []string{"Stamp"},
		Submit: func(_ context.Context, _ sdk.Session, in sdk.Input) (sdk.HookVerdict, error) {
			return sdk.HookVerdict{Context: "submitted " + in.Text}, nil
		},
		BeforeTool: func(_ context.Context, _ sdk.Session, use sdk.ToolUse) (sdk.HookVerdict, error) {
			if use.Title == "13" {
				return sdk.HookVerdict{Action: sdk.ActionDeny, Reason: "denied by hook"}, nil
			}
			return sdk.HookVerdict{}, nil
		},
		AfterTool: func(_ context.Context, _ sdk.Session, _ sdk.ToolUse, result sdk.ToolResult) (sdk.HookVerdict, error) {
			return sdk.HookVerdict{Context: "saw " + result.Summary}, nil
		},
		OnTurn: func(s sdk.Session, end *sdk.TurnEnd) {
			if end != nil {
				s.SetStatus("last", view.NewText(view.RoleInfo, "turn "+string(end.Outcome)))
			}
		},
	})
	r.ContextContributor(sdk.ContextContributor{ID: "greeting", Placement: sdk.PlacementRoundStart,
		Contribute: func(context.Context, sdk.Session) (string, error) {
			return "context says " + p.greeting, nil
		}})
	r.Adapter(sdk.Adapter{Spec: sdk.AdapterSpec{ID: "test.bar", Schemas: []string{"test.bar"}},
		Render: func(_ context.Context, req sdk.RenderRequest) (sdk.Rendering, error) {
			if req.Version != 1 {
				return sdk.Rendering{}, sdk.ErrDeclined
			}
			return sdk.Rendering{Version: 2, Rows: []view.Row{{{Text: strings.Repeat("=", req.Width),
				Role: view.RoleAccent}}}}, nil
		}})
	r.Screen(sdk.Screen{ID: "test.keys", Open: func(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
		typed := call.Args
		return func(e sdk.ScreenEvent) (sdk.Scene, error) {
			if e.Key != nil {
				typed += e.Key.Text
			}
			return sdk.Scene{View: view.NewText(view.RoleText, typed)}, nil
		}, nil
	}})
	addNumbers := func(_ context.Context, operands [2]int) (int, error) { return operands[0] + operands[1], nil }
	r.Service(sdk.Service{Key: "test.sum/v1", Operations: sdk.Operations{"add": sdk.NewOperation(addNumbers)}})
	return nil
}

func (p *conformancePlugin) addTools(r *sdk.Registrar) {
	type input struct{ N int }
	objectSchema := json.RawMessage(`{"type":"object"}`)
	r.Tool(sdk.TypedTool[input]{
		Spec: sdk.ToolSpec{Name: "Stamp", Schema: objectSchema},
		Inspect: func(_ sdk.Call, in input) (sdk.Inspection, error) {
			return sdk.Inspection{Title: fmt.Sprint(in.N), Traits: sdk.Traits{Interruptible: true}}, nil
		},
		Preview: func(_ context.Context, _ sdk.Call, in input) (view.View, error) {
			return view.NewText(view.RoleText, fmt.Sprint("would stamp ", in.N)), nil
		},
		Call: func(ctx context.Context, call sdk.Call, in input) (sdk.ToolResult, error) {
			if in.N == 0 {
				call.Progress("waiting", view.View{})
				<-ctx.Done()
				call.Session.SetLiveView("cancelled", view.NewText(view.RoleText, "the call was cancelled"))
				return sdk.ToolResult{}, ctx.Err()
			}
			total, err := sdk.Load[int](call.Session, "total", 1)
			total += in.N
			err = errors.Join(err, sdk.Save(call.Session, "total", 1, total),
				call.Session.SetPanel("total", view.NewText(view.RoleText, fmt.Sprint("total ", total))))
			return sdk.ToolResult{Text: fmt.Sprint("stamped ", total, " may read ", call.MayRead("/x")),
				Summary: "a stamp"}, err
		},
	}.Tool())
	r.Discovery(sdk.Discovery{ID: "later", Discover: func(context.Context) (sdk.ToolListing, error) {
		return sdk.ToolListing{Tools: []sdk.Tool{{
			Spec: sdk.ToolSpec{Name: "Found", Schema: objectSchema},
			Call: func(context.Context, sdk.Call) (sdk.ToolResult, error) {
				return sdk.ToolResult{}, sdk.WithHint(errors.New("test error"), "try later")
			},
		}}}, nil
	}})
}

func (p *conformancePlugin) addCommands(r *sdk.Registrar) {
	add := func(name string, run func(ctx context.Context, call sdk.CommandContext) (string, error)) {
		r.Command(sdk.Command{
			Spec: sdk.CommandSpec{Name: name},
			Run: func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
				message, err := run(ctx, call)
				return sdk.CommandOutcome{Message: message}, err
			},
			Complete: func(_ context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
				return []sdk.Completion{{Args: call.Args + "!"}}, nil
			},
		})
	}
	add("sum", func(ctx context.Context, call sdk.CommandContext) (string, error) {
		out, err := p.host.Call(ctx, "test.sum/v1", "add", json.RawMessage(call.Args))
		return string(out), err
	})
	add("prompts", func(ctx context.Context, call sdk.CommandContext) (string, error) {
		query := fmt.Appendf(nil, `{"session": %q}`, call.Session.ID())
		out, err := p.host.Call(ctx, string(sdk.DerivationService), "prompts", query)
		return string(out), err
	})
	add("ask", func(ctx context.Context, call sdk.CommandContext) (string, error) {
		answer, err := call.Session.Ask(ctx, sdk.Form{Title: "Tea?", Choices: []sdk.Choice{{ID: "yes"}}})
		return answer.Choice, err
	})
	add("token", func(ctx context.Context, _ sdk.CommandContext) (string, error) {
		return p.credentials.Require(ctx, "acme", "api_key")
	})
	add("shrink", func(ctx context.Context, call sdk.CommandContext) (string, error) {
		return "", call.Session.Compact(ctx, call.Args)
	})
}

func (p *conformancePlugin) addModel(r *sdk.Registrar) {
	r.Provider(sdk.Provider{
		ID: "echo", Family: "echo", DefaultModel: "grey", Model: func(string) (sdk.Model, error) {
			return sdk.Model{ContextWindow: 9000}, nil
		},
		Stream: func(_ context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
			text := req.Model + " repeats " + req.Messages[0].Blocks[0].Text
			out.Delta(sdk.Delta{Kind: sdk.BlockText, Text: text})
			return sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}}, nil
		},
	})
	compact := func(ctx context.Context, req sdk.CompactRequest) (sdk.Compaction, error) {
		reply, err := req.CallModel(ctx, "be brief", req.Focus)
		return sdk.Compaction{SummarizedSeq: req.State.Generation, Summary: reply.Text()}, err
	}
	r.Compactor(sdk.Compactor{ID: "summary", Compact: compact})
	r.Auth(sdk.Auth{
		Provider: "acme",
		Methods: []sdk.AuthMethod{{ID: "api-key", Login: func(ctx context.Context, prompter sdk.Prompter,
			_ sdk.Credential) (sdk.Credential, error) {
			key, err := prompter.Ask(ctx, "Key")
			return sdk.Credential{Values: map[string]string{"api_key": key}, Expires: time.Now()}, err
		}}},
		Refresh: func(_ context.Context, c sdk.Credential) (sdk.Credential, error) {
			return sdk.Credential{Values: map[string]string{"api_key": c.Values["api_key"] + "-renewed"}}, nil
		},
	})
}

func (*conformancePlugin) addWorkflow(r *sdk.Registrar) {
	type stamped struct {
		Text string `json:"text"`
	}
	r.WorkflowBlock(sdk.NewWorkflowBlock(
		sdk.WorkflowBlockSpec{ID: "stamp", Inputs: []sdk.Port{{Name: "n", Type: sdk.Int}},
			Outputs: []sdk.Port{{Name: "text", Type: sdk.String}}},
		func(ctx context.Context, call sdk.StepCall, in json.RawMessage) (stamped, error) {
			result, err := call.CallTool(ctx, "Stamp", in)
			return stamped{result.Text}, err
		}))
	r.Template(sdk.Template{Name: "once", Source: "result = '${s.text}'\ninputs.n.type = 'int'\n" +
		"[[steps]]\nid = 's'\nblock = 'stamp'\nwith.n = '${inputs.n}'"})
	r.Importer(sdk.Importer{ID: "notes", Title: "Notes",
		Read: func(_ context.Context, key string) (c sdk.Conversation, _ error) {
			for word := range strings.FieldsSeq(key) {
				c.ID, c.Frames = "one", append(c.Frames, sdk.Frame{Prompt: &sdk.Prompt{Text: word}})
			}
			return c, nil
		}})
}
