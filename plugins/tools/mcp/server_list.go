package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// putServers adds servers, and replaces those of the same name that differ.
func (p *Plugin) putServers(entries []serverEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	servers := slices.Clone(p.servers)
	for _, e := range entries {
		i, found := slices.BinarySearchFunc(servers, e.name, func(s *server, name string) int {
			return strings.Compare(s.name, name)
		})
		switch {
		case !found:
			isTaken := func(name string) bool {
				return slices.ContainsFunc(servers, func(s *server) bool { return s.alias == name }) ||
					slices.ContainsFunc(entries, func(other serverEntry) bool { return other.name == name })
			}
			servers = slices.Insert(servers, i, &server{plugin: p, serverEntry: e, alias: sanitizeName(e.name, isTaken)})
		case !servers[i].hasSameSpec(e):
			servers[i].markReplaced()
			servers[i] = &server{plugin: p, serverEntry: e, alias: servers[i].alias}
		}
	}
	p.servers = servers
}

// addTemporaryServers adds all of the servers or none.
func (p *Plugin) addTemporaryServers(ctx context.Context, input json.RawMessage) (out services.AddedMCPServers, _ error) {
	entries, errs := configSource{scope: "editor", read: readStandard}.parseEntries(string(input))
	if len(errs) > 0 {
		return out, errors.Join(errs...)
	}
	if err := p.awaitLoaded(ctx); err != nil {
		return out, err
	}
	p.putServers(p.applyDisabled(entries))
	p.startConnections()
	for _, e := range entries {
		out.Servers = append(out.Servers, e.name)
	}
	return out, nil
}

func (p *Plugin) allServers() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers
}

func (p *Plugin) enabledServers() []*server {
	return slices.DeleteFunc(slices.Clone(p.allServers()), func(s *server) bool { return s.Disabled })
}

func (p *Plugin) findServer(name string) (*server, error) {
	var names []string
	for _, s := range p.allServers() {
		if s.name == name {
			return s, nil
		}
		names = append(names, s.name)
	}
	hint := addHint
	if len(names) > 0 {
		hint = "the servers are " + strings.Join(names, ", ")
	}
	return nil, sdk.WithHint(fmt.Errorf("MCP server %q not found", name), hint)
}
