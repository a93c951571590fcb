package permissions

import (
	"strings"
	"testing"
)

func TestSummaryListsAllUnapprovedCommands(t *testing.T) {
	f := loadProjectFixture(t, withListSetting(askKey, "Bash(npm publish)", "Bash(rm *)"))
	longName := strings.Repeat("x", 80)
	for command, expected := range map[string][]string{
		"a; b; c; d; e; f; g; git push --force": {"the call runs a", "the call runs g",
			"the call runs git push --force"},
		"rm x; npm publish; git push --force": {"Bash(rm *)", "Bash(npm publish)",
			"the call runs git push --force"},
		"$program; git push --force":                   {"the call runs git push --force"},
		"bash -c 'echo " + longName + "; git push -f'": {"the call runs git push -f"},
		"git push origin " + longName + " --force":     {"the call runs git push origin", "--force"},
		"cat /opt/{1,2,3,4,5,6,7,8} .env ../outside.txt": {"/opt/5", "3 more", ".env, which may contain secrets",
			"outside.txt"},
	} {
		assertContains(t, f.assertPermission(ask, f.newCommandRequest(command)).Reason, expected...)
	}
}
