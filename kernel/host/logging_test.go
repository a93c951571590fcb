package host_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"weft/kernel/debuglog"
	"weft/kernel/sdk"
)

func TestDebugLogRecordsEventsAndRedactsSecrets(t *testing.T) {
	path := filepath.Join(t.TempDir(), "debug.log")
	log, err := debuglog.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	retryThenCall := func(ctx context.Context, out sdk.Stream) (sdk.Reply, error) {
		out.Retry(sdk.Retry{Reason: "overloaded", Attempt: 1})
		return toolCallReply("Echo {}")(ctx, out)
	}
	var logger *slog.Logger
	loggingPlugin := newPlugin("test.logging", func(r *sdk.Registrar) { logger = r.Logger })
	loggingPlugin.SecretVars = []string{"ACME_ID"}
	var host sdk.Host
	fixture := newHostFixture(t, retryThenCall)
	fixture.log, fixture.env = log, sdk.Env{"ACME_ID=hidden-by-env"}
	fixture.installPlugin("test.stderr", newShellPlugin("test.stderr", "echo diagnostic hidden-by-env >&2; exit 3"))
	fixture.startWithConformancePlugin(false, newAllowAllPolicy(), newEchoPlugin(), loggingPlugin,
		newHostCapturePlugin(&host)).runTurn("hidden-prompt")
	accounts, err := sdk.AuthService.Lookup(host)
	fixture.requireNoError(err)
	fixture.requireNoError(accounts.Login(t.Context(), "acme", "", "", fixedPrompter("hidden-by-vault")))
	logger.Debug("sent hidden-by-env", "error", errors.New("rejected hidden-by-vault"),
		"Authorization", "hidden-by-name", "input_tokens", 7)
	fixture.close()

	data, err := os.ReadFile(path)
	fixture.requireNoError(err)
	assertContainsInOrder(t, string(data), "plugin loaded", "session opened", "turn started", `"reason":"overloaded"`,
		`"tool":"Echo"`, `"outcome":"ok"`, "turn ended", `"plugin":"test.logging"`, `"input_tokens":7`, "session closed")
	assertContainsInOrder(t, string(data), `"plugin":"test.stderr","line":"diagnostic [redacted]"`)
	assertNotContains(t, string(data), "hidden-")
}
