package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/asciicast"
)

func writeRecordings(t testing.TB, dir string, commands int) {
	t.Helper()
	for i := range commands {
		w, err := asciicast.Create(dir, asciicast.Header{Width: 80, Height: 24, Command: fmt.Sprintf("echo\n\x1b[1m%d", i)})
		requireNoError(t, err)
		w.Output(fmt.Appendf(nil, "said %d", i))
		if _, isTest := t.(*testing.T); isTest {
			time.Sleep(1500 * time.Millisecond) // on a bubble's clock
		}
		requireNoError(t, w.Close("exit 0"))
	}
}

func TestPickerOpensPlayerAndReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		writeRecordings(t, dir, firstPageSize+2)
		requireNoError(t, os.WriteFile(filepath.Join(dir, "0.cast"), []byte("junk"), 0o600))
		v := openScreen(t, Choose, dir)
		picker := v.Scene.View.Picker
		if len(picker.Options) != firstPageSize+3 || picker.Selected != picker.Options[0].ID {
			t.Fatalf("%d options, %q selected", len(picker.Options), picker.Selected)
		}
		v.assertVisible("Replay\n- echo 101  exit 0  1.5s  80×24  1 KB", "0.cast  unreadable")

		v.submitText(picker.Options[1].ID)
		v.assertVisible("said 100", "▶")
		v.pressKeys("esc")
		if actual := v.Scene.View.Picker.Selected; actual != picker.Options[1].ID {
			t.Errorf("back on %q", actual)
		}
		time.Sleep(time.Second)
		if len(v.Refreshed) > 0 {
			t.Error("the player is still running")
		}
		v.submitText("0.cast")
		v.assertVisible("not an asciicast", "echo 101")

		list, err := List(dir)
		requireNoError(t, err)
		if text := list.PlainText(); !strings.Contains(text, "File\necho 101\texit 0\t1.5s") || !strings.Contains(text, "3 older") {
			t.Errorf("listed:\n%s", text)
		}
	})
}

func TestPickerHandlesNoRecordings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "missing")
		openScreen(t, Choose, dir).assertVisible(noRecordingsText)
		if list, err := List(dir); err != nil || list.PlainText() != noRecordingsText {
			t.Errorf("got %q, %v", list.PlainText(), err)
		}
	})
}

func BenchmarkChooseAmong5000(b *testing.B) {
	dir := b.TempDir()
	writeRecordings(b, dir, 5000)
	for b.Loop() {
		loaded := make(chan struct{})
		_, err := Choose(b.Context(), sdk.ScreenContext{Refresh: func() { close(loaded) }}, dir, sdk.Workspace{})
		requireNoError(b, err)
		b.StopTimer()
		<-loaded
		b.StartTimer()
	}
}
