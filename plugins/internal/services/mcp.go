package services

import "weft/kernel/sdk"

// MCPKey is the key of the MCP client's RPC service.
const MCPKey sdk.RPCServiceKey = "weft.mcp/v1"

// AddMCPServers adds servers for the lifetime of the process. If it returns an error, it has added none.
var AddMCPServers = Operation[MCPConfig, AddedMCPServers]{MCPKey, "add"}

// MCPConfig has the format of .mcp.json.
type MCPConfig struct {
	Servers map[string]MCPServer `json:"mcpServers"`
}

// An MCPServer is one entry of an [MCPConfig].
type MCPServer struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// AddedMCPServers names the servers that [AddMCPServers] added.
type AddedMCPServers struct {
	Servers []string `json:"servers"`
}
