package hooks

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestSessionStartRunsAgainAfterCompaction(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.SessionStart, "echo got; cat"))
	assertContains(t, f.Contribute("SessionStart"), `"source":"startup"`, `"transcript_path":""`)
	f.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{}})
	f.Session.Append(sdk.Frame{Compaction: &sdk.Compaction{SummarizedSeq: 1, Summary: "so far"}})
	assertContains(t, f.Contribute("SessionStart"), `"source":"compact"`)
}

func TestStopHookBlocksAtMostEightTimes(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.Stop, "cat >&2; exit 2"))
	for blocks, expected := range map[int]string{0: `"stop_hook_active":false`, 7: `"stop_hook_active":true`} {
		actual := f.requireVerdict(f.plugin.runStopHooks(t.Context(), f.Session, blocks))
		assertContains(t, string(actual.Action)+actual.Reason, string(sdk.ActionBlock), expected)
	}
	if actual := f.requireVerdict(f.plugin.runStopHooks(t.Context(), f.Session, 8)); actual.Action != sdk.ActionContinue {
		t.Errorf("got %+v", actual)
	}
	assertContains(t, f.notificationText(), "8 times in a row")
}

func TestSubagentRunsOnlySubagentStop(t *testing.T) {
	const log = "cat >>log"
	f := loadFixture(
		t,
		withHooks(hookspec.SessionStart, log),
		withHooks(hookspec.UserPromptSubmit, log),
		withHooks(hookspec.Stop, log),
		withHooks(hookspec.SessionEnd, log),
		sdktest.WithSetting(
			"hooks.SubagentStop",
			`[{"matcher": "Explore", "command": "cat >&2; exit 2"}, {"matcher": "Plan", "command": "cat >>log"}]`,
		),
	)
	child := subagentSession{f.Session}
	f.plugin.onSession(child, true)
	f.requireVerdict(f.plugin.onSubmit(t.Context(), child, sdk.Input{Text: "look"}))
	actual := f.requireVerdict(f.plugin.runStopHooks(t.Context(), child, 0))
	f.plugin.onSession(child, false)
	f.plugin.work.Wait()
	assertContains(t, actual.Reason, `"SubagentStop"`, `"agent_type":"Explore"`, `"agent_id":"child"`, `"session_id":"test"`)
	if f.readFile("log") != "" {
		t.Errorf("unexpected hooks ran: %s", f.readFile("log"))
	}
}

func TestObserversReceiveCompactionsAndPermissionPrompts(t *testing.T) {
	f := loadFixture(
		t,
		withHooks(hookspec.PreCompact, "cat >>log"),
		withHooks(hookspec.PostCompact, "cat >>log"),
		withHooks(hookspec.Notification, "cat >notification; echo no bell >&2; exit 2"),
	)
	f.plugin.onTurn(f.Session, nil)
	f.plugin.onCompact(f.Session, nil)
	f.plugin.onCompact(f.Session, &sdk.Compaction{Summary: "so far"})
	f.plugin.onFrame(f.Session, sdk.Frame{Question: &sdk.Question{Title: "Bash make", IsPermissionPrompt: true}})
	f.plugin.work.Wait()
	first, second, _ := strings.Cut(f.readFile("log"), "\n")
	assertContains(t, first, `"PreCompact"`, `"trigger":"auto"`)
	assertContains(t, second, `"PostCompact"`, `"compact_summary":"so far"`)
	assertContains(t, f.readFile("notification"), `"permission_prompt"`, "Bash make")
	assertContains(t, f.notificationText(), "no bell")
}

func TestShutdownTerminatesSlowHook(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.SessionStart, "sleep 600 >alive"))
	open := f.createFIFO("alive")
	f.plugin.onSession(f.Session, true)
	alive := open()
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	stopErr := f.plugin.Stop(ctx)
	if _, err := alive.Read(make([]byte, 1)); stopErr != nil || !errors.Is(err, io.EOF) {
		t.Errorf("got %v and %v", stopErr, err)
	}
}
