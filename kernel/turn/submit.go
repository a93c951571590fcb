package turn

import (
	"context"
	"errors"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// RunSubmitHooks passes in to the submit hooks and adds their attachments to it. It returns their
// context messages for the model and the ID of the session that receives the prompt.
func RunSubmitHooks(
	ctx context.Context, s *session.Session, plugins *registry.Registry, in *sdk.Input,
) (messages []sdk.ContextMessage, sessionID string, err error) {
	original := *in
	stopTracking := s.TrackSaves(listInteractivePlugins(plugins))
	verdict := hookRunner{s, plugins.Hooks()}.collectVerdicts(ctx, sdk.ActionContinue,
		func(h sdk.Hook, _ combinedVerdict) verdictFunc {
			if h.Submit == nil {
				return nil
			}
			return func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error) { return h.Submit(ctx, s, original) }
		})
	saveSeqs := stopTracking()
	in.Images, in.Attached = slices.Concat(in.Images, verdict.Images), slices.Concat(in.Attached, verdict.Attached)
	in.HookSaveSeqs = nil
	// In the first three cases the prompt never reaches the model of s.
	switch {
	case verdict.isRefusal():
		return nil, "", errors.Join(verdict.toError(), s.RevertSaves(saveSeqs))
	case ctx.Err() != nil:
		return nil, "", errors.Join(ctx.Err(), s.RevertSaves(saveSeqs))
	case verdict.Action == sdk.ActionRedirect && verdict.Session != s.ID():
		return verdict.contextMessages, verdict.Session, s.RevertSaves(saveSeqs)
	}
	in.HookSaveSeqs = saveSeqs
	return verdict.contextMessages, s.ID(), nil
}

// listInteractivePlugins returns the IDs of the plugins that have a command or a screen but no submit
// hook. What they save while the hooks run is attributed to the user. What any other plugin saves is
// attributed to the prompt, because a hook can also save through another plugin's service.
func listInteractivePlugins(plugins *registry.Registry) []string {
	var ids []string
	for _, command := range plugins.Commands() {
		ids = append(ids, command.Owner.ID)
	}
	for _, screen := range plugins.Screens() {
		ids = append(ids, screen.Owner.ID)
	}
	for _, hook := range plugins.Hooks() {
		if hook.Value.Submit != nil {
			ids = slices.DeleteFunc(ids, func(id string) bool { return id == hook.Owner.ID })
		}
	}
	return ids
}
