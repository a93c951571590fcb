package sdk

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"weft/kernel/sdk/view"
)

func TestFullOutputOmitsTextForModel(t *testing.T) {
	preview, terminal := view.NewText(view.RoleText, "preview"), view.View{Terminal: &view.Terminal{}}
	diskFullText := syscall.ENOSPC.Error() + "\n" + diskFullHint
	for name, test := range map[string]struct {
		result   ToolResult
		expected string
	}{
		"no display":          {ToolResult{Text: "text"}, "text"},
		"display":             {ToolResult{Text: "text", Display: preview}, "preview"},
		"terminal":            {ToolResult{Text: "text", Display: terminal}, "text"},
		"child session":       {ToolResult{Text: "text", Display: preview, ChildSession: "child"}, "text"},
		"hint":                {ErrorResult(WithHint(errors.New("cause"), "hint")), "cause"},
		"full disk":           {ErrorResult(syscall.ENOSPC), diskFullText},
		"full disk with hint": {ErrorResult(WithHint(syscall.ENOSPC, "hint")), diskFullText},
	} {
		if actual := strings.TrimSpace(test.result.FullOutput()); actual != test.expected {
			t.Errorf("%s: FullOutput() = %q, expected %q", name, actual, test.expected)
		}
	}
}
