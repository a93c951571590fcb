package permissions

import (
	"context"
	"errors"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

func (f fixture) getStatus() string {
	for _, status := range f.getState().Statuses {
		return status.View.PlainText()
	}
	return ""
}

func (f fixture) assertMode(m mode) {
	f.t.Helper()
	if actual := f.Policies[0].Describe(f.Session).PlainText(); !strings.HasPrefix(actual, describeMode(m)) {
		f.t.Errorf("described as %q, expected mode %s", actual, m)
	}
}

func TestKeyBindingCyclesModesWithoutMessage(t *testing.T) {
	for start, expected := range map[mode][]string{
		modeDefault: {"accept edits", "plan mode", "don't ask", ""},
		modeBypass:  {"", "accept edits", "plan mode", "don't ask", "bypass permissions"},
	} {
		f := loadFixture(t, withMode(start))
		for _, status := range expected {
			if outcome := f.runCommand(f.Bindings[0].Run.String()); outcome.Message != "" || f.getStatus() != status {
				t.Errorf("from %s: status %q and message %q, expected status %q", start, f.getStatus(), outcome.Message, status)
			}
		}
	}
}

func TestOpeningShowsTheMode(t *testing.T) {
	f := loadFixture(t, withMode(modeBypass))
	requireNoError(t, f.Hooks[0].AfterOpen(t.Context(), f.Session))
	if statuses := f.getState().Statuses; len(statuses) != 1 || statuses[0].View.Text.Role != view.RoleWarning {
		t.Errorf("statuses = %+v", statuses)
	}
}

func TestClosingReleasesOnlyAModeThatReopeningRestores(t *testing.T) {
	for _, startedByFlag := range []bool{false, true} {
		f := loadFixture(t)
		if startedByFlag {
			f = loadFixture(t, withFlag(modeKey, `"bypassPermissions"`))
		}
		f.startTurn()
		f.runCommand("/mode plan")
		requireNoError(t, f.Hooks[0].BeforeClose(t.Context(), f.Session))
		_, retained := f.getService().(service).plugin.getRetainedMode(f.Session.ID())
		if retained != startedByFlag {
			t.Errorf("startedByFlag = %v: retained = %v", startedByFlag, retained)
		}
		f.assertMode(modePlan)
		if seq, recorded := f.Session.ArtifactSeqs()[modeFile]; !recorded || seq != 0 {
			t.Errorf("artifacts = %v, expected %s at sequence number 0", f.Session.ArtifactSeqs(), modeFile)
		}
	}
}

func TestModeCommandSelectsModeByName(t *testing.T) {
	f := loadFixture(t)
	if outcome := f.runCommand("/mode acceptedits"); !strings.Contains(outcome.Message, "acceptEdits") {
		t.Errorf("message = %q", outcome.Message)
	}
	for line, hint := range map[string]string{"/mode bypassPermissions": "--permission-mode",
		"/mode yolo": "plan, dontAsk"} {
		if _, err := f.Run(line, sdk.Capabilities{}); err == nil || !strings.Contains(sdk.ToError(err).Hint, hint) {
			t.Errorf("%s: %v, expected a hint with %q", line, err, hint)
		}
	}
	f.assertPermission(allow, f.newWriteRequest("a"))
	for typed, expected := range map[string]int{"": 4, "D": 2, "by": 0} {
		if found, _ := f.Commands[0].Complete(t.Context(), sdk.CommandContext{Args: typed}); len(found) != expected {
			t.Errorf("completing %q: %+v", typed, found)
		}
	}
}

// failingSaveSession is a second session of the same host, whose Save method always fails.
type failingSaveSession struct {
	*sdktest.Session
	ctx context.Context
}

func (s failingSaveSession) Context() context.Context { return s.ctx }

func (failingSaveSession) ID() string                        { return "another" }
func (failingSaveSession) Save(string, sdk.SavedValue) error { return errors.New("the disk is full") }

func TestModeChangesInOneSessionEvenIfItCannotBeSaved(t *testing.T) {
	f := loadFixture(t)
	req := f.newWriteRequest("a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req.Session = failingSaveSession{loadFixture(t).Session, ctx}
	_, err := f.Commands[0].Run(t.Context(), sdk.CommandContext{Session: req.Session, Generation: 1, Args: "plan"})
	if err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("error = %v", err)
	}
	f.assertPermission(deny, req)
	f.assertPermission(ask, f.newWriteRequest("a"))
}

func TestModeIsSavedFromTheFirstTurnOn(t *testing.T) {
	f := loadFixture(t)
	f.runCommand("/mode plan")
	if f.getState().Generation != 0 {
		t.Fatal("a change of mode stored an empty session")
	}
	f.startTurn()
	f.startTurn()
	if actual := f.getState().Generation; actual != 3 {
		t.Errorf("%d frames, expected two turns and one save", actual)
	}
	f.resumeSession().assertMode(modePlan)
	f.runCommand("/mode default")
	f.resumeSession(withMode(modeAcceptEdits)).assertMode(modeDefault)
}

func TestResumeChoosesBetweenFlagAndSavedMode(t *testing.T) {
	loadWithTurn := func(options ...sdktest.Option) fixture {
		f := loadFixture(t, options...)
		f.startTurn()
		return f
	}
	planned := loadWithTurn(withFlag(modeKey, `"plan"`))
	planned.resumeSession(withMode(modeAcceptEdits)).assertMode(modePlan)
	planned.resumeSession(withFlag(modeKey, `"dontAsk"`)).assertMode(modeDontAsk)
	loadWithTurn(withFlag(modeKey, `"bypassPermissions"`)).resumeSession().assertMode(modeDefault)
	loadWithTurn(withMode(modeAcceptEdits)).resumeSession().assertMode(modeDefault)

	requireNoError(t, sdk.SaveLocal(planned.Session, savedModeKey, savedVersion+1, modeAcceptEdits))
	planned.resumeSession(withMode(modeBypass)).assertMode(modeDefault)
}

func TestLearnedRuleSurvivesResume(t *testing.T) {
	f := loadFixture(t)
	f.addRule(f.assertPermission(ask, f.newBashRequest()).Rules[0])
	f.assertPermission(allow, f.newBashRequest())
	f.assertPermission(ask, f.newWriteRequest("a"))

	resumed := f.resumeSession()
	resumed.assertPermission(allow, resumed.newBashRequest())
	resumed.runCommand("/mode plan")
	resumed.assertPermission(deny, resumed.newBashRequest())
}

func TestModelIsNotifiedOfPlanMode(t *testing.T) {
	f := loadFixture(t)
	for _, step := range []struct{ line, expected string }{
		{"/mode acceptEdits", ""}, {"/mode plan", planStartedMessage}, {"/mode default", planEndedMessage},
		{"/mode plan", planStartedMessage},
	} {
		f.runCommand(step.line)
		if actual := f.Contribute("plan-mode"); actual != step.expected {
			t.Errorf("after %s: %q", step.line, actual)
		}
	}
	if actual := f.resumeSession(withFlag(modeKey, `"default"`)).Contribute("plan-mode"); actual != planEndedMessage {
		t.Errorf("after a resume: %q", actual)
	}
}

func TestRewindPreservesMode(t *testing.T) {
	f := loadFixture(t)
	f.runCommand("/mode acceptEdits")
	f.startTurn()
	before := f.getState().Generation
	f.runCommand("/mode plan")
	resumed := f.resumeSession()
	requireNoError(t, resumed.Session.Rewind(before))
	resumed.assertMode(modePlan)
}

func TestManualIsTheDefaultMode(t *testing.T) {
	f := loadFixture(t, withMode(manualModeAlias))
	f.assertMode(modeDefault)
	f.runCommand("/mode plan")
	f.runCommand("/mode Manual")
	f.assertMode(modeDefault)
}
