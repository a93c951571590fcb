package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const addHint = "add one with: weft mcp add NAME -- COMMAND [ARG…], or weft mcp add NAME URL"

// A serverStatus is a server's connection state, prepared for display.
type serverStatus struct {
	mark, label string
	role        view.Role
	err         error
	tools       []sdk.Tool
}

func (s *server) currentStatus() serverStatus {
	switch conn := s.currentConnection(); {
	case s.Disabled:
		return serverStatus{mark: "○", label: "disabled", role: view.RoleMuted}
	case conn == nil:
		return serverStatus{mark: "○", label: "not connected", role: view.RoleMuted}
	case isClosed(conn.done) && errors.Is(conn.err, errSignIn):
		return serverStatus{mark: "!", label: "needs a sign-in", role: view.RoleWarning, err: conn.err}
	case isClosed(conn.done):
		return serverStatus{mark: "✗", label: "failed", role: view.RoleError, err: conn.err}
	case isClosed(conn.ready):
		tools := appendResourceTools(conn.tools.cachedItems(), conn.resources.cachedItems())
		label := fmt.Sprintf("connected, %d tools", len(tools))
		if len(tools) == 1 {
			label = strings.TrimSuffix(label, "s")
		}
		return serverStatus{mark: "✓", label: label, role: view.RoleSuccess, tools: tools}
	}
	return serverStatus{mark: "◐", label: "connecting", role: view.RoleInfo}
}

func (status serverStatus) renderError() view.View {
	if status.err == nil {
		return view.View{}
	}
	return view.NewText(status.role, sdk.ErrorResult(status.err).Text)
}

// probeServers connects to servers concurrently, and waits until each has listed its tools or failed.
func (p *Plugin) probeServers(ctx context.Context, servers ...*server) {
	var conns []*connection
	for _, s := range servers {
		if conn, err := s.getOrStartConnection(0); err == nil {
			conns = append(conns, conn)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, p.resolveTimeout(0, startupKey, startupTimeout)+time.Second)
	defer cancel()
	for _, conn := range conns {
		if conn.waitUntilReady(ctx) == nil {
			_, _ = conn.listAllTools(ctx) // the server's log records the error
		}
	}
}

// renderOverview returns a table of the servers, followed by their errors.
func (p *Plugin) renderOverview() view.View {
	table := &view.Table{Header: []string{"Server", "Status", "From", "Command or URL"}}
	parts := []view.View{{Table: table}}
	for _, s := range p.allServers() {
		status := s.currentStatus()
		table.Rows = append(
			table.Rows,
			[]string{s.name, status.mark + " " + status.label, s.scope, truncateBytes(s.displayTarget(), 100)},
		)
		if status.err != nil {
			parts = append(parts, view.NewText(status.role, s.name+": "+sdk.ErrorResult(status.err).Text))
		}
	}
	if len(table.Rows) == 0 {
		parts[0] = view.NewText(view.RoleMuted, "There are no MCP servers; "+addHint)
	}
	return view.View{Stack: &view.Stack{Gap: true, Children: append(parts, p.renderTrustWarning()...)}}
}

func (p *Plugin) renderTrustWarning() []view.View {
	if p.workspace.Trusted || len(p.TrustItems(p.workspace)) == 0 {
		return nil
	}
	return []view.View{
		view.NewText(view.RoleWarning, "This project's servers are not loaded until you trust it, with weft trust or /trust."),
	}
}

func (s *server) renderDetails() view.View {
	status := s.currentStatus()
	return view.NewStack(view.View{KeyValue: &view.KeyValue{Pairs: []view.Pair{
		{Key: "Status", Value: status.label}, {Key: "From", Value: s.scope}, {Key: s.Type, Value: s.displayTarget()},
	}}}, status.renderError())
}

func (p *Plugin) runCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if err := p.awaitLoaded(ctx); err != nil {
		return sdk.CommandOutcome{}, err
	}
	switch verb, name, _ := strings.Cut(call.Args, " "); {
	case verb == "" && call.Capabilities.CanOpenScreens && len(p.allServers()) > 0:
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	case verb == "":
		p.probeServers(ctx, p.enabledServers()...)
		return sdk.CommandOutcome{View: p.renderOverview()}, nil
	case verb == "reconnect" && name != "":
		s, err := p.findServer(strings.TrimSpace(name))
		if err != nil {
			return sdk.CommandOutcome{}, err
		}
		if !s.Disabled {
			s.reset(errReconnect)
			p.probeServers(ctx, s)
		}
		return sdk.CommandOutcome{View: s.renderDetails()}, nil
	}
	return sdk.CommandOutcome{}, errors.New("usage: /mcp [reconnect NAME]")
}

func (p *Plugin) completeCommand(_ context.Context, call sdk.CommandContext) (found []sdk.Completion, _ error) {
	for _, s := range p.enabledServers() {
		if args := "reconnect " + s.name; call.Args != "" && strings.HasPrefix(args, call.Args) {
			found = append(found, sdk.Completion{Args: args, Summary: s.currentStatus().label})
		}
	}
	return found, nil
}
