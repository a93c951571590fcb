// Package fork implements /fork and /clone.
package fork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/services"
	"weft/plugins/internal/textutil"
)

const (
	screenID = "weft.fork"
	// maxListedFiles bounds the list of changed files in the fork's context message.
	maxListedFiles = 100
	worktreeFlag   = "--worktree"
)

var errNoPrompts = errors.New("the session has no prompt yet")

// Plugin provides /fork and /clone.
type Plugin struct {
	workspace  sdk.Workspace
	host       sdk.Host
	derivation sdk.Derivation
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.fork", Version: "0.1.0", SDK: "^0.1", Summary: "Branch a session at an earlier prompt, or copy it",
		Provides: []string{"command:fork", "command:clone"}, Requires: []string{sdk.DerivationService.ManifestEntry()},
		Uses: []string{services.ChangesKey.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	r.Command(sdk.Command{
		Run: p.runForkCommand,
		Spec: sdk.CommandSpec{
			Name:    "fork",
			Args:    "[N] [--worktree]",
			Summary: "Retry from an earlier prompt, in a new session",
			Instant: true,
		},
	})
	r.Command(sdk.Command{
		Run: p.runCloneCommand,
		Spec: sdk.CommandSpec{
			Name:    "clone",
			Args:    "[TITLE] [--worktree]",
			Summary: "Continue in a copy of this session",
			Instant: true,
		},
	})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openPicker})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.derivation, err = sdk.DerivationService.Lookup(host)
	return err
}

// parseWorktreeFlag removes --worktree or -w from args, and reports whether it was present.
func parseWorktreeFlag(args string) (rest string, worktree bool, err error) {
	var positional []string
	for word := range strings.FieldsSeq(args) {
		switch {
		case word == worktreeFlag || word == "-w":
			worktree = true
		case strings.HasPrefix(word, "--") && len(word) > len("--"): // a mistyped flag must not become a title and leave the files shared
			return "", false, sdk.WithHint(fmt.Errorf("unknown option %s", word), "the only option is "+worktreeFlag)
		default:
			positional = append(positional, word)
		}
	}
	return strings.Join(positional, " "), worktree, nil
}

func (p *Plugin) runForkCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if call.Generation == 0 {
		return sdk.CommandOutcome{}, errNoPrompts
	}
	args, worktree, err := parseWorktreeFlag(call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	query := sdk.PromptQuery{Session: call.Session.ID(), Generation: call.Generation}
	if args == "" && call.Capabilities.CanOpenScreens {
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID, Args: call.Args}}}}, nil
	}
	page, err := p.derivation.Prompts(query)
	switch {
	case err != nil:
		return sdk.CommandOutcome{}, err
	case page.Total == 0:
		return sdk.CommandOutcome{}, errNoPrompts
	case args == "":
		return sdk.CommandOutcome{View: renderPromptList(page)}, nil
	}
	number, err := strconv.Atoi(args)
	if err != nil || number < 1 || number > page.Total {
		return sdk.CommandOutcome{}, sdk.WithHint(
			fmt.Errorf("prompt %s not found", args),
			fmt.Sprintf("pass a number from 1 to %d; /fork lists them", page.Total),
		)
	}
	query.Skip, query.Limit = page.Total-number, 1
	page, err = p.derivation.Prompts(query)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return p.forkSession(call.Session, page.Generation, page.Prompts[0], worktree)
}

func renderPromptList(page sdk.PromptPage) view.View {
	lines := []string{"", "Use `/fork N` to start a session that ends just before that prompt."}
	for _, prompt := range page.Prompts {
		lines = append([]string{fmt.Sprintf("%d. %s", prompt.Number, textutil.OneLine(prompt.Text, 100))}, lines...)
	}
	return view.View{Markdown: &view.Markdown{Source: strings.Join(lines, "\n")}}
}

func (p *Plugin) forkSession(
	source sdk.Session, generation int64, forkPoint sdk.PromptPreview, worktree bool,
) (sdk.CommandOutcome, error) {
	// Load the full prompt, so that a truncated preview never becomes the draft.
	prompt, err := p.derivation.Prompt(source.ID(), generation, forkPoint.Seq)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	contextMessage, filesNotification := p.describeChangedFiles(source, forkPoint.Cutoff)
	id, err := p.derivation.Derive(sdk.DeriveRequest{
		Session: source.ID(), Cutoff: &forkPoint.Cutoff, Worktree: worktree,
		Title: "Fork at: " + textutil.OneLine(forkPoint.Text, 60), ContextMessage: contextMessage,
		Notification: fmt.Sprintf(
			"Forked from the session %s, just before prompt %d. %s",
			source.ID(),
			forkPoint.Number,
			filesNotification,
		),
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{
		Message: "Forked into the session " + id + ".",
		Effects: []sdk.Effect{{OpenSession: id}, {SetDraft: new(cmp.Or(prompt.Command, prompt.Text))}},
	}, nil
}

// describeChangedFiles returns the messages, for the model and for the user, that report the files
// changed since cutoff. A fork does not restore files.
func (p *Plugin) describeChangedFiles(source sdk.Session, cutoff int64) (contextMessage, notification string) {
	const prefix = "This conversation was forked from one that went further, and the files were not restored. "
	service, err := services.ChangesKey.Lookup(p.host)
	var changeSet services.ChangeSet
	if err == nil {
		changeSet, err = service.Since(source.ID(), cutoff)
	}
	paths := changeSet.Paths
	switch {
	case err != nil, changeSet.Partial && len(paths) == 0:
		return prefix + "Any of them may have changed, so read a file again before you rely on it.", "Files were not restored."
	case len(paths) == 0:
		return "", "Files were not restored."
	}
	contextMessage = prefix + "These have changed since:"
	for _, path := range paths[:min(len(paths), maxListedFiles)] {
		contextMessage += "\n- " + p.workspace.DisplayPath(path)
	}
	if omittedCount := len(paths) - maxListedFiles; omittedCount > 0 {
		contextMessage += fmt.Sprintf("\n… and %d more", omittedCount)
	}
	if changeSet.Partial {
		return contextMessage + "\nOther files may have changed too, so read a file again before you rely on it.",
			fmt.Sprintf("Files were not restored: at least %d changed after the fork point.", len(paths))
	}
	return contextMessage, fmt.Sprintf("Files were not restored: %d changed after the fork point.", len(paths))
}

func (p *Plugin) runCloneCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	title, worktree, err := parseWorktreeFlag(call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	state, err := call.Session.State()
	if err != nil || state.Generation == 0 {
		return sdk.CommandOutcome{}, cmp.Or(err, errors.New("cannot clone an empty session"))
	}
	id, err := p.derivation.Derive(sdk.DeriveRequest{
		Session: state.Header.ID, Worktree: worktree, Title: cmp.Or(
			textutil.OneLine(title, 100),
			"Copy of: "+cmp.Or(strings.TrimPrefix(state.Title, "Copy of: "), state.Header.ID),
		),
		Notification: "This is a copy of the session " + state.Header.ID + ", which stays as it was.",
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{Message: "Copied into the session " + id + ".", Effects: []sdk.Effect{{OpenSession: id}}}, nil
}
