package e2e

import "testing"

func TestUndoRevertsFormatterChanges(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Edit", `{"file_path": "a.txt", "old_string": "old", "new_string": "new"}`),
		textReply("edited"),
	)
	env.WriteFile("a.txt", "old\n")
	env.WriteFile("../.config/weft/config.toml", `
permissions.mode = "acceptEdits"
[[checks]]
files = "*.txt"
format = ["sh", "-c", "echo tidy >>\"$1\"", "sh", "{file}"]`)

	term := env.OpenTUI("change @a.txt now")
	term.WaitForTurnEnd("edited")
	env.AssertFiles(map[string]string{"a.txt": "new\ntidy\n"})
	term.SubmitLine("/undo")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("1 file restored")
	env.AssertFiles(map[string]string{"a.txt": "old\n"})
}
