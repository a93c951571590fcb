package headless

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muesli/termenv"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/sessionevents"
)

// A stderrPrinter writes notifications and calls that did not run to standard error. If verbose is set, as it is
// for a color terminal, it also writes every completed call.
type stderrPrinter struct {
	out     *termenv.Output
	verbose bool
}

type termenvEnviron struct{ sdk.Env }

func (e termenvEnviron) Environ() []string { return e.Env }

func (e termenvEnviron) Getenv(name string) string { return e.Get(name) }

func newStderrPrinter(launch sdk.Launch, verbose bool) *stderrPrinter {
	out := termenv.NewOutput(launch.Err, termenv.WithEnvironment(termenvEnviron{launch.Env}))
	return &stderrPrinter{out: out, verbose: verbose || out.ColorProfile() != termenv.Ascii}
}

func (p *stderrPrinter) printStyled(style termenv.Style, text string) {
	fmt.Fprintln(p.out, style.Styled(view.StripControls(text)))
}

func (p *stderrPrinter) printNotification(n sdk.Notification) {
	style := p.out.String().Faint()
	switch n.Level {
	case sdk.LevelWarning:
		style = p.out.String().Foreground(termenv.ANSIYellow)
	case sdk.LevelError:
		style = p.out.String().Foreground(termenv.ANSIRed)
	}
	p.printStyled(style, "weft: "+n.Text)
	if n.Hint != "" {
		p.printStyled(p.out.String().Faint(), "  → "+n.Hint)
	}
}

func (p *stderrPrinter) printEvent(e sessionevents.Event) {
	if n, ok := e.Notification(); ok {
		p.printNotification(n)
	}
	switch {
	case e.Panel != nil:
		p.printStyled(p.out.String(), e.Panel.View.PlainText())
	case e.Call != nil:
		p.printCall(e.Call)
	}
}

func (p *stderrPrinter) printCall(c *sdk.CallItem) {
	title := sessionevents.CallTitle(c)
	switch {
	case c.Started.IsZero():
		reason, _, _ := strings.Cut(cmp.Or(c.Result.Display.PlainText(), c.Result.Text), "\n")
		p.printNotification(sdk.Notification{Level: sdk.LevelWarning, Text: title + " did not run: " + reason})
	case p.verbose:
		p.printStyled(p.out.String().Faint(), strings.TrimSpace("● "+title+"  "+c.Result.Summary))
	}
}
