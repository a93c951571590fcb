package shell

import (
	"testing"

	"weft/kernel/sdk/sdktest"
)

func TestGitRunsOnlyAnEditorOrPagerThatTheCommandNames(t *testing.T) {
	const setup = `git init -q; git config user.name a; git config user.email a@b
		for key in core.editor sequence.editor core.pager pager.log; do git config $key 'touch configured; false'; done
		for name in one two three; do echo $name > $name; git add .; git commit -qm $name; done
		printf '%s\n' 'sed "2s/^pick/fixup/" "$1" > "$1.new"; mv "$1.new" "$1"' > '.git/fix up'`
	const fixup = `"sh '.git/fix up'"`
	for command, expected := range map[string]string{
		"git -c sequence.editor=" + fixup + " rebase -i HEAD~2": "two one",
		"git -c core.editor=" + fixup + " rebase -i HEAD~2":     "two one",
		"GIT_EDITOR=" + fixup + " git rebase -i HEAD~2":         "two one",
		"EDITOR=" + fixup + " git rebase -i HEAD~2":             "two one",
		"git -c core.editor='echo edited >' commit --amend":     "edited two one",
		"git rebase -i HEAD~2 && git commit --amend":            "three two one",
		"touch four; git add .; ! git commit":                   "three two one",
		"! git -c core.editor=false commit --amend":             "three two one",
	} {
		plugin := sdktest.Load(t, New())
		assertText(
			t,
			callBash(
				plugin,
				"("+setup+") 2>/dev/null; ("+command+") >/dev/null 2>&1 && test ! -e configured && echo $(git log --format=%s)",
			),
			expected,
		)
	}

	plugin := sdktest.Load(t, New())
	assertText(t, callBash(plugin, "("+setup+") 2>/dev/null; git log -1 --format=%s && test ! -e configured"), "three")
	assertText(t, callBash(plugin, "git -c core.pager='tr a-z A-Z' log -1 --format=%s"), "THREE")
	assertText(t, callBash(plugin, "git -c core.pager= log -1 --format=%s"), "three")
}
