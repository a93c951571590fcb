package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	serviceKey  = "example.hello/v1"
	greetingKey = "hello.greeting"
	provider    = "hello"
)

// plugin is an ordinary [sdk.Plugin]. Only main depends on running as a separate process.
type plugin struct {
	salutation  string
	credentials sdk.Credentials
	host        sdk.Host
	turnCount   atomic.Int64
}

var _ sdk.Starter = (*plugin)(nil)

func (*plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "example.hello", Version: "0.1.0", SDK: "^0.1", Summary: "Shows each part of the process boundary",
		Settings: []sdk.SettingSpec{{Key: greetingKey, Type: sdk.String, Summary: "the word to greet with"}},
	}
}

func (p *plugin) Register(r *sdk.Registrar) error {
	p.salutation, p.credentials = r.Settings.Get(greetingKey, "Hello"), r.Credentials
	r.Service(sdk.Service{Key: serviceKey, Operations: sdk.Operations{"greet": sdk.NewOperation(p.buildGreeting)}})
	r.Hook(sdk.Hook{ID: "turns", OnTurn: p.countTurn})
	r.Auth(sdk.Auth{
		Provider: provider, Title: "Hello",
		Methods: []sdk.AuthMethod{{ID: "api-key", Title: "Any word", Login: promptForKey}},
	})
	r.Adapter(sdk.Adapter{
		Spec: sdk.AdapterSpec{ID: "example.hello.banner", Schemas: []string{bannerSchema}}, Render: renderBanner,
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "greet", Args: "[NAME]", Summary: "Draw a greeting in two ways"}, Run: p.runCommand,
	})
	return nil
}

func (p *plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

type greetRequest struct {
	Name string `json:"name"`
}

type greeting struct {
	Text     string `json:"text"`
	SignedIn bool   `json:"signed_in"`
}

// buildGreeting implements the operation "greet". Try: weft plugin call example.hello/v1 greet '{"name": "Ada"}'
func (p *plugin) buildGreeting(_ context.Context, in greetRequest) (greeting, error) {
	return greeting{
		Text: fmt.Sprintf("%s, %s!", p.salutation, cmp.Or(in.Name, "world")), SignedIn: p.credentials.Has(provider),
	}, nil
}

// countTurn observes turn events, and shows the number of finished turns in the status line.
func (p *plugin) countTurn(s sdk.Session, end *sdk.TurnEnd) {
	if end != nil {
		s.SetStatus("turns", view.NewText(view.RoleMuted, fmt.Sprintf("hello saw turn %d end", p.turnCount.Add(1))))
	}
}

// promptForKey implements "weft auth login hello". The host shows the prompt and stores the credential.
func promptForKey(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	apiKey, err := ui.Ask(ctx, "Any word")
	if err == nil && apiKey == "" {
		err = errors.New("the API key is empty")
	}
	return sdk.Credential{Values: map[string]string{"api_key": apiKey}}, err
}

// runCommand calls the service through the host, as any other plugin would.
func (p *plugin) runCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	input, _ := json.Marshal(greetRequest{Name: call.Args}) // a string always encodes
	output, err := p.host.Call(ctx, serviceKey, "greet", input)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	var g greeting
	if err := json.Unmarshal(output, &g); err != nil {
		return sdk.CommandOutcome{}, err
	}
	display := view.NewStack(banner{Text: g.Text}.toView(), banner{Text: g.Text, Themed: true}.toView())
	return sdk.CommandOutcome{Record: &sdk.Record{Title: "Greeting", Display: display}}, nil
}
