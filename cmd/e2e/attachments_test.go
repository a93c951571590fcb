package e2e

import (
	"image"
	"image/png"
	"strings"
	"testing"
)

func TestSecretMentionRequiresApprovalButPasteDoesNot(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("first"), textReply("second"), textReply("third"))
	var pngData strings.Builder
	requireNoError(t, png.Encode(&pngData, image.NewGray(image.Rect(0, 0, 3, 2))))
	env.WriteFile(".env", "HUSH")
	env.WriteFile("../.local/share/weft/pastes/1.png", pngData.String())

	term := env.OpenTUI("see @.env please")
	term.WaitForText("Attach .env")
	term.AnswerPermissionPrompt("n")
	term.WaitForTurnEnd("first")
	if strings.Contains(env.Model.LastRequest(), "HUSH") {
		t.Error("a declined file was sent")
	}
	term.SubmitLine("again @.env please")
	term.WaitForText("y once")
	term.AnswerPermissionPrompt("y")
	term.WaitForTurnEnd("second")
	term.SubmitLine("and ~/.local/share/weft/pastes/1.png")
	term.WaitForTurnEnd("third")
	env.Model.AssertRequestContains(t, "HUSH", `"media_type":"image/png"`)
}
