package themes

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A Color is the terminal's default color (zero), a palette index or an RGB value.
// It is an integer so that styles are cheap to compare and copy.
type Color uint32

const (
	indexedFlag Color = 1 << 24
	rgbFlag     Color = 2 << 24
)

var colorNames = []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

// ParseColor parses "default", a name such as "bright-red", a palette index from
// 0 to 255, or "#rrggbb".
func ParseColor(text string) (Color, error) {
	name, isBright := strings.CutPrefix(strings.ToLower(text), "bright-")
	if i := slices.Index(colorNames, name); i >= 0 {
		if isBright {
			i += len(colorNames)
		}
		return indexedFlag | Color(i), nil
	}
	if n, err := strconv.ParseUint(text, 10, 8); err == nil {
		return indexedFlag | Color(n), nil
	}
	if hex, ok := strings.CutPrefix(text, "#"); ok && len(hex) == 6 {
		if n, err := strconv.ParseUint(hex, 16, 24); err == nil {
			return rgbFlag | Color(n), nil
		}
	}
	if name == "default" {
		return 0, nil
	}
	return 0, fmt.Errorf("%q is not a color such as #rrggbb, bright-red or 0 to 255", text)
}

// ColorOf converts c, preserving a palette index. nil is the default color.
func ColorOf(c color.Color) Color {
	switch c := c.(type) {
	case nil:
		return 0
	case ansi.BasicColor:
		return indexedFlag | Color(c)
	case ansi.IndexedColor:
		return indexedFlag | Color(c)
	}
	r, g, b, _ := c.RGBA()
	return rgbFlag | Color(r>>8<<16|g>>8<<8|b>>8)
}

// Value returns c as a [color.Color], or nil for the default color.
func (c Color) Value() color.Color {
	switch {
	case c == 0:
		return nil
	case c&rgbFlag != 0:
		return ansi.RGBColor{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c)}
	case uint8(c) < 16:
		return ansi.BasicColor(uint8(c))
	}
	return ansi.IndexedColor(uint8(c))
}

// String is the inverse of [ParseColor].
func (c Color) String() string {
	switch {
	case c == 0:
		return "default"
	case c&rgbFlag != 0:
		return fmt.Sprintf("#%06x", uint32(c&^rgbFlag))
	}
	return strconv.Itoa(int(uint8(c)))
}

// Attrs is a bit set of text attributes.
type Attrs uint8

// The text attributes.
const (
	Bold Attrs = 1 << iota
	Faint
	Italic
	Underline
	Reverse
	Strike
)

var attrNames = []string{"bold", "faint", "italic", "underline", "reverse", "strike"}

// A Style is the colors and attributes of text.
type Style struct {
	Fg, Bg Color
	Attrs  Attrs
}

// With returns s with attrs added.
func (s Style) With(attrs Attrs) Style {
	s.Attrs |= attrs
	return s
}

// Inherit returns s with the attributes of base added, and with the colors of base
// where s has the default color.
func (s Style) Inherit(base Style) Style {
	if s.Fg == 0 {
		s.Fg = base.Fg
	}
	if s.Bg == 0 {
		s.Bg = base.Bg
	}
	return s.With(base.Attrs)
}

// ParseStyle parses a style such as "bold #e0e0e0 on blue".
func ParseStyle(text string) (s Style, err error) {
	target := &s.Fg
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		switch attrIndex := slices.Index(attrNames, word); {
		case attrIndex >= 0:
			s.Attrs |= 1 << attrIndex
		case word == "on":
			target = &s.Bg
		default:
			*target, err = ParseColor(word)
			if err != nil {
				return Style{}, err
			}
		}
	}
	if s.Bg != 0 && s.Fg == 0 {
		return Style{}, fmt.Errorf("%q has a background color and needs a foreground color too", text)
	}
	return s, nil
}
