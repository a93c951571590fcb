package e2e

import (
	"fmt"
	"go/build"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/policy/permissions"
	"weft/plugins/tools/search"
)

func TestAttachmentNamesItsEncodingAndAbsolutePathAfterCd(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "cd web"}`), textReply("first"), textReply("second"))
	env.WriteFile("web/index.html", "")
	env.WriteFile("menu.txt", "caf\xe9 au lait\n")
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	term.WaitForTurnEnd("first")
	term.SubmitLine("see @menu.txt please")
	term.WaitForTurnEnd("second")
	env.Model.AssertRequestContains(t, "café au lait", "Shown as Windows-1252", `/menu.txt\"`)
}

// BenchmarkSearchUnderPolicy searches Go's source as a project, with the real policy behind MayRead.
func BenchmarkSearchUnderPolicy(b *testing.B) {
	root, err := filepath.EvalSymlinks(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		b.Fatal(err)
	}
	useGoRoot := func(r *sdk.Registrar) { r.Workspace.Root, r.Workspace.Dir = root, root }
	readCPUTime := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for _, testCase := range []struct{ tool, pattern, deny string }{
		{"Glob", "**/*_test.go", `[]`},
		{"Grep", "ErrShortWrite", `[]`},
		{"Grep", "ErrShortWrite", `["Read(.env)", "Read(./vault/**)", "Read(**/*.p12)"]`},
	} {
		b.Run(testCase.tool, func(b *testing.B) {
			policyPlugin := sdktest.Load(b, permissions.New(), useGoRoot, sdktest.WithSetting("permissions.deny", testCase.deny))
			tool, call := sdktest.Load(b, search.New(), useGoRoot).Prepare(testCase.tool, fmt.Sprintf(`{"pattern": %q}`, testCase.pattern))
			req := sdk.PolicyRequest{
				Session:  policyPlugin.Session,
				Tool:     testCase.tool,
				Subjects: sdk.Subjects{Reads: []string{root}},
			}
			before := readCPUTime()
			for b.Loop() {
				call.MayRead = policyPlugin.Policies[0].NewReadFilter(req)
				if _, err := tool.Call(b.Context(), call); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric((readCPUTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
