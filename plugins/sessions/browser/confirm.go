package browser

import (
	"weft/kernel/sdk"
	"weft/plugins/internal/lineprompt"
)

// isInteractive reports whether call's input and error streams are terminals, so that the user can be
// prompted.
func isInteractive(call sdk.SubcommandContext) bool {
	return lineprompt.IsTerminal(call.In) && lineprompt.IsTerminal(call.Err)
}
