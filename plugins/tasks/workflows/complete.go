package workflows

import (
	"context"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

func (p *Plugin) completeCommand(_ context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
	switch verb, _, more := strings.Cut(call.Args, " "); {
	case !more:
		return []sdk.Completion{
			{Args: "list", Summary: "List the workflows"}, {Args: "run ", Summary: "Start a workflow"},
			{Args: "status ", Summary: "Show the runs, or the steps of one run"},
			{Args: "resume ", Summary: "Resume a run"}, {Args: "cancel ", Summary: "Cancel a run permanently"},
			{Args: "open ", Summary: "Open a step's session"},
			{Args: "back", Summary: "Return from a step's session"}, {Args: "report ", Summary: "Send a run's result to the model"},
		}, nil
	case verb == "run":
		return p.completeRunArgs(call.Args), nil
	case slices.Contains([]string{"status", "resume", "cancel", "open", "report"}, verb):
		return p.completeRuns(verb)
	}
	return nil, nil
}

func (p *Plugin) completeRunArgs(line string) (found []sdk.Completion) {
	for _, t := range p.listTemplates() {
		start := "run " + t.Name + " "
		if !strings.HasPrefix(line, start) {
			found = append(found, sdk.Completion{Args: start, Summary: t.Summary})
			continue
		}
		// Offer only missing required inputs for an empty word, so that Enter runs a complete command.
		before := line[:strings.LastIndex(line, " ")+1]
		for _, in := range t.Inputs {
			if args := before + in.Name + "="; args != line && strings.HasPrefix(args, line) &&
				(before != line || !in.Optional && !strings.Contains(line, " "+in.Name+"=")) {
				found = append(found, sdk.Completion{Args: args, Summary: in.Summary})
			}
		}
	}
	return slices.DeleteFunc(
		found, func(c sdk.Completion) bool { return strings.Count(line, " ") > 1 && !strings.HasPrefix(c.Args, line) },
	)
}

func (p *Plugin) completeRuns(verb string) (found []sdk.Completion, err error) {
	runs, err := p.workflows.Runs(maxListedRuns)
	for _, run := range runs {
		for _, s := range run.Steps {
			if verb == "open" && s.Session != "" {
				found = append(found, sdk.Completion{Args: "open " + run.ID + " " + s.Path, Summary: textutil.OneLine(s.Title, maxSummaryRunes)})
			}
		}
		if isUnfinished(run) || verb != "resume" && verb != "cancel" {
			found = append(found, sdk.Completion{Args: verb + " " + run.ID, Summary: run.Template + ", " + string(run.State)})
		}
	}
	return found, err
}
