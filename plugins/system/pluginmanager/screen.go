package pluginmanager

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	actionBack = "back"
	// logPollInterval is the interval at which a visible log is reread.
	logPollInterval    = 500 * time.Millisecond
	logPreviewRowCount = 6 // log rows shown below a plugin's details
)

type page int

const (
	pageList page = iota
	pageDetails
	pageLog
)

// A screen is the state of one open /plugins screen.
type screen struct {
	plugin  *Plugin
	ctx     context.Context
	refresh func()
	size    sdk.Size

	plugins         []sdk.PluginStatus
	selectedKey     string // the [pluginKey] of the selected plugin
	page            page
	logScrollOffset int // rows scrolled back from the end of the log
	// actionResult shows the result of the last action. A check stores it from a background goroutine.
	actionResult *atomic.Pointer[view.View]
}

// pluginKey distinguishes plugins with the same ID, and is stable while a manifest is invalid.
func pluginKey(s sdk.PluginStatus) string {
	if s.Dir != "" {
		return s.Dir
	}
	return s.ID
}

// openScreen opens the /plugins screen. call.Args is empty, or a plugin ID with an optional action on
// a second line.
func (p *Plugin) openScreen(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	s := &screen{plugin: p, ctx: ctx, refresh: call.Refresh, plugins: p.listPlugins()}
	id, action, _ := strings.Cut(call.Args, "\n")
	if status, err := findPlugin(s.plugins, id); err == nil {
		s.showDetails(pluginKey(status))
		s.runAction(action)
	}
	return s.handleEvent, nil
}

func (s *screen) handleEvent(event sdk.ScreenEvent) (sdk.Scene, error) {
	switch {
	case event.Size != nil:
		s.size = *event.Size
	case event.Submit != nil:
		s.plugins = s.plugin.listPlugins()
		s.showDetails(event.Submit.Value)
	case event.Action != "":
		s.runAction(event.Action)
	case event.Key != nil:
		s.scrollLog(event.Key.Name)
	case event.Mouse != nil:
		s.scrollLog(event.Mouse.Button)
	}
	switch status, ok := s.selectedPlugin(); {
	case s.page == pageDetails && ok:
		return s.detailsScene(status), nil
	case s.page == pageLog && ok:
		return s.logScene(status), nil
	}
	return s.listScene(), nil
}

func (s *screen) selectedPlugin() (sdk.PluginStatus, bool) {
	if i := slices.IndexFunc(s.plugins, func(status sdk.PluginStatus) bool { return pluginKey(status) == s.selectedKey }); i >= 0 {
		return s.plugins[i], true
	}
	return sdk.PluginStatus{}, false
}

func (s *screen) showDetails(key string) {
	s.selectedKey, s.page = key, pageDetails
	s.setActionResult(view.View{})
}

// setActionResult replaces the pointer, so that a check that is still running cannot overwrite v.
func (s *screen) setActionResult(v view.View) {
	s.actionResult = new(atomic.Pointer[view.View])
	s.actionResult.Store(&v)
}

func newResultView(success string, err error) view.View {
	if err == nil {
		return view.NewText(view.RoleSuccess, success)
	}
	described := sdk.ToError(err)
	return view.NewStack(view.NewText(view.RoleError, described.Message), view.NewText(view.RoleMuted, described.Hint))
}

func (s *screen) runAction(action string) {
	switch status, _ := s.selectedPlugin(); action {
	case actionBack:
		s.page = max(pageList, s.page-1)
	case actionLog:
		s.page, s.logScrollOffset = pageLog, 0
	case actionCheck:
		s.startCheck(status)
	case actionEnable, actionDisable, actionReload:
		// This call is synchronous: edited settings may unload this plugin too, and unloading waits for its
		// background goroutines.
		after, err := s.plugin.changeState(s.ctx, action, status.ID)
		s.setActionResult(newResultView(describeChange(action, after), err))
		s.plugins = s.plugin.listPlugins()
	}
}

func (s *screen) startCheck(status sdk.PluginStatus) {
	s.setActionResult(view.NewText(view.RoleMuted, "Checking…"))
	result := s.actionResult
	s.plugin.host.Go(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.ctx, cancel)()
		checkResult := s.plugin.checkPlugin(ctx, status)
		result.Store(new(newResultView(checkResult.String(), checkResult.toError())))
		s.refresh()
	})
}

func (s *screen) scrollLog(key string) {
	const wheelRowCount, maxRowCount = 3, 1 << 20
	s.logScrollOffset += map[string]int{
		"up": 1, "k": 1, "wheelup": wheelRowCount, "pgup": s.size.Height, "home": maxRowCount,
		"down": -1, "j": -1, "wheeldown": -wheelRowCount, "pgdown": -s.size.Height, "end": -maxRowCount,
	}[key]
}

func (s *screen) listScene() sdk.Scene {
	picker := &view.Picker{ID: "plugins", Selected: s.selectedKey}
	for _, status := range s.plugins {
		option := view.Option{ID: pluginKey(status), Text: status.ID, Detail: status.Origin, Preview: s.plugin.detailsView(status)}
		if status.State != sdk.PluginLoaded {
			option.Note = string(status.State)
		}
		picker.Options = append(picker.Options, option)
	}
	return sdk.Scene{
		Title: "Plugins",
		View:  view.View{Picker: picker},
		Hints: []view.Action{{Key: "enter", Label: "enable, disable, reload or read the log"}},
	}
}

func (s *screen) detailsScene(status sdk.PluginStatus) sdk.Scene {
	scene := sdk.Scene{Title: "Plugins"}
	for _, action := range availableActions(status) {
		scene.Hints = append(scene.Hints, view.Action{Key: action[:1], Label: action, ID: action})
	}
	scene.Hints = append(scene.Hints, view.Action{Key: "esc", Label: actionBack, ID: actionBack})
	var logPreview view.View
	if rows := s.logRows(status); len(rows) > 0 {
		logPreview.Panel = &view.Panel{
			Title: "Log",
			Body:  view.View{Terminal: &view.Terminal{Rows: rows[max(0, len(rows)-logPreviewRowCount):]}},
		}
	}
	scene.View = stackWithGaps(s.plugin.detailsView(status), *s.actionResult.Load(), logPreview)
	if status.Origin != originBundled {
		scene.Tick = logPollInterval
	}
	return scene
}

func (s *screen) logScene(status sdk.PluginStatus) sdk.Scene {
	scene := sdk.Scene{
		Title: "Log of " + status.ID,
		Tick:  logPollInterval,
		Hints: []view.Action{{Key: "↑/↓", Label: "scroll"}, {Key: "esc", Label: actionBack, ID: actionBack}},
	}
	rows := s.logRows(status)
	s.logScrollOffset = max(0, min(s.logScrollOffset, len(rows)-s.size.Height))
	end := len(rows) - s.logScrollOffset
	scene.View.Terminal = (&view.Terminal{Rows: rows[max(0, end-s.size.Height):end]})
	if len(rows) == 0 {
		scene.View = view.NewText(view.RoleMuted, describeEmptyLog(status))
	}
	return scene
}

func (s *screen) logRows(status sdk.PluginStatus) (rows []view.Row) {
	log := strings.ReplaceAll(s.plugin.readLog(status), "\t", "    ")
	for line := range strings.Lines(ansi.Hardwrap(log, s.size.Width, true)) {
		rows = append(rows, view.Row{{Text: strings.TrimSuffix(line, "\n")}})
	}
	return rows
}
