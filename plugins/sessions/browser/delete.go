package browser

import (
	"context"
	"errors"
	"fmt"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
)

func (p *Plugin) deleteSession(ctx context.Context, call sdk.SubcommandContext, id string) error {
	if isInteractive(call) {
		if err := p.confirmDeletion(ctx, call, id); err != nil {
			return err
		}
	}
	if err := p.repository.Delete(id); err != nil {
		return addListHint(err)
	}
	_, err := fmt.Fprintf(call.Out, "Deleted session %s.\n", view.StripControls(id))
	return err
}

func (p *Plugin) confirmDeletion(ctx context.Context, call sdk.SubcommandContext, id string) error {
	// A session that cannot be read can still be deleted.
	frames, _, err := p.repository.Read(id)
	if errors.Is(err, sdk.ErrNotFound) {
		return addListHint(err)
	}
	name := id
	if title := sdk.Fold(frames).Title; title != "" {
		name += " (" + title + ")"
	}
	if lineprompt.Confirm(ctx, call.In, call.Err, "Delete session "+name+" for good?") {
		return nil
	}
	return &sdk.Error{Code: sdk.ErrDeclined.Code, Message: "nothing was deleted"}
}
