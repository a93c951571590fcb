package markdown

import (
	"cmp"
	"encoding/json"
	"strings"

	glamour "charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"
	"github.com/alecthomas/chroma/v3"
	chromastyles "github.com/alecthomas/chroma/v3/styles"

	"weft/adapters/styled"
	"weft/themes"
)

const (
	ruleWidth   = 40
	bulletWidth = 2
)

// buildStyleConfig derives a Glamour style from theme, merges override into it if
// that is not nil, and adds the layout markers.
func buildStyleConfig(theme *themes.Theme, override *Style) glamour.StyleConfig {
	config := deriveStyleConfig(theme)
	if override != nil {
		_ = json.Unmarshal(override.json, &config) // LoadStyle has decoded the same JSON
	}
	// Glamour repeats the token once per unit of indent, and two bars would look like a nested quote.
	if quote := &config.BlockQuote; quote.IndentToken == nil && indentWidth(*quote) > 0 {
		quote.IndentToken = new("▎" + strings.Repeat(" ", max(indentWidth(*quote)-1, 1)))
		quote.Indent, quote.Margin = new(uint(1)), nil
	}
	for _, block := range []*glamour.StyleBlock{&config.Document, &config.BlockQuote, &config.Paragraph, &config.List.StyleBlock} {
		block.IndentToken = new(*cmp.Or(block.IndentToken, new(" ")) + indentEndMarker)
	}
	// A nested list is already indented by its parent's bullet.
	config.List.LevelIndent = max(config.List.LevelIndent, bulletWidth) - bulletWidth
	config.DefinitionList = glamour.StyleBlock{Indent: new(uint(1)), IndentToken: new(itemIndentMarker)}
	// Glamour has no style for table separators.
	for _, separator := range []*string{config.Table.RowSeparator, config.Table.ColumnSeparator, config.Table.CenterSeparator} {
		*separator = styled.Text(theme.Border, *separator).ANSI()
	}
	return config
}

// deriveStyleConfig leaves the styles of body text, bullets and quote bars unset;
// [Renderer.layOut] applies the theme's to whatever has none.
func deriveStyleConfig(theme *themes.Theme) (config glamour.StyleConfig) {
	config.H1.StylePrimitive = toGlamourStyle(theme.Heading)
	config.H2.StylePrimitive = toGlamourStyle(theme.Heading)
	config.Heading.Bold = new(true)
	config.Strong.Bold = new(true)
	config.Emph.Italic = new(true)
	config.Strikethrough.CrossedOut = new(true)
	config.Code.StylePrimitive = toGlamourStyle(theme.Code)
	config.CodeBlock.Margin = new(uint(2))
	config.Link = toGlamourStyle(theme.Link)
	config.LinkText = toGlamourStyle(theme.Link)
	config.LinkText.Underline = nil
	config.BlockQuote.Indent = new(uint(1))
	config.Item.BlockPrefix = "• "
	config.Enumeration.BlockPrefix = ". "
	config.Task.Ticked, config.Task.Unticked = "✓ ", "☐ "
	config.HorizontalRule = toGlamourStyle(theme.Border)
	config.HorizontalRule.Format = strings.Repeat("─", ruleWidth)
	config.Table.RowSeparator, config.Table.ColumnSeparator, config.Table.CenterSeparator = new("─"), new("│"), new("┼")
	return config
}

// toGlamourStyle encodes faint as blink, because Glamour ignores its Faint field
// and weft never blinks. [decodeStyle] reverses that.
func toGlamourStyle(style themes.Style) glamour.StylePrimitive {
	toColor := func(color themes.Color) *string {
		if color == 0 {
			return nil
		}
		return new(color.String())
	}
	toFlag := func(attr themes.Attrs) *bool {
		if style.Attrs&attr == 0 {
			return nil
		}
		return new(true)
	}
	return glamour.StylePrimitive{
		Color: toColor(style.Fg), BackgroundColor: toColor(style.Bg),
		Bold: toFlag(themes.Bold), Italic: toFlag(themes.Italic), Underline: toFlag(themes.Underline),
		Inverse: toFlag(themes.Reverse), CrossedOut: toFlag(themes.Strike), Blink: toFlag(themes.Faint),
	}
}

// applyGlamourStyle returns base with the colors and attributes that override sets.
func applyGlamourStyle(base themes.Style, override glamour.StylePrimitive) themes.Style {
	if override.Color != nil {
		base.Fg = themes.ColorOf(lipgloss.Color(*override.Color))
	}
	if override.BackgroundColor != nil {
		base.Bg = themes.ColorOf(lipgloss.Color(*override.BackgroundColor))
	}
	flags := map[themes.Attrs]*bool{themes.Bold: override.Bold, themes.Italic: override.Italic, themes.Underline: override.Underline}
	for attr, enabled := range flags {
		switch {
		case enabled == nil:
		case *enabled:
			base.Attrs |= attr
		default:
			base.Attrs &^= attr
		}
	}
	return base
}

// buildSyntaxTheme returns a copy of theme with the token styles of a Glamour
// code_block: first those of the chroma style that it names, then its own.
func buildSyntaxTheme(theme *themes.Theme, codeBlock glamour.StyleCodeBlock) *themes.Theme {
	syntax := *theme
	syntax.Text = applyGlamourStyle(syntax.Text, codeBlock.StylePrimitive)
	tokens := cmp.Or(codeBlock.Chroma, &glamour.Chroma{})
	for _, role := range []struct {
		style    *themes.Style
		token    chroma.TokenType
		override glamour.StylePrimitive
	}{
		{&syntax.Text, chroma.Text, tokens.Text},
		{&syntax.Keyword, chroma.Keyword, tokens.Keyword},
		{&syntax.String, chroma.LiteralString, tokens.LiteralString},
		{&syntax.Number, chroma.LiteralNumber, tokens.LiteralNumber},
		{&syntax.Comment, chroma.Comment, tokens.Comment},
		{&syntax.Function, chroma.NameFunction, tokens.NameFunction},
		{&syntax.Type, chroma.KeywordType, tokens.KeywordType},
		{&syntax.Operator, chroma.Operator, tokens.Operator},
		{&syntax.DiffAdded, chroma.GenericInserted, tokens.GenericInserted},
		{&syntax.DiffRemoved, chroma.GenericDeleted, tokens.GenericDeleted},
		{&syntax.DiffHunk, chroma.GenericSubheading, tokens.GenericSubheading},
	} {
		if codeBlock.Theme != "" {
			if color := chromastyles.Get(codeBlock.Theme).Get(role.token).Colour; color.IsSet() {
				role.style.Fg = themes.ColorOf(lipgloss.Color(color.String()))
			}
		}
		*role.style = applyGlamourStyle(*role.style, role.override)
	}
	return &syntax
}

func indentWidth(block glamour.StyleBlock) int {
	return int(*cmp.Or(block.Indent, new(uint)) + *cmp.Or(block.Margin, new(uint)))
}

// withoutDocumentMargin returns the style for an embedded block, to which the
// enclosing document has already applied its margin, prefix and suffix.
func withoutDocumentMargin(config glamour.StyleConfig) glamour.StyleConfig {
	config.Document = glamour.StyleBlock{Color: config.Document.Color}
	return config
}
