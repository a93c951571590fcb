package checkpoints

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

// A rewindScope selects what a rewind reverts.
type rewindScope string

const (
	scopeBoth         rewindScope = "both"
	scopeFiles        rewindScope = "files"
	scopeConversation rewindScope = "conversation"
)

const rewindUsage = "use /rewind N [files|conversation|both]; /rewind alone lists the prompts"

func parseRewind(args string) (int, rewindScope, error) {
	words := append(strings.Fields(args), string(scopeBoth))
	number, err := strconv.Atoi(words[0])
	if err != nil || len(words) > 3 ||
		!slices.Contains([]rewindScope{scopeBoth, scopeFiles, scopeConversation}, rewindScope(words[1])) {
		return 0, "", sdk.WithHint(fmt.Errorf("/rewind: invalid arguments %q", args), rewindUsage)
	}
	return number, rewindScope(words[1]), nil
}

func (p *Plugin) runRewind(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	derivation, err := sdk.DerivationService.Lookup(p.host)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	page, err := listLatestPrompts(derivation, call.Session)
	switch {
	case err != nil:
		return sdk.CommandOutcome{}, err
	case page.Total == 0:
		return sdk.CommandOutcome{Message: "There is no prompt to rewind to."}, nil
	case call.Args == "" && call.Capabilities.CanOpenScreens:
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	case call.Args == "":
		return sdk.CommandOutcome{View: renderPromptList(page)}, nil
	}
	number, scope, err := parseRewind(call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if number < 1 || number > page.Total {
		return sdk.CommandOutcome{},
			sdk.WithHint(fmt.Errorf("prompt %d not found", number), fmt.Sprintf("the prompts are 1 to %d", page.Total))
	}
	page, err = derivation.Prompts(sdk.PromptQuery{
		Session: call.Session.ID(), Generation: page.Generation, Skip: page.Total - number, Limit: 1,
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	input, err := derivation.Prompt(call.Session.ID(), page.Generation, page.Prompts[0].Seq)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return p.getTracker(call.Session).rewindToPrompt(ctx, page.Prompts[0], input, scope)
}

// listLatestPrompts returns the first page of the prompts of s. It does not query the store if s has
// no turn, because s may not be stored yet.
func listLatestPrompts(derivation sdk.Derivation, s sdk.Session) (sdk.PromptPage, error) {
	state, err := s.State()
	if err != nil || len(listConversationTurns(state)) == 0 {
		return sdk.PromptPage{}, err
	}
	return derivation.Prompts(sdk.PromptQuery{Session: s.ID()})
}

func (t *tracker) rewindToPrompt(
	ctx context.Context, prompt sdk.PromptPreview, input sdk.Input, scope rewindScope,
) (sdk.CommandOutcome, error) {
	plan := restorePlan{
		title:    fmt.Sprintf("Rewind to before prompt %d", prompt.Number),
		question: fmt.Sprintf("Go back to before prompt %d, “%s”?", prompt.Number, textutil.OneLine(prompt.Text, 40)),
		explanation: map[rewindScope]string{
			scopeBoth:         "The files and the conversation are rewound.",
			scopeFiles:        "The files are rewound; the conversation is unchanged.",
			scopeConversation: "The conversation is rewound; the files are unchanged.",
		}[scope],
	}
	if scope != scopeFiles {
		plan.record.RewindSeq = &prompt.Cutoff
	}
	var stateBefore sdk.State
	err := t.withLedger(func(l *ledger, state sdk.State) error {
		stateBefore = state
		if scope != scopeConversation {
			t.planRevert(&plan, l.listEntriesFromPrompt(state, prompt.Seq))
			if l.hasEntrySpanningPrompt(state, prompt.Seq) {
				plan.gaps = append(plan.gaps,
					"This prompt was sent after the turn's commands had started. To revert their changes, rewind the whole turn.")
			}
		}
		return nil
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	out, err := t.confirmRestore(ctx, plan)
	if out.Record == nil || scope == scopeFiles {
		return out, err
	}
	if input.Command != "" {
		input.Text = input.Command
	}
	out.Effects = []sdk.Effect{{SetDraft: &input.Text}}
	return out, t.withLedger(func(l *ledger, _ sdk.State) error {
		if unreverted := listChanges(l.listEntriesFromPrompt(stateBefore, prompt.Seq)); len(unreverted) > 0 {
			out.Record.Text = "The conversation was rewound, but these files keep later changes: " + t.formatPaths(unreverted) + ". Read them before you rely on them."
		}
		if l.mayBeIncomplete(stateBefore, prompt.Seq) {
			out.Record.Text = strings.TrimSpace(out.Record.Text + " Commands that were rewound may have left changes " +
				"in other files, so read a file again before you rely on it.")
		}
		return nil
	})
}

// hasEntrySpanningPrompt reports whether one entry contains the changes of commands from both before and after
// the prompt at seq. Only entries that cover a whole turn have both a Gap and Changes.
func (l *ledger) hasEntrySpanningPrompt(state sdk.State, seq int64) bool {
	turns := listConversationTurns(state)
	i := slices.IndexFunc(turns, func(turn turnRange) bool { return turn.firstSeq < seq && seq <= turn.lastSeq })
	return i >= 0 && slices.ContainsFunc(l.listEntriesSince(turns[i].firstSeq), func(e *entry) bool {
		return e.Seq < seq && e.Gap != "" && len(e.Changes) > 0
	})
}
