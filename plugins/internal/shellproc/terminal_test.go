package shellproc

import (
	"errors"
	"testing"
)

func TestResizeSignalsTheCommand(t *testing.T) {
	r := startOnPTY(t, `trap 'stty size; exit' WINCH; stty size; while :; do sleep 0.05; done`)
	r.waitForText("24 80")
	if err := r.Resize(Size{Columns: 132, Rows: 50}); err != nil {
		t.Fatal(err)
	}
	r.waitForText("50 132")
	r.waitUntil("command exit", r.hasEnded)
	if err := r.Resize(Size{Columns: 10, Rows: 10}); err != nil {
		t.Errorf("resizing after the end gave %v", err)
	}
}

func TestPipesHaveNoTerminal(t *testing.T) {
	r := startTestProcess(t, Spec{Command: "sleep 60"})
	for _, err := range []error{r.WriteInput([]byte("x")), r.Resize(Size{Columns: 10, Rows: 10})} {
		if !errors.Is(err, ErrNoTerminal) {
			t.Errorf("got %v", err)
		}
	}
	if r.WaitsForInput() {
		t.Error("a command on pipes waits for input")
	}
}
