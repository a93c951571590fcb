package permissions

import (
	"os"
	"strings"
	"testing"
)

func TestDenyRuleCoversFileInGitHistory(t *testing.T) {
	f := loadProjectFixture(t, withListSetting(denyKey, "Read(./old.txt)", "Read(vault/**)"))
	const historyCommands = `
		git log -p
		git show
		git diff HEAD~1
		git grep x HEAD~1
		git show :/change`
	f.assertCommands(allow, historyCommands)
	f.runShell(`echo x > old.txt; git add .; ` + commitCommand + `; git rm -q old.txt`)
	f.assertCommands(ask, "git diff --cached\ngit diff HEAD")
	f.runShell(commitCommand)
	f.assertCommands(ask, historyCommands)
	f.assertCommands(allow, "git diff; git diff --cached; git diff HEAD; git log --oneline; git log -p -- src; "+
		"git show HEAD~1:a.txt")
	f.assertCommands(deny, "git show HEAD~1:old.txt")

	f.runShell(`git checkout -qb side; mkdir src/vault; echo x > src/vault/k; git add .; ` + commitCommand + `; git checkout -q -; git branch -qD side`)
	f.assertCommands(ask, "git log -p --reflog -- src")
}

// secretHistoryScript creates three commits: one adds config/.env, one deletes it, and one changes a.txt.
const secretHistoryScript = `mkdir config; echo KEY=1 > config/.env; git add -f config; ` + commitCommand + `; git tag added
	git tag blob HEAD:config/.env; git tag tree HEAD:config; git tag plain HEAD:a.txt
	git rm -q config/.env; ` + commitCommand + `; echo more >> a.txt; git add .; ` + commitCommand

const commandsThatPrintTheSecret = `
	git log -p
	git log -p -2
	git log -p -n 12 --oneline --graph
	git log -p --all
	git log -p -g
	git log -p -1 --skip=1
	git log -p -1 -S KEY
	git show -1 -G KEY
	git log -p -1 --diff-filter=D
	git log -p -- '*nv'
	git log -p -- config
	git log -p added..HEAD
	git -C src log -p -2
	git show HEAD~1
	git show -2
	git show added
	git show blob
	git show --stat blob
	git show HEAD:a.txt added
	git cat-file -p blob
	git cat-file blob blob
	git diff added
	git diff added HEAD
	git diff added..HEAD
	git diff --cached added
	git diff plain blob
	git diff plain..blob
	git diff added:config HEAD:src
	git grep KEY added
	git grep -e KEY added -- config
	git grep KEY added:config
	git grep KEY tree
	git grep KEY blob
	git reflog -p`

func TestReadOnlyGitCommandsAskBeforePrintingADeletedSecret(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell(secretHistoryScript)
	f.assertCommands(ask, commandsThatPrintTheSecret+`
		git show added:config/.env
		git blame added -- config/.env
		git log -L1,1:config/.env added
		git archive added
		git format-patch --stdout -2`)
	assertContains(t, f.assertPermission(ask, f.newCommandRequest("git log -p")).Reason, "config/.env from git's history")
	f.assertCommands(allow, `
		git log; git log --stat; git diff; git diff HEAD; git grep KEY; git blame a.txt
		git show
		git show --stat added
		git show -s added
		git show plain
		git show HEAD:a.txt added:a.txt
		git log -p -1
		git log -p a.txt
		git log -p --follow -- a.txt
		git log -p HEAD~1..HEAD
		git diff HEAD~1
		git diff added -- src
		git grep KEY HEAD~1
		git grep KEY added -- src
		git grep KEY src
		git cat-file -p added
		git cat-file -t blob`)
}

func TestHistoryCommandsNeedNoApprovalWithoutASecret(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell(strings.ReplaceAll(secretHistoryScript, ".env", "env.txt"))
	f.assertCommands(allow, commandsThatPrintTheSecret+"\ngit show no-such-revision\ngit stash show -p\ngit stash list -p")
}

func TestAllowRuleCoversSecretInHistory(t *testing.T) {
	f := loadProjectFixture(t, withListSetting(allowKey, "Read(.env)"))
	f.runShell(secretHistoryScript)
	f.assertCommands(allow, "git log -p\ngit show added")
}

func TestSecretsOutsideBranchesNeedApproval(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell(`echo KEY=1 > .env; git -c user.name=a -c user.email=a@b stash -qa; git rev-parse stash stash^3:.env > ../ids`)
	f.assertCommands(ask, "git stash show -p -u\ngit show stash^3\ngit log -p --all")
	f.assertCommands(allow, "git stash list\ngit stash show --stat\ngit show")

	f.runShell("git stash drop -q")
	content, err := os.ReadFile(f.Workspace.Abs("../ids"))
	requireNoError(t, err)
	ids := strings.Fields(string(content))
	f.assertCommands(ask, "git show "+ids[0]+"^3\ngit cat-file -p "+ids[1])

	f.runShell(`git init -q nested; cd nested; echo KEY=1 > id_rsa; git add .; ` + commitCommand + `; git rm -q id_rsa`)
	f.createSymlink("alias", "nested")
	f.assertCommands(ask, "git -C nested log -p\ngit -C alias log -p\ncd nested && git diff --cached")
}
