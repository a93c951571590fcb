package emulator

import (
	"fmt"
	"strconv"
)

// A color is the default when zero, and otherwise a kind with its value.
type color uint32

const (
	indexed color = 1 << 24
	rgb     color = 2 << 24
)

func (c color) String() string {
	switch {
	case c&indexed != 0:
		return strconv.Itoa(int(c &^ indexed))
	case c&rgb != 0:
		return fmt.Sprintf("#%06x", uint32(c&^rgb))
	}
	return ""
}

// A style packs two colors and the attributes into one word, because every write compares styles.
type style uint64

const (
	colorBits       = 26
	colorMask style = 1<<colorBits - 1
)

const (
	bold style = 1 << (2*colorBits + iota)
	faint
	italic
	underline
	reverse
	hidden
	strike
)

func (s style) foregroundColor() color { return color(s & colorMask) }
func (s style) backgroundColor() color { return color(s >> colorBits & colorMask) }

func (s style) withFg(c color) style { return s&^colorMask | style(c) }
func (s style) withBg(c color) style { return s&^(colorMask<<colorBits) | style(c)<<colorBits }

// eraseStyle returns the style of erased cells: only the background color of s.
func (s style) eraseStyle() style { return s & (colorMask << colorBits) }

// isVisibleOnBlank reports whether a space in style s is visible.
func (s style) isVisibleOnBlank() bool {
	return s.backgroundColor() != 0 || s&(underline|reverse|strike) != 0
}

// attributes maps SGR parameter n to the attribute that it sets. Parameter n+20 clears it.
var attributes = [10]style{1: bold, 2: faint, 3: italic, 4: underline, 7: reverse, 8: hidden, 9: strike}

// applySGR returns the style after a "select graphic rendition" sequence.
func (s style) applySGR(p *params) style {
	for i := 0; i < max(p.count, 1); {
		next := p.findGroupEnd(i)
		switch n := p.valueAt(i, 0); {
		case n == 0:
			s = 0
		case n == 4 && next > i+1 && p.valueAt(i+1, 0) == 0:
			s &^= underline
		case n < 10:
			s |= attributes[n]
		case n == 21:
			s |= underline
		case n == 22:
			s &^= bold | faint
		case n > 22 && n < 30:
			s &^= attributes[n-20]
		case n == 38, n == 48, n == 58:
			s, next = s.applyExtendedColor(p, i)
		default:
			s = s.applyColor(n)
		}
		i = next
	}
	return s
}

func (s style) applyColor(n int) style {
	switch {
	case n >= 30 && n <= 37:
		return s.withFg(indexed | color(n-30))
	case n == 39:
		return s.withFg(0)
	case n >= 40 && n <= 47:
		return s.withBg(indexed | color(n-40))
	case n == 49:
		return s.withBg(0)
	case n >= 90 && n <= 97:
		return s.withFg(indexed | color(n-90+8))
	case n >= 100 && n <= 107:
		return s.withBg(indexed | color(n-100+8))
	}
	return s
}

// applyExtendedColor parses 38;5;n or 38;2;r;g;b at index i, with semicolons or colons. An underline
// color (58) is parsed and ignored.
func (s style) applyExtendedColor(p *params, i int) (_ style, next int) {
	kind, from, size := indexed, i+2, 1
	switch p.valueAt(i+1, 0) {
	case 5:
	case 2:
		kind, size = rgb, 3
	default:
		return s, p.findGroupEnd(i + 1)
	}
	next = p.findGroupEnd(i)
	if next == i+1 {
		next = from + size
	} else if kind == rgb && next > from+size {
		from++ // past the color space
	}
	if from+size > min(next, p.count) {
		return s, next
	}
	var value color
	for _, part := range p.values[from : from+size] {
		if part > 255 {
			return s, next
		}
		value = value<<8 | color(part)
	}
	switch p.valueAt(i, 0) {
	case 38:
		s = s.withFg(kind | value)
	case 48:
		s = s.withBg(kind | value)
	}
	return s, next
}
