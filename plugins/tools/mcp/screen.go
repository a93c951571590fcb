package mcp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const screenID = "weft.mcp"

// The actions of the screen.
const (
	actionShowTools = "tools"
	actionShowLog   = "log"
	actionBack      = "back"
	actionReconnect = "reconnect"
	actionSignIn    = "login"
)

// A serversScreen shows the server list, or one server's tools or log.
type serversScreen struct {
	plugin        *Plugin
	selectedIndex int
	page          string
	height        int
}

func (p *Plugin) openScreen(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	p.mu.Lock()
	p.openScreens[&call] = true
	p.mu.Unlock()
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.openScreens, &call)
	})
	p.startConnections()
	return (&serversScreen{plugin: p}).handleEvent, nil
}

// refreshScreens redraws the screens that are open.
func (p *Plugin) refreshScreens() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for call := range p.openScreens {
		call.Refresh()
	}
}

func (screen *serversScreen) handleEvent(event sdk.ScreenEvent) (sdk.Scene, error) {
	servers := screen.plugin.allServers()
	if len(servers) == 0 {
		return sdk.Scene{Title: "MCP servers", View: screen.plugin.renderOverview()}, nil
	}
	switch key := cmp.Or(event.Key, &sdk.Key{}).Name; {
	case event.Size != nil:
		screen.height = event.Size.Height
	case screen.page != "":
	case key == "up" || key == "k":
		screen.selectedIndex = max(screen.selectedIndex-1, 0)
	case key == "down" || key == "j":
		screen.selectedIndex = min(screen.selectedIndex+1, len(servers)-1)
	}
	s := servers[screen.selectedIndex]
	switch event.Action {
	case actionShowTools, actionShowLog:
		screen.page = event.Action
	case actionBack:
		screen.page = ""
	case actionReconnect:
		s.reset(errReconnect)
		_, _ = s.getOrStartConnection(0) // currentStatus reports the error
	case actionSignIn:
		return sdk.Scene{
			Effects: []sdk.Effect{{Close: true}, {Run: &sdk.CommandLine{Name: "login", Args: s.authProviderID()}}},
		}, nil
	}
	back := []view.Action{{ID: actionBack, Key: "esc", Label: "back"}}
	switch screen.page {
	case actionShowTools:
		return sdk.Scene{Title: "Tools of " + s.name, View: renderToolPicker(s), Hints: back}, nil
	case actionShowLog:
		return sdk.Scene{Title: "Log of " + s.name, View: renderLogTail(s, screen.height), Hints: back, Tick: time.Second}, nil
	}
	return screen.renderServerList(servers), nil
}

func (screen *serversScreen) renderServerList(servers []*server) sdk.Scene {
	list := &view.List{}
	for i, s := range servers {
		status := s.currentStatus()
		list.Items = append(
			list.Items,
			view.Item{
				Mark:     status.mark,
				Text:     s.name,
				Detail:   status.label,
				Role:     status.role,
				Selected: i == screen.selectedIndex,
			},
		)
	}
	s := servers[screen.selectedIndex]
	hints := []view.Action{{ID: actionShowTools, Key: "enter", Label: "tools"}, {ID: actionShowLog, Key: "l", Label: "log"}}
	if !s.Disabled {
		hints = append(hints, view.Action{ID: actionReconnect, Key: "r", Label: "reconnect"})
	}
	if !s.Disabled && s.URL != "" {
		hints = append(hints, view.Action{ID: actionSignIn, Key: "s", Label: "sign in"})
	}
	parts := append([]view.View{{List: list}, s.renderDetails()}, screen.plugin.renderTrustWarning()...)
	return sdk.Scene{Title: "MCP servers", Hints: hints, View: view.View{Stack: &view.Stack{Gap: true, Children: parts}}}
}

func renderToolPicker(s *server) view.View {
	picker := &view.Picker{ID: "tools"}
	for _, t := range s.currentStatus().tools {
		picker.Options = append(
			picker.Options,
			view.Option{ID: t.Spec.Name, Text: t.Spec.Name, Preview: view.NewText(view.RoleText, t.Spec.Description)},
		)
	}
	if len(picker.Options) == 0 {
		return view.NewText(view.RoleMuted, "The server has no tools.")
	}
	return view.View{Picker: picker}
}

func renderLogTail(s *server, height int) view.View {
	lines := slices.Collect(strings.Lines(s.log.String()))
	if len(lines) == 0 {
		return view.NewText(view.RoleMuted, "The server's log is empty.")
	}
	return view.View{Code: &view.Code{Source: strings.Join(lines[max(0, len(lines)-height):], ""), Tail: true}}
}
