package sessionimport

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func TestConversationListsOmittedContent(t *testing.T) {
	var b Builder
	b.AddPrompt(ParseContent(gjson.Parse(`[{"type":"image","data":"broken"},{"type":"document"},{"type":"document"}]`)), "")
	b.AddToolCall("reply", "1", "Task", "{}")
	b.AddToolCall("reply", "2", "Bash", "{}")
	b.AddToolResult("2", Content{Text: "<persisted-output>preview</persisted-output>"}, false)
	expected := []string{"1 image", "2 documents", "1 tool output file", "1 sub-agent transcript"}
	if omitted := b.Conversation().Omitted; !slices.Equal(omitted, expected) {
		t.Errorf("Omitted = %q, expected %q", omitted, expected)
	}
}
