package cli

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestHeavyDependenciesArePinned checks the transitive imports that dominate binary size or startup time.
func TestHeavyDependenciesArePinned(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "weft/cmd/weft").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	packages := strings.Fields(string(output))
	for _, dependency := range []struct {
		path       string
		isExpected bool
		reason     string
	}{
		{"charm.land/bubbletea/v2", true, "runs the TUI"},
		{"charm.land/glamour/v2", true, "renders Markdown"},
		{"github.com/alecthomas/chroma/v2", true, "is imported by Glamour"},
		{"github.com/alecthomas/chroma/v3", true, "highlights code"},
		{"github.com/gorilla/css", false, "comes with the HTML sanitizer that adapters/markdown/htmlcompat replaces"},
		{"text/template", true, "is imported by Glamour and Cobra"},
		{"github.com/modelcontextprotocol/go-sdk", true, "implements MCP"},
		{"github.com/godbus/dbus/v5", runtime.GOOS == "linux", "connects to the Linux keyring"},
		{"mvdan.cc/sh/v3", true, "parses shell commands for permission rules"},
		{"net/http", true, "calls model APIs"},
		{"html/template", false, "adds reflection-heavy code that nothing needs"},
		{"testing", false, "belongs in tests only"},
		{"plugin", false, "makes the linker retain every exported symbol"},
		{"net/http/pprof", false, "registers HTTP handlers at startup"},
		{"charm.land/lipgloss/v2/compat", false, "queries the terminal at startup"},
		{"modernc.org", false, "adds a complete SQLite and libc for one importer"},
		{"google.golang.org/grpc", false, "adds megabytes, and every provider uses HTTP"},
		{"google.golang.org/protobuf", false, "registers descriptors at startup"},
		{"github.com/aws", false, "adds a vendor SDK, and providers share one HTTP client"},
	} {
		isImported := slices.ContainsFunc(packages, func(path string) bool {
			return strings.HasPrefix(path+"/", dependency.path+"/")
		})
		if isImported != dependency.isExpected {
			t.Errorf("%s: imported = %v, expected %v because it %s", dependency.path, isImported,
				dependency.isExpected, dependency.reason)
		}
	}
}
