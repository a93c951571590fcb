package sdktest

import (
	"os"
	"os/exec"
	"testing"

	"weft/kernel/processplugin"
	"weft/kernel/sdk"
	"weft/kernel/sdk/serve"
)

const (
	serveArg     = "serve-plugin"
	asProcessVar = "WEFT_TEST_AS_PROCESS"
)

// Main is a TestMain under which the test binary can also be the plugin's process.
func Main(m *testing.M, newPlugin func() sdk.Plugin) {
	if len(os.Args) == 2 && os.Args[1] == serveArg {
		os.Exit(serve.Main(newPlugin(), os.Args[:1], os.Environ()))
	}
	os.Exit(m.Run())
}

// AsProcess returns a process plugin that runs the test binary, which must use [Main]. plugin is used only to
// generate the manifest.
func AsProcess(t testing.TB, plugin sdk.Plugin) *processplugin.Plugin {
	t.Helper()
	executable, err := os.Executable()
	requireNoError(t, err)
	manifest, err := serve.Describe(plugin, executable, serveArg)
	requireNoError(t, err)
	return processplugin.New(manifest, t.TempDir())
}

// RunAsProcess runs the package's other tests again, with [Load] putting the plugin
// of [Main] in a process of its own.
func RunAsProcess(t *testing.T) {
	t.Helper()
	executable, err := os.Executable()
	requireNoError(t, err)
	cmd := exec.CommandContext(t.Context(), executable, "-test.skip", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), asProcessVar+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("run the tests with the plugin in a separate process: %v\n%s", err, out)
	}
}
