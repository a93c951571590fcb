package models

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const discoverTimeout = 3 * time.Second

// A picker lists the catalog models immediately, and queries servers only on the user's request.
type picker struct {
	plugin             *Plugin
	ctx                context.Context
	call               sdk.ScreenContext
	currentModel       string
	unqueriedProviders []string

	mu                sync.Mutex
	options           []view.Option
	pendingQueryCount int
	emptyProviders    []string // the queried providers that returned no models
}

func (p *Plugin) openPicker(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	state, err := call.Session.State()
	screen := &picker{plugin: p, ctx: ctx, call: call, currentModel: state.Config.Model}
	var models []sdk.ListedModel
	models, screen.unqueriedProviders = p.listCatalogModels(ctx)
	screen.addOptions(models)
	if call.Args == discoverArg {
		screen.queryProviders()
	}
	return screen.handleEvent, err
}

func (p *picker) addOptions(models []sdk.ListedModel) {
	for _, m := range models {
		if slices.ContainsFunc(p.options, func(o view.Option) bool { return o.ID == m.ID }) {
			continue
		}
		columns := []string{formatTokenCount(m.ContextWindow), formatPrice(m.Price), formatCapabilities(m.Model)}
		detail := strings.TrimSuffix(strings.Join(columns, "  "), "  ")
		option := view.Option{ID: m.ID, Text: m.ID, Detail: detail}
		if m.ID == p.currentModel {
			option.Note = "current"
		}
		p.options = append(p.options, option)
	}
}

func (p *picker) queryProviders() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, provider := range p.unqueriedProviders {
		p.pendingQueryCount++
		p.plugin.host.Go(func(context.Context) {
			ctx, cancel := context.WithTimeout(p.ctx, discoverTimeout)
			defer cancel()
			models, _ := p.plugin.listQualifiedModels(ctx, provider, true) // most local servers are not running
			defer p.call.Refresh()
			p.mu.Lock()
			defer p.mu.Unlock()
			p.pendingQueryCount--
			if len(models) == 0 {
				p.emptyProviders = append(p.emptyProviders, provider)
			}
			p.addOptions(models)
		})
	}
	p.unqueriedProviders = nil
}

func (p *picker) handleEvent(e sdk.ScreenEvent) (scene sdk.Scene, err error) {
	switch {
	case e.Action == discoverArg:
		p.queryProviders()
	case e.Submit != nil:
		scene.Effects = []sdk.Effect{{Close: true}, {Run: &sdk.CommandLine{Name: "model", Args: e.Submit.Value}}}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	scene.Title, scene.Overlay, scene.Hints = "Model", true, []view.Action{{Key: "enter", Label: "use it"}}
	if len(p.unqueriedProviders) > 0 {
		scene.Hints = append(scene.Hints, view.Action{
			Key: "ctrl+r", Label: "query the servers, including local ones", ID: discoverArg,
		})
	}
	note := "Only providers with a key are listed; /login adds one. /model PROVIDER/ID takes any id."
	switch {
	case p.pendingQueryCount > 0:
		note = fmt.Sprintf("Asking %d servers…", p.pendingQueryCount)
	case len(p.emptyProviders) > 0:
		names := strings.Join(slices.Sorted(slices.Values(p.emptyProviders)), ", ")
		note = "No models from " + names + ". Start the server, or set its base_url in the settings."
	}
	list := &view.Picker{ID: "models", Options: slices.Clone(p.options), Selected: p.currentModel}
	scene.View = view.NewStack(view.View{Picker: list}, view.NewText(view.RoleMuted, note))
	return scene, nil
}
