package styled

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"

	"weft/themes"
)

var attrMappings = []struct {
	theme    themes.Attrs
	terminal uint8
}{
	{themes.Bold, uv.AttrBold}, {themes.Faint, uv.AttrFaint}, {themes.Italic, uv.AttrItalic},
	{themes.Reverse, uv.AttrReverse}, {themes.Strike, uv.AttrStrikethrough},
}

// ToTerminalStyle converts style to an ultraviolet style.
func ToTerminalStyle(style themes.Style) uv.Style {
	converted := uv.Style{Fg: style.Fg.Value(), Bg: style.Bg.Value()}
	for _, mapping := range attrMappings {
		if style.Attrs&mapping.theme != 0 {
			converted.Attrs |= mapping.terminal
		}
	}
	if style.Attrs&themes.Underline != 0 {
		converted.Underline = uv.UnderlineSingle
	}
	return converted
}

// FromTerminalStyle is the inverse of [ToTerminalStyle].
func FromTerminalStyle(style uv.Style) themes.Style {
	converted := themes.Style{Fg: themes.ColorOf(style.Fg), Bg: themes.ColorOf(style.Bg)}
	for _, mapping := range attrMappings {
		if style.Attrs&mapping.terminal != 0 {
			converted.Attrs |= mapping.theme
		}
	}
	if style.Underline != uv.UnderlineNone {
		converted.Attrs |= themes.Underline
	}
	return converted
}

// ANSI returns the line's text with SGR escape sequences for its styles.
func (l Line) ANSI() string {
	var b strings.Builder
	for _, s := range l {
		style := ToTerminalStyle(s.Style)
		b.WriteString(style.Styled(s.Text))
	}
	return b.String()
}
