package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "demo.cast")
	requireNoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func formatHeader(columns, rows int) string {
	return fmt.Sprintf(`{"version":2,"width":%d,"height":%d,"command":"make demo"}`+"\n", columns, rows)
}

func formatOutputEvent(seconds float64, text string) string {
	data, _ := json.Marshal(text)
	return fmt.Sprintf("[%f,\"o\",%s]\n", seconds, data)
}

func formatNumberedLines(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, "line %d.\r\n", i)
	}
	return text.String()
}

// A screenDriver sends user input to a screen, in a synctest bubble.
type screenDriver struct {
	*sdktest.Screen
	t  *testing.T
	ws sdk.Workspace
}

// A screenPlugin wraps Play or Choose as a plugin.
type screenPlugin func(context.Context, sdk.ScreenContext, string, sdk.Workspace) (sdk.ScreenHandler, error)

func (screenPlugin) Manifest() sdk.Manifest { return sdk.Manifest{ID: "test"} }

func (o screenPlugin) Register(r *sdk.Registrar) error {
	r.Screen(sdk.Screen{ID: "test.replay", Open: func(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
		return o(ctx, call, call.Args, r.Workspace)
	}})
	return nil
}

func openScreen(t *testing.T, open screenPlugin, path string) *screenDriver {
	t.Helper()
	loaded := sdktest.Load(t, open)
	v := &screenDriver{Screen: loaded.Open(sdk.ScreenRef{ID: "test.replay", Args: path}), t: t, ws: loaded.Workspace}
	v.waitUntilIdle()
	return v
}

// waitUntilIdle redraws the screen until no background task requests a refresh.
func (v *screenDriver) waitUntilIdle() {
	synctest.Wait()
	for len(v.Refreshed) > 0 {
		<-v.Refreshed
		v.Send(sdk.ScreenEvent{Tick: true})
		synctest.Wait()
	}
}

func (v *screenDriver) pressKeys(keys ...string) {
	for _, key := range keys {
		v.Press(key)
		v.waitUntilIdle()
	}
}

func (v *screenDriver) submitText(text string) {
	v.Submit(text)
	v.waitUntilIdle()
}

// advanceTime moves the bubble's clock.
func (v *screenDriver) advanceTime(d time.Duration) {
	time.Sleep(d)
	v.waitUntilIdle()
}

func (v *screenDriver) resizeWindow(width, height int) {
	v.Send(sdk.ScreenEvent{Size: &sdk.Size{Width: width, Height: height}})
}

func (v *screenDriver) visibleRows() []view.Row {
	return v.Scene.View.Find(func(v view.View) bool { return v.Terminal != nil }).Terminal.Rows
}

// assertVisible checks that the screen shows each of texts, or does not if the text starts with "!".
func (v *screenDriver) assertVisible(texts ...string) {
	v.t.Helper()
	visible := v.Scene.Title + "\n" + v.Scene.View.PlainText()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(visible, text) == absent {
			v.t.Fatalf("%q should be absent: %v\n%s", text, absent, visible)
		}
	}
}
