package markdown

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"weft/adapters/styled"
	"weft/themes"
)

const hyperlinkPrefix = "\x1b]8;"

// decodeANSI converts Glamour's output to lines, in which each layout marker is a
// span of its own. SGR sequences become styles and OSC 8 sequences with a web URL
// become links. Every other control sequence is dropped.
func decodeANSI(output string) (lines []styled.Line) {
	parser := ansi.GetParser()
	defer ansi.PutParser(parser)
	var line styled.Line
	var sgrState uv.Style
	var current styled.Span // the style and link of the next text
	for output != "" {
		length := strings.IndexFunc(output, func(r rune) bool { return r == ansi.ESC || r == '\n' || isLayoutMarker(r) })
		if length < 0 {
			length = len(output)
		}
		switch {
		case length > 0:
			current.Text = styled.Sanitize(unmaskText(output[:length]))
			line = styled.AppendSpan(line, current)
		case output[0] == '\n':
			lines, line, length = append(lines, line), nil, 1
		case output[0] != ansi.ESC:
			line, length = append(line, styled.Span{Text: output[:sentinelBytes], Decoration: true}), sentinelBytes
		case strings.HasPrefix(output, hyperlinkPrefix):
			// ansi.DecodeSequence would take a UTF-8 continuation byte 0x9C for a terminator.
			sequence, _, _ := strings.Cut(output, "\a")
			current.Link, length = decodeHyperlink(sequence), min(len(sequence)+1, len(output))
		default:
			_, _, length, _ = ansi.DecodeSequence(output, ansi.NormalState, parser)
			if strings.HasPrefix(output, "\x1b[") && parser.Command() == 'm' {
				uv.ReadStyle(parser.Params(), &sgrState)
				current.Style = decodeStyle(sgrState)
			}
		}
		output = output[max(length, 1):]
	}
	return append(lines, line)
}

func decodeHyperlink(sequence string) string {
	_, target, _ := strings.Cut(sequence[len(hyperlinkPrefix):], ";")
	if !hasWebScheme(target) {
		return ""
	}
	return styled.Text(themes.Style{}, unmaskText(target)).String()
}

// decodeStyle reads blink as faint; see [toGlamourStyle].
func decodeStyle(sgrState uv.Style) themes.Style {
	style := styled.FromTerminalStyle(sgrState)
	if sgrState.Attrs&uv.AttrBlink != 0 {
		style.Attrs |= themes.Faint
	}
	return style
}
