package plain

import (
	"io"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A printer writes complete lines, optionally followed by a prompt. It retains its first write error.
type printer struct {
	writer           io.Writer
	err              error
	prompt           string          // the prompt on the current line, or empty
	partialReplyLine strings.Builder // the reply's text after its last newline
}

func (p *printer) writeText(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.writer, view.StripControls(text))
	}
}

func (p *printer) printLine(text string) {
	p.setPrompt("")
	p.writeText(text + "\n")
}

// printBlock indents text, so that its lines cannot be mistaken for weft's own.
func (p *printer) printBlock(text string) {
	text = strings.TrimRight(text, "\n")
	if text != "" {
		p.printLine("  " + strings.ReplaceAll(text, "\n", "\n  "))
	}
}

func (p *printer) printNotification(n sdk.Notification) {
	switch n.Level {
	case sdk.LevelError:
		p.printLine("Error: " + n.Text)
	case sdk.LevelWarning:
		p.printLine("Warning: " + n.Text)
	default:
		p.printLine("Note: " + n.Text)
	}
	p.printBlock(n.Hint)
}

// setPrompt prints prompt on a new line unless it is the current prompt.
func (p *printer) setPrompt(prompt string) {
	if prompt == p.prompt {
		return
	}
	if p.prompt != "" {
		p.writeText("\n")
	}
	p.prompt = prompt
	p.writeText(prompt)
}

// clearPrompt records that an echoed newline has ended the prompt line.
func (p *printer) clearPrompt() { p.prompt = "" }

// printReplyText prints the lines that text completes, and buffers the remainder.
func (p *printer) printReplyText(text string) {
	if lines, remainder, found := strings.CutLast(text, "\n"); found {
		p.printLine(p.partialReplyLine.String() + lines)
		p.partialReplyLine.Reset()
		text = remainder
	}
	p.partialReplyLine.WriteString(text)
}

func (p *printer) flushReply() {
	if p.partialReplyLine.Len() > 0 {
		p.printReplyText("\n")
	}
}
