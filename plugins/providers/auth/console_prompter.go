package auth

import (
	"context"
	"fmt"
	"io"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
)

// A consolePrompter is an [sdk.Prompter] that reads from a terminal or a pipe.
type consolePrompter struct {
	in  io.Reader
	out io.Writer
}

// defaultMethod returns apiKeyMethod if the input is piped and a supports that method, and otherwise "" for
// the provider's default.
func (c consolePrompter) defaultMethod(a sdk.Account) string {
	if !lineprompt.IsTerminal(c.in) && slices.Contains(methodIDs(a), apiKeyMethod) {
		return apiKeyMethod
	}
	return ""
}

func (c consolePrompter) Show(text string) { fmt.Fprintln(c.out, view.StripControls(text)) }

func (c consolePrompter) Ask(ctx context.Context, label string) (string, error) {
	return lineprompt.ReadSecret(ctx, c.in, c.out, label)
}
