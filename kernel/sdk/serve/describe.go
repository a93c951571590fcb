package serve

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

// Describe registers plugin and returns its manifest, with command as the program to run. plugin must not be
// registered again.
func Describe(plugin sdk.Plugin, command ...string) (protocol.Manifest, error) {
	r := sdk.Registrar{Credentials: credentials{}, Logger: slog.New(slog.DiscardHandler)}
	if err := plugin.Register(&r); err != nil {
		return protocol.Manifest{}, err
	}
	if len(r.Policies)+len(r.ProfileResolvers)+len(r.Stores)+len(r.Surfaces)+len(r.Subcommands)+len(r.Sources) > 0 {
		return protocol.Manifest{}, errors.New(
			"a process plugin cannot add a policy, profile resolver, store, surface, subcommand or source")
	}
	m := buildManifest(plugin.Manifest(), r.Contributions)
	m.Command = command
	return m, nil
}

func buildManifest(source sdk.Manifest, c sdk.Contributions) protocol.Manifest {
	m := protocol.Manifest{
		ID: source.ID, Version: source.Version, SDK: source.SDK, Protocol: protocol.Version, Summary: source.Summary,
		Requires: source.Requires, Settings: source.Settings, SecretVars: source.SecretVars,
		SavedPaths: source.SavedPaths, Bindings: c.Bindings,
		Tools: describeTools(c.Tools), Templates: c.Templates,
	}
	named := func(id string) protocol.Named { return protocol.Named{ID: id} }
	for _, d := range c.Discoveries {
		m.ToolSources = append(m.ToolSources, named(d.ID))
	}
	for _, command := range c.Commands {
		m.Commands = append(m.Commands, protocol.Command{CommandSpec: command.Spec, Complete: command.Complete != nil})
	}
	for _, h := range c.Hooks {
		points := listEnabledKeys(map[protocol.HookPoint]bool{
			protocol.AtSubmit: h.Submit != nil, protocol.AtBeforeTool: h.BeforeTool != nil,
			protocol.AtAfterTool: h.AfterTool != nil, protocol.AtStop: h.Stop != nil,
		})
		if len(points) > 0 {
			m.Hooks = append(m.Hooks, protocol.Hook{
				Named: named(h.ID), Points: points, Match: h.Match, TimeoutMS: int(h.Timeout.Milliseconds()),
			})
		}
		m.Events = append(m.Events, listEnabledKeys(map[protocol.EventKind]bool{
			protocol.OnSession: h.OnSession != nil, protocol.OnTurn: h.OnTurn != nil,
			protocol.OnCompaction: h.OnCompact != nil, protocol.OnFrame: h.OnFrame != nil,
		})...)
	}
	for _, contributor := range c.ContextContributors {
		m.Contexts = append(m.Contexts, protocol.Context{
			Named: named(contributor.ID), Placement: contributor.Placement, Order: contributor.Order,
		})
	}
	for _, p := range c.Providers {
		m.Providers = append(m.Providers, protocol.Provider{
			Named: named(p.ID), Family: p.Family, Models: listCatalogModels(p),
			List: p.ListModels != nil, Count: p.CountTokens != nil,
		})
	}
	for _, compactor := range c.Compactors {
		m.Compactors = append(m.Compactors, named(compactor.ID))
	}
	for _, a := range c.Auths {
		auth := protocol.Auth{
			Provider: a.Provider, Title: a.Title, Vars: a.EnvVars, Refresh: a.Refresh != nil,
			Verify: a.Verify != nil, Revoke: a.Revoke != nil,
		}
		for _, method := range a.Methods {
			auth.Methods = append(auth.Methods, sdk.MethodRef{ID: method.ID, Title: method.Title})
		}
		m.Auths = append(m.Auths, auth)
	}
	for _, a := range c.Adapters {
		m.Adapters = append(m.Adapters, protocol.Adapter{
			Named: named(a.Spec.ID), Schemas: a.Spec.Schemas, Priority: a.Spec.Priority,
		})
	}
	for _, screen := range c.Screens {
		m.Screens = append(m.Screens, named(screen.ID))
	}
	for _, b := range c.WorkflowBlocks {
		m.Blocks = append(m.Blocks, protocol.Block{WorkflowBlockSpec: b.Spec})
	}
	for _, i := range c.Importers {
		m.Importers = append(m.Importers, protocol.Importer{Named: named(i.ID), Title: i.Title})
	}
	for _, s := range c.Services {
		m.Services = append(m.Services, protocol.Service{Key: s.Key, Operations: slices.Sorted(maps.Keys(s.Operations))})
	}
	return m
}

func describeTools(tools []sdk.Tool) (described []protocol.Tool) {
	for _, t := range tools {
		described = append(described, protocol.Tool{
			Name: t.Spec.Name, Description: t.Spec.Description, Schema: t.Spec.Schema,
			OptIn: t.OptIn, Inspect: t.Inspect != nil, Preview: t.Preview != nil,
		})
	}
	return described
}

func listCatalogModels(p sdk.Provider) []sdk.ListedModel {
	defaultModel, _ := p.Model(p.DefaultModel) // the capabilities are valid even with an error, such as a missing key
	models := []sdk.ListedModel{{ID: p.DefaultModel, Model: defaultModel}}
	if p.ListModels != nil {
		listed, _ := p.ListModels(context.Background(), false) // without a catalog, only the default model is listed
		models = append(models, slices.DeleteFunc(slices.Clone(listed), func(m sdk.ListedModel) bool {
			return m.ID == p.DefaultModel
		})...)
	}
	return models
}

// listEnabledKeys returns the keys that are true, in order.
func listEnabledKeys[K ~string](flags map[K]bool) []K {
	maps.DeleteFunc(flags, func(_ K, on bool) bool { return !on })
	return slices.Sorted(maps.Keys(flags))
}
