package processplugin

import (
	"strings"
	"testing"
)

func TestMessageRateLimitIsEnforced(t *testing.T) {
	monitorLine := new(Plugin).newLineMonitor(new(processRun))
	for range 10 * maxMessagesPerSecond {
		if err := monitorLine(nil); err != nil {
			if !strings.Contains(err.Error(), "messages in a second") {
				t.Error(err)
			}
			return
		}
	}
	t.Error("rate limit was not enforced")
}
