package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weft/cmd/internal/cli"
	"weft/kernel/host"
	"weft/kernel/router"
	"weft/kernel/sdk"
)

// BenchmarkStartWithTwentyPlugins measures the time to discover, parse, enable and register 20
// manifests. It alternates with a baseline startup, so that machine load affects both equally.
func BenchmarkStartWithTwentyPlugins(b *testing.B) {
	baseline, withPlugins := newTestEnv(b, "weft"), newTestEnv(b, "weft")
	baseline.WriteConfig("[plugins]\n")
	withPlugins.createDemoPlugin("python")
	ids := []string{"demo"}
	for i := range 19 {
		id := fmt.Sprint("demo", i)
		withPlugins.WriteFile(
			pluginsDir+id+"/weft-plugin.toml",
			strings.ReplaceAll(withPlugins.ReadFile(pluginsDir+"demo/weft-plugin.toml"), "demo", id),
		)
		ids = append(ids, id)
	}
	withPlugins.WriteConfig("[plugins]\nenabled = ['" + strings.Join(ids, "', '") + "']\n")
	measureStart := func(env *testEnv) time.Duration {
		workspace := sdk.Workspace{
			Root:      env.ProjectDir,
			Dir:       env.ProjectDir,
			Home:      env.HomeDir,
			Env:       env.Vars,
			ConfigDir: filepath.Join(env.HomeDir, ".config/weft"),
			DataDir:   filepath.Join(env.HomeDir, "data"),
		}
		startTime := time.Now()
		h, err := router.StartHost(host.Options{Workspace: workspace, Plugins: cli.BundledPlugins()})
		elapsed := time.Since(startTime)
		requireNoError(b, err)
		requireNoError(b, h.Close(b.Context()))
		return elapsed
	}
	var added []time.Duration
	for b.Loop() {
		added = append(added, measureStart(withPlugins)-measureStart(baseline))
	}
	slices.Sort(added)
	b.ReportMetric(added[len(added)/2].Seconds()*1000, "added-ms")
}

// BenchmarkTools calls one tool of a process plugin that declares many.
func BenchmarkTools(b *testing.B) {
	runWithEachSize(b, []int{1, 50, 500}, func(b *testing.B, tools int) {
		prepare := func(env *testEnv) {
			env.createDemoPlugin("python")
			manifest := env.ReadFile(pluginsDir + "demo/weft-plugin.toml")
			for i := range tools - 1 {
				manifest += fmt.Sprintf("[[tools]]\nname = 'demo_%d'\ndescription = 'Does job %[1]d.'\nschema = '{\"type\": \"object\"}'\n", i)
			}
			env.WriteFile(pluginsDir+"demo/weft-plugin.toml", manifest)
		}
		runOnEachSurface(b, "call", prepare, func(b *testing.B, fixture *surfaceFixture) {
			fixture.measureTurns(b, func() { fixture.Model.QueueReplies(toolCallReply("demo_count", `{"by":1}`)) })
			assertContains(b, fixture.Model.LastRequest(), "The count is")
		})
	})
}

func BenchmarkKeyInAPluginsScreen(b *testing.B) {
	for _, language := range []string{"python", "node", "go"} {
		b.Run(language, func(b *testing.B) {
			env := newTestEnv(b, "weft")
			env.createDemoPlugin(language)
			term := env.OpenTUI()
			term.SubmitLine("/demo screen")
			term.WaitForText("The count is 0.")
			measureKeyLatency(b, term, [2]string{"+", "-"}, [2]string{"The count is 1.", "The count is 0."})
		})
	}
}
