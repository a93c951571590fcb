package headless

import (
	"slices"
	"strings"

	"weft/plugins/internal/services"
)

// An initMessage is the first line of stream-json.
type initMessage struct {
	envelope
	Dir            string            `json:"cwd"`
	Model          string            `json:"model"`
	Tools          []string          `json:"tools"`
	Servers        []mcpServerStatus `json:"mcp_servers"`
	PermissionMode string            `json:"permissionMode,omitempty"`
	Commands       []string          `json:"slash_commands"`
}

type mcpServerStatus struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

func (r *runner) newInitMessage() initMessage {
	state := &r.tracker.State
	initLine := initMessage{
		envelope: newEnvelope(state, "system", "init"), Dir: state.Config.Dir, Model: trimProvider(state.Config.Model),
		Tools: []string{}, Servers: []mcpServerStatus{}, Commands: []string{},
	}
	for _, c := range r.menu.Commands {
		initLine.Commands = append(initLine.Commands, c.Name)
	}
	if permissions, err := services.PermissionsKey.Lookup(r.host); err == nil {
		if s, err := r.host.Session(state.Header.ID); err == nil {
			initLine.PermissionMode = permissions.Mode(s)
		}
	}
	if state.Preamble == nil {
		return initLine
	}
	for _, tool := range state.Preamble.Tools {
		initLine.Tools = append(initLine.Tools, tool.Name)
		rest, isMCPTool := strings.CutPrefix(tool.Name, "mcp__")
		name, _, _ := strings.Cut(rest, "__")
		server := mcpServerStatus{name, "connected"}
		if isMCPTool && !slices.Contains(initLine.Servers, server) {
			initLine.Servers = append(initLine.Servers, server)
		}
	}
	return initLine
}
