package e2e

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var screenshotPath = flag.String("screenshot", "", "write the screen for the README's screenshot to this `file`")

const buggyParserSource = `def records(lines):
    record = []
    for line in lines:
        if line:
            record.append(line)
        else:
            yield record
            record = []
`

// TestScreenshotSessionRenders runs the session that "task screenshot" captures for the README.
func TestScreenshotSessionRenders(t *testing.T) {
	t.Parallel()
	plan := toolCallReply("TodoWrite", `{"todos":[{"content":"Reproduce the bug","status":"completed"},`+
		`{"content":"Keep the last record","status":"in_progress"},{"content":"Run the tests","status":"pending"}]}`)
	edit := toolCallReply("Edit", fmt.Sprintf(`{"file_path":"parser.py","old_string":%q,"new_string":%q}`,
		"            record = []\n", "            record = []\n    if record:\n        yield record\n"))
	edit.Text = "`records` yields only at a blank line, so it **drops the last one**."
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Read", `{"file_path":"parser.py"}`),
		toolCallReply("Bash", `{"command":"sh test.sh"}`),
		plan,
		edit,
	)
	env.WriteFile("parser.py", buggyParserSource)
	env.WriteFile("test.sh", `printf '\033[32mok\033[m    blank_lines\n\033[31mFAIL\033[m  last_record: got 2, want 3\n'; exit 1`)

	term := env.OpenTUI("--allowed-tools=Bash")
	term.Resize(104, 34)
	term.SubmitLine("The parser loses a record. Fix it.")
	term.WaitForText("got 2, want 3", "Board", "drops the last one", "+     if record:", "y once")
	term.WaitForTextGone("wait…")
	if *screenshotPath != "" {
		requireNoError(t, os.WriteFile(*screenshotPath, []byte(term.RenderScreen()), 0o600))
	}
}
