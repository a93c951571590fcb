package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const (
	maxDescriptionBytes = 8 << 10
	// After a listing slower than slowListThreshold, later turns use the cached tools.
	slowListThreshold = time.Second
)

// listTools returns the server's tools. It refetches them on each call only if the server sends no change
// notifications.
func (conn *connection) listTools(ctx context.Context) ([]sdk.Tool, error) {
	if toolCapabilities := conn.serverCapabilities().Tools; (toolCapabilities == nil || !toolCapabilities.ListChanged) &&
		conn.hasListedTools.Swap(true) {
		if conn.listsSlowly.Load() && conn.tools.items.Load() != nil {
			conn.tools.markStale() // refresh in the background for a later turn
			return conn.tools.cachedItems(), nil
		}
		conn.tools.isFresh.Store(false)
	}
	tools, err := conn.tools.getItems(ctx)
	switch {
	case err == nil:
		return tools, nil
	case ctx.Err() != nil:
		return nil, conn.server.annotateError(newPreparationTimeoutError("server did not list its tools in time"))
	}
	return nil, conn.resolveCallError(err)
}

func (conn *connection) listAllTools(ctx context.Context) ([]sdk.Tool, error) {
	tools, err := conn.listTools(ctx)
	if err != nil || conn.serverCapabilities().Resources == nil {
		return tools, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if conn.resourcesAwaited.Swap(true) {
		return appendResourceTools(tools, conn.resources.cachedItems()), nil
	}
	resourceTools, _ := conn.resources.getItems(ctx) // a failure must not hide the server's own tools
	return appendResourceTools(tools, resourceTools), nil
}

// appendResourceTools returns tools plus each of resourceTools whose name the server does not already use.
func appendResourceTools(tools, resourceTools []sdk.Tool) []sdk.Tool {
	all := slices.Clone(tools)
	for _, resourceTool := range resourceTools {
		if !slices.ContainsFunc(tools, func(t sdk.Tool) bool { return t.Spec.Name == resourceTool.Spec.Name }) {
			all = append(all, resourceTool)
		}
	}
	return all
}

func (conn *connection) fetchTools(ctx context.Context) (tools []sdk.Tool, _ error) {
	s, startedAt := conn.server, time.Now()
	listed, err := collectPages(conn.session.Tools(ctx, nil))
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if ok &&
		(rpcErr.Code == jsonrpc.CodeMethodNotFound || conn.serverCapabilities().Tools == nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s.revision.Add(1)
	conn.listsSlowly.Store(time.Since(startedAt) > slowListThreshold)
	// Sort the tools, because a change in the server's order would invalidate the prompt cache.
	slices.SortStableFunc(listed, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	var originalNames []string
	for _, t := range listed {
		originalNames = append(originalNames, t.Name)
	}
	names := assignToolNames(s.alias, originalNames)
	for i, t := range listed {
		schema, err := toPortableSchema(restoreSchema(t.InputSchema))
		if i > 0 && originalNames[i-1] == t.Name {
			err = errors.New("duplicate tool name; the first definition is used")
		}
		switch {
		case !s.allowsTool(t.Name):
		case err != nil:
			s.warnOnce("tool "+t.Name, fmt.Errorf("skipped tool %.100q: %w", t.Name, err))
		default:
			spec := sdk.ToolSpec{
				Name:        names[t.Name],
				Description: truncateBytes(cmp.Or(t.Description, t.Title, t.Name), maxDescriptionBytes),
				Schema:      schema,
			}
			tools = append(
				tools,
				s.newTool(spec, t.Name, t.Annotations != nil && t.Annotations.ReadOnlyHint, s.newCallFunc(t.Name)),
			)
		}
	}
	return tools, nil
}

// newTool returns an untrusted tool. The server's read-only hint only determines concurrent.
func (s *server) newTool(
	spec sdk.ToolSpec,
	originalName string,
	concurrent bool,
	call func(context.Context, sdk.Call) (sdk.ToolResult, error),
) sdk.Tool {
	return sdk.Tool{Spec: spec, Deferrable: true, Call: call, Inspect: func(call sdk.Call) (sdk.Inspection, error) {
		return sdk.Inspection{
			Title: formatCallTitle(call), FullName: qualifyName(s.name, originalName),
			Traits: sdk.Traits{Interruptible: true, Concurrent: concurrent},
		}, nil
	}}
}

// formatCallTitle returns call's input as truncated name=value pairs.
func formatCallTitle(call sdk.Call) string {
	const maxTitleBytes = 120
	var fields []string
	for name, value := range gjson.ParseBytes(call.Input).ForEach {
		fields = append(fields, name.String()+"="+truncateBytes(value.Raw, maxTitleBytes))
	}
	return truncateBytes(strings.Join(fields, " "), maxTitleBytes)
}

func (s *server) newCallFunc(name string) func(context.Context, sdk.Call) (sdk.ToolResult, error) {
	return func(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
		response, err := callServer(ctx, s, call, func(r *request, session *mcp.ClientSession) (*mcp.CallToolResult, error) {
			return session.CallTool(
				r.ctx,
				&mcp.CallToolParams{Meta: mcp.Meta{"progressToken": r.progressToken}, Name: name, Arguments: call.Input},
			)
		})
		if err != nil {
			return sdk.ToolResult{}, err
		}
		out := s.newResultBuilder(call.Session)
		for _, content := range response.Content {
			out.addContent(content)
		}
		out.addStructured(response.StructuredContent)
		result := out.buildResult()
		result.IsError = response.IsError
		return result, nil
	}
}
