package demo_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

func Example() {
	count := func(call sdk.Call) (sdk.ToolResult, error) {
		// Live: above the composer, at any rate, and never stored.
		for step := 1; step <= 2; step++ {
			call.Session.SetLiveView("count", view.View{Progress: &view.Progress{Label: "sheep", Done: step, Total: 2}})
		}
		call.Session.SetLiveView("count", view.View{})

		// Panel: in the sidebar, and stored with the session.
		err := call.Session.SetPanel("flock", view.View{Panel: &view.Panel{Title: "Flock", Note: "2"}})

		// Block: in the transcript. The model gets only Text.
		return sdk.ToolResult{Text: "Counted.", Display: view.View{Badge: &view.Badge{Text: "asleep"}}}, err
	}

	session := &sdktest.Session{}
	result, _ := count(sdk.Call{Session: session})
	for _, f := range session.Frames() {
		if f.LiveView != nil {
			fmt.Printf("live %q\n", f.LiveView.View.PlainText())
		} else {
			fmt.Printf("panel %q\n", f.Panel.View.PlainText())
		}
	}
	fmt.Printf("block %q\n", result.Display.PlainText())
	// Output:
	// live "sheep 1/2"
	// live "sheep 2/2"
	// live ""
	// panel "Flock 2"
	// block "[asleep]"
}

func TestDocsQuoteExample(t *testing.T) {
	source, _ := os.ReadFile("example_test.go")
	docs, _ := os.ReadFile("../../../docs/plugins/views.md")
	_, excerpt, _ := strings.Cut(string(source), "func Example() {")
	excerpt, _, _ = strings.Cut(excerpt, "\n\n\tsession :=")
	excerpt = strings.ReplaceAll(excerpt, "\n\t", "\n")
	if excerpt == "" || !strings.Contains(string(docs), excerpt) {
		t.Errorf("docs/plugins/views.md should quote:%s", excerpt)
	}
}
