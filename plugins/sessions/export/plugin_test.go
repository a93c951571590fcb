package export

import (
	"os"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/sessions/internal/sessionlist/repositorytest"
)

func TestExportCommandWritesEachFormat(t *testing.T) {
	var repository repositorytest.Repository
	p := sdktest.Load(t, New(), sdktest.WithService(string(sdk.SessionRepositoryService), &repository))
	if outcome, err := p.Run("/export", sdk.Capabilities{}); err != nil ||
		!strings.Contains(outcome.Message, "nothing to export") {
		t.Errorf("before anything is stored: %+v, %v", outcome, err)
	}
	repository.Add("test", "", "Jam", "peel the quince")
	for _, c := range []struct{ args, file, start string }{
		{"", "weft-test.md", "# Jam"},
		{"", "weft-test-2.md", "# Jam"},
		{"my page.HTML", "my page.HTML", "<!doctype html>"},
		{"~/all.jsonl", "~/all.jsonl", `{"version":1,"id":"test"`},
	} {
		_, err := p.Run("/export "+c.args, sdk.Capabilities{})
		content, _ := os.ReadFile(p.Workspace.Abs(c.file))
		if err != nil || !strings.HasPrefix(string(content), c.start) || !strings.Contains(string(content), "peel the quince") {
			t.Errorf("%s contains %q: %v", c.file, content, err)
		}
	}
	for args, hint := range map[string]string{
		"weft-test.md": "another name", "notes.pdf": ".html", "missing/out.md": "directory",
	} {
		if _, err := p.Run("/export "+args, sdk.Capabilities{}); err == nil || !strings.Contains(sdk.ToError(err).Hint, hint) {
			t.Errorf("/export %s: %v, expected a hint with %q", args, err, hint)
		}
	}
}
