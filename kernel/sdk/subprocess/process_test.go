package subprocess

import (
	"io"
	"os/exec"
	"testing"
)

func TestProcessKeepsRunningAfterCloseInput(t *testing.T) {
	p, err := Start(exec.Command("sh", "-c", "cat; echo done"))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	p.CloseInput()
	if output, _ := io.ReadAll(p); string(output) != "done\n" || p.Wait() != nil {
		t.Errorf("output = %q, Wait = %v; expected \"done\\n\" and nil", output, p.Wait())
	}
}
