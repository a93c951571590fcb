package permissions

import (
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// fakeSessions finds only the session of the main checkout.
type fakeSessions struct {
	sdk.Sessions
	main fixture
}

func (h fakeSessions) SessionService(id, _ string) (any, bool) {
	return h.main.getService(), id == h.main.Session.ID()
}

// childSession is a child or fork of the main checkout's session.
type childSession struct {
	*sdktest.Session
	kind sdk.SessionKind
}

func (childSession) ID() string { return "child" }

func (o childSession) State() (sdk.State, error) {
	state, err := o.Session.State()
	state.Header = o.Header()
	return state, err
}

func (o childSession) Header() sdk.Header {
	return sdk.Header{ID: o.ID(), Kind: o.kind, Parent: o.Session.ID()}
}

// loadWorktree loads the instance of a worktree, which is located in weft's data directory.
func (f fixture) loadWorktree(options ...sdktest.Option) fixture {
	inWorktree := func(r *sdk.Registrar) {
		r.Workspace = f.Workspace
		root := f.Workspace.DataDir + "/worktrees/one"
		r.Workspace.Root, r.Workspace.Dir, r.Workspace.Main = root, root, &f.Workspace
	}
	return loadFixture(f.t, append(options, inWorktree,
		sdktest.WithService(string(sdk.SessionsService), fakeSessions{main: f}))...)
}

func (f fixture) withChildSession(kind sdk.SessionKind, req sdk.PolicyRequest) sdk.PolicyRequest {
	req.Session = childSession{f.Session, kind}
	return req
}

func TestWorktreeChildInheritsParentPolicy(t *testing.T) {
	for _, kind := range []sdk.SessionKind{sdk.KindAgent, "review"} {
		main := loadFixture(t)
		worktree := main.loadWorktree()
		worktree.assertPermission(ask, worktree.withChildSession(kind, worktree.newWriteRequest("a")))
		main.runCommand("/mode acceptEdits")
		worktree.assertPermission(allow, worktree.withChildSession(kind, worktree.newWriteRequest("a")))
		worktree.assertPermission(ask, worktree.withChildSession(kind, worktree.newWriteRequest(main.Workspace.Abs("a"))))

		main.addRule("Bash(go test *)")
		worktree.assertPermission(allow, worktree.withChildSession(kind, worktree.newBashRequest()))
		main.grantForNewTurn(sdk.TemporaryRules{Deny: []string{"Edit(./a)"}})
		worktree.assertPermission(deny, worktree.withChildSession(kind, worktree.newWriteRequest("a")))

		requireNoError(t, worktree.Policies[0].AddAllowRules(t.Context(), childSession{worktree.Session, kind},
			[]string{"Bash(make)"}, sdk.ScopeSession))
		main.assertPermission(allow, main.newCommandRequest("make"))
		main.runCommand("/mode plan")
		worktree.assertPermission(deny, worktree.withChildSession(kind, worktree.newWriteRequest("b")))
	}
}

func TestWorktreeForkInheritsSourceMode(t *testing.T) {
	startOption := withFlag(modeKey, `"acceptEdits"`)
	main := loadFixture(t, startOption)
	main.runCommand("/mode plan")
	worktree := main.loadWorktree(startOption)
	worktree.assertPermission(deny, worktree.withChildSession(sdk.KindUser, worktree.newWriteRequest("a")))
	main.runCommand("/mode acceptEdits")
	worktree.assertPermission(deny, worktree.withChildSession(sdk.KindUser, worktree.newWriteRequest("a")))
}

func TestWorktreeUsesProjectRules(t *testing.T) {
	main := loadFixture(t, withFile(t, ".claude/settings.local.json", `{"permissions": {"deny": ["Read(/vault)"]}}`))
	requireNoError(t, main.Policies[0].AddAllowRules(t.Context(), main.Session, []string{"Edit(./src/**)"},
		sdk.ScopeProject))
	worktree := main.loadWorktree(withListSetting(denyKey, "Read(./key)", "Read(~/project/private/**)"),
		withListSetting(allowKey, "Edit(~/data/**/*.json)"))
	worktree.assertPermission(allow, worktree.newWriteRequest("src/a"))
	worktree.assertPermission(ask, worktree.newWriteRequest(main.Workspace.Abs("src/a")))
	worktree.assertPermission(ask, worktree.newWriteRequest("~/data/trust/a.json"))
	for _, path := range []string{"vault/a", "key", "private/a"} {
		worktree.assertPermission(deny, worktree.newReadRequest("Read", path))
		worktree.assertPermission(deny, worktree.newReadRequest("Read", main.Workspace.Abs(path)))
	}
}
