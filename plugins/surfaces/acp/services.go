package acp

import (
	"context"
	"encoding/json"
	"fmt"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// fetchModes returns the session's permission modes, or nil if no plugin provides them.
func (s *session) fetchModes() *acpsdk.SessionModeState {
	modes, err := services.ListModes.Call(s.lifetimeCtx, s.client, services.SessionRef{Session: s.id})
	if err != nil {
		s.logIfFailed("list permission modes", err)
		return nil
	}
	state := &acpsdk.SessionModeState{CurrentModeId: acpsdk.SessionModeId(modes.Current)}
	for _, mode := range modes.Available {
		state.AvailableModes = append(state.AvailableModes, acpsdk.SessionMode{
			Id: acpsdk.SessionModeId(mode.Name), Name: mode.Name, Description: new(mode.Summary),
		})
	}
	return state
}

// fetchPlan returns the board's cards as plan entries. The plan is empty if the board plugin is not loaded.
func (s *session) fetchPlan() []acpsdk.PlanEntry {
	cards, err := services.ListCards.Call(s.lifetimeCtx, s.client, services.SessionRef{Session: s.id})
	s.logIfFailed("list board cards", err)
	entries := make([]acpsdk.PlanEntry, len(cards))
	for i, card := range cards {
		entries[i] = acpsdk.PlanEntry{
			Content: card.Text, Priority: acpsdk.PlanEntryPriorityMedium, Status: acpsdk.PlanEntryStatus(card.Status),
		}
	}
	return entries
}

// addMCPServers adds each server separately, so that an invalid entry does not affect the others.
func (s *session) addMCPServers(ctx context.Context, entries []json.RawMessage) (warnings []sdk.Notification) {
	for _, entry := range entries {
		name, server, err := parseMCPServer(entry)
		if err == nil {
			config := services.MCPConfig{Servers: map[string]services.MCPServer{name: server}}
			_, err = services.AddMCPServers.Call(ctx, s.client, config)
		}
		if err != nil {
			err = fmt.Errorf("the editor's MCP server %q was skipped: %w", name, err)
			warnings = append(warnings, sdk.NewErrorNotification(sdk.LevelWarning, err))
		}
	}
	return warnings
}

// parseMCPServer reads the fields of both the stdio and the HTTP or SSE form, and leaves validation to the MCP
// plugin. acpsdk.McpServer would reject a stdio entry that omits "args" or "env".
func parseMCPServer(entry json.RawMessage) (name string, server services.MCPServer, err error) {
	var stdio acpsdk.McpServerStdio
	if err := json.Unmarshal(entry, &stdio); err != nil {
		return stdio.Name, server, err
	}
	var remote acpsdk.McpServerHttpInline
	if err := json.Unmarshal(entry, &remote); err != nil {
		return stdio.Name, server, err
	}
	server = services.MCPServer{
		Type: remote.Type, URL: remote.Url, Headers: map[string]string{},
		Command: stdio.Command, Args: stdio.Args, Env: map[string]string{},
	}
	for _, variable := range stdio.Env {
		server.Env[variable.Name] = variable.Value
	}
	for _, header := range remote.Headers {
		server.Headers[header.Name] = header.Value
	}
	return stdio.Name, server, nil
}
