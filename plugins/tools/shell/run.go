package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

func joinParagraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (p *Plugin) handleCall(ctx context.Context, call sdk.Call, in bashInput) (sdk.ToolResult, error) {
	if in.TaskID != "" {
		return p.writeJobInput(ctx, call, in)
	}
	return p.runCommand(
		ctx,
		call.Session,
		in,
		foregroundOptions{promptTimeouts: p.promptTimeouts, timeout: in.resolveTimeout(), showProgress: call.Progress},
	)
}

// runCommand runs in.Command for the model or the user, until it exits or becomes a job.
func (p *Plugin) runCommand(ctx context.Context, s sdk.Session, in bashInput, options foregroundOptions) (sdk.ToolResult, error) {
	if err := ctx.Err(); err != nil {
		return sdk.ToolResult{}, fmt.Errorf("the command was not run: %w", err)
	}
	if in.Background && p.getSessionState(s).countRunningJobs() >= maxJobs {
		return sdk.ToolResult{}, sdk.WithHint(
			fmt.Errorf("the limit of %d running jobs is reached", maxJobs),
			"stop one with "+stopTool,
		)
	}
	dir, err := p.loadWorkdir(s)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	inv, err := p.startInvocation(s, in.Command, dir.start, in.usesTTY())
	if err != nil {
		return sdk.ToolResult{}, err
	}
	outcome, backgroundReason := commandOutcome{}, "It has started."
	if !in.Background {
		outcome, backgroundReason = inv.waitInForeground(ctx, options)
	}
	if backgroundReason != "" {
		output, display := inv.readNewOutput(), inv.renderBlock(finalBlockLines)
		j := p.convertToJob(inv)
		statusText := fmt.Sprintf(
			"%s It goes on as job %s, and you will be told when it ends. Read it with %s, type into it with %s and task_id, or end it with %s.",
			backgroundReason,
			j.id,
			outputTool,
			toolName,
			stopTool,
		)
		return sdk.ToolResult{
			Text:    joinParagraphs(dir.describeFallback(), output, statusText),
			JobID:   j.id,
			Summary: "now job " + j.id,
			Display: display,
		}, nil
	}

	p.finishInvocation(inv, outcome)
	text := joinParagraphs(
		dir.describeFallback(),
		inv.readNewOutput(),
		inv.describeBackgroundProcesses(),
		inv.describeDirectoryLoss(),
		outcome.text,
	)
	if err := dir.saveDir(inv.process.Exit().Dir); err != nil {
		text = joinParagraphs(text, fmt.Sprintf("The working directory could not be kept: %v.", err))
	}
	return sdk.ToolResult{
		Text:    text,
		IsError: outcome != commandOutcome{},
		Summary: outcome.summary,
		Display: inv.renderBlock(finalBlockLines),
	}, nil
}
