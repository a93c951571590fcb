package workflows

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
	"weft/plugins/internal/textutil"
)

// A console prints a run's progress to standard error. It reads answers if
// both standard input and standard error are terminals.
type console struct {
	client        sdk.Client
	out           io.Writer
	terminalInput io.Reader
	inputLines    chan string // nil until the first dialog, since reading the terminal stops a background job

	printedStates map[string]sdk.RunState
	dialog        *lineprompt.Dialog
	inputDelay    <-chan time.Time
	prompted      bool
}

func newConsole(stdio sdk.Stdio, client sdk.Client) *console {
	c := &console{client: client, out: stdio.Err, printedStates: map[string]sdk.RunState{}}
	if lineprompt.IsTerminal(stdio.In) && lineprompt.IsTerminal(stdio.Err) {
		c.terminalInput = stdio.In
	}
	return c
}

func (c *console) printLine(text string) {
	if c.prompted {
		text, c.prompted = "\n"+text, false
	}
	fmt.Fprintln(c.out, view.StripControls(text))
}

func (c *console) printIndented(text string) {
	text = strings.TrimRight(text, "\n")
	if text != "" {
		c.printLine("  " + strings.ReplaceAll(text, "\n", "\n  "))
	}
}

// monitorRun calls execute on a new goroutine and returns its result.
// All output is written on the calling goroutine.
func (c *console) monitorRun(
	ctx context.Context, state sdk.State, run sdk.Run, execute func(context.Context, func(sdk.Run)) (sdk.Run, error),
) (_ sdk.Run, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, s := range run.Steps {
		c.printedStates[s.Path] = s.State
	}
	changes, updates, done := make(chan sdk.Run), make(chan sdk.Update), make(chan struct{})
	go func() {
		defer close(done)
		run, err = execute(ctx, func(current sdk.Run) {
			select {
			case changes <- current:
			case <-done:
			}
		})
	}()
	id := state.Header.ID
	go c.forwardUpdates(ctx, id, updates)
	for {
		select {
		case <-done:
			return run, err
		case current := <-changes:
			c.printStepChanges(current)
		case update := <-updates:
			update.Apply(&state)
			c.showDialog(ctx, state.Questions, stop)
		case <-c.inputDelay:
			c.inputDelay = nil
		case line := <-c.inputLines:
			c.handleLine(ctx, id, line)
		}
		if c.dialog != nil && c.inputDelay == nil && !c.prompted {
			fmt.Fprint(c.out, c.dialog.Prompt())
			c.prompted = true
		}
	}
}

func (c *console) forwardUpdates(ctx context.Context, id string, updates chan<- sdk.Update) {
	for {
		update, err := c.client.Next(ctx, id)
		if err != nil {
			return
		}
		select {
		case updates <- update:
		case <-ctx.Done():
			return
		}
	}
}

func (c *console) printStepChanges(run sdk.Run) {
	for _, s := range run.Steps {
		if c.printedStates[s.Path] == s.State || s.State == sdk.RunWaiting {
			continue
		}
		c.printedStates[s.Path] = s.State
		c.printLine(
			strings.TrimSuffix(
				fmt.Sprintf("%*s%s: %s, %s", 2*s.Depth, "", s.State, textutil.OneLine(s.Title, maxSummaryRunes), textutil.OneLine(s.Summary, maxSummaryRunes)),
				", ",
			),
		)
	}
}

// showDialog prints the first of questions. It calls stop at the end of input, or if
// the question asks for a secret, which the terminal would echo.
func (c *console) showDialog(ctx context.Context, questions []sdk.Question, stop func()) {
	switch {
	case len(questions) == 0 || c.terminalInput == nil:
		c.dialog = nil
		return
	case c.dialog != nil && c.dialog.ID == questions[0].ID:
		return
	}
	c.dialog, c.inputDelay = lineprompt.NewDialog(questions[0]), time.After(sdk.DialogInputDelay)
	c.dialog.Print(c.printLine, c.printIndented)
	if c.dialog.IsSecret() {
		c.printLine("This asks for a secret, so resume the run with " + formatSlashCommand("resume."))
		c.dialog = nil
		stop()
	}
	if c.inputLines == nil {
		c.inputLines = make(chan string)
		go func() {
			defer stop()
			c.forwardInputLines(ctx)
		}()
	}
}

// forwardInputLines sends each line from the terminal to c.inputLines, until the input ends or ctx is done.
func (c *console) forwardInputLines(ctx context.Context) {
	for {
		line, err := lineprompt.ReadLine(ctx, c.terminalInput)
		if err != nil {
			return
		}
		select {
		case c.inputLines <- line:
		case <-ctx.Done():
			return
		}
	}
}

func (c *console) handleLine(ctx context.Context, id, line string) {
	c.prompted = false
	if c.dialog == nil || c.inputDelay != nil {
		return
	}
	switch answer, isValid := c.dialog.HandleLine(line); {
	case answer != nil:
		if err := c.client.Answer(ctx, id, *answer); err != nil {
			c.printLine(err.Error())
			return
		}
		c.inputDelay = time.After(sdk.DialogInputDelay) // ignore input until the question is closed
	case !isValid:
		c.printLine("That is not one of the choices.")
	}
}
