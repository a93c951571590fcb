package mcp

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const (
	listResources = "list_resources"
	readResource  = "read_resource"
)

// fetchResourceTools returns the tools for resources, if the server has any.
func (conn *connection) fetchResourceTools(ctx context.Context) (tools []sdk.Tool, _ error) {
	s := conn.server
	if !hasAny(conn.session.Resources(ctx, nil)) && !hasAny(conn.session.ResourceTemplates(ctx, nil)) {
		return nil, ctx.Err()
	}
	names := assignToolNames(s.alias, []string{listResources, readResource})
	add := func(name, description, schema string, call func(context.Context, sdk.Call) (sdk.ToolResult, error)) {
		if s.allowsTool(name) {
			tools = append(
				tools,
				s.newTool(
					sdk.ToolSpec{Name: names[name], Description: description, Schema: json.RawMessage(schema)},
					name,
					true,
					call,
				),
			)
		}
	}
	add(listResources, "Lists the resources of the MCP server "+s.name+", and the templates for the addresses of more.",
		`{"type":"object","properties":{}}`, s.listResources)
	add(
		readResource,
		"Reads one resource of the MCP server "+s.name+".",
		`{"type":"object","properties":{"uri":{"type":"string","description":"The resource's address"}},"required":["uri"]}`,
		s.readResource,
	)
	return tools, nil
}

func hasAny[T any](pages iter.Seq2[T, error]) bool {
	for _, err := range pages {
		return err == nil
	}
	return false
}

func (s *server) listResources(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
	return callServer(ctx, s, call, func(r *request, session *mcp.ClientSession) (sdk.ToolResult, error) {
		resources, err := collectPages(session.Resources(r.ctx, nil))
		templates, _ := collectPages(session.ResourceTemplates(r.ctx, nil)) // many servers lack the method
		if err != nil && len(resources)+len(templates) == 0 {
			return sdk.ToolResult{}, err
		}
		out := s.newResultBuilder(call.Session)
		for _, r := range resources {
			out.addFormatted("%s", joinDetails(r.URI, r.Name, r.MIMEType, r.Description))
		}
		for _, t := range templates {
			out.addFormatted("Template: %s", joinDetails(t.URITemplate, t.Name, t.MIMEType, t.Description))
		}
		if err != nil {
			out.addFormatted("The list is incomplete: %v", err)
		}
		return out.buildResult(), nil
	})
}

func (s *server) readResource(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
	response, err := callServer(ctx, s, call, func(r *request, session *mcp.ClientSession) (*mcp.ReadResourceResult, error) {
		return session.ReadResource(r.ctx, &mcp.ReadResourceParams{URI: gjson.GetBytes(call.Input, "uri").String()})
	})
	if err != nil {
		return sdk.ToolResult{}, err
	}
	out := s.newResultBuilder(call.Session)
	for _, contents := range response.Contents {
		out.addResource(contents)
	}
	return out.buildResult(), nil
}
