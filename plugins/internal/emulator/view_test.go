package emulator

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"weft/kernel/sdk/view"
)

func newFedTerminal(columns, rows int, output string) *Terminal {
	t := New(Options{Columns: columns, Rows: rows, Piped: true, Scrollback: 5})
	t.Feed([]byte(output))
	return t
}

// toPlainText joins the rows' text with bars.
func toPlainText(v view.Terminal) string {
	rows := make([]string, len(v.Rows))
	for i, row := range v.Rows {
		for _, span := range row {
			rows[i] += span.Text
		}
	}
	return strings.Join(rows, "|")
}

func TestScreenRendersRows(t *testing.T) {
	for name, c := range map[string]struct{ output, expected string }{
		"empty":                 {"", "||| 0,0"},
		"wrapped":               {"0123456789abc  ", "0123456789ab|c|| 3,1"},
		"about to wrap":         {"0123456789ab", "0123456789ab||| 11,0"},
		"hidden cursor":         {"\x1b[?25la", "a|||"},
		"tabs":                  {"a\tb\tc", "a       b  c||| 11,0"},
		"tabs on a full screen": {"\x1b[?1049h\t\t\t\ta", "           a||| 11,0"},
		"tab stops":             {"\x1b[3g  \x1bH   \x1bH\r\ta\tb\x1b[2Zc\x1b[2Id", "  c  b     d||| 11,0"},
		"one stop cleared":      {"\t\x1b[g\r\ta", "           a||| 11,0"},
		"region":                {"a\nb\nc\nd\x1b[2;3r\x1b[3H\ne", "a|c|e|d 1,2"},
		"region backwards":      {"a\nb\nc\nd\x1b[2;3r\x1b[2H\x1bMe", "a|e|b|d 1,1"},
		"region stops moves":    {"\x1b[2;3r\x1b[2H\x1b[9Ba\x1b[9Ab", "| b|a| 2,1"},
		"rows outside a region": {"a\nb\nc\nd\x1b[2;3r\x1b[L\x1b[4H\x1b[M", "a|b|c|d 0,3"},
		"scroll by two":         {"a\nb\nc\nd\x1b[2S\x1b[T", "|c|d| 1,3"},
		"origin":                {"\x1b[2;3r\x1b[?6ha\x1b[9;3Hb", "|a|  b| 3,2"},
		"insert mode":           {"0123456789\r\x1b[4hab日\x1b[4lc", "ab日c1234567||| 5,0"},
		"wide pushed off":       {"0123456789日\r\x1b[@", " 0123456789||| 0,0"},
		"wide without wrap":     {"\x1b[?7l0123456789a日", "0123456789日||| 11,0"},
		"repeat":                {"é\x1b[2b\x1b(0q\x1b[2b", "ééé───||| 6,0"},
		"line drawing":          {"\x1b(0lqkA\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐Aq│x||| 7,0"},
		"saved character set":   {"\x1b(0\x1b7\x1b(B\nq\x1b8q", "─|q|| 1,0"},
		"a saved cursor each":   {"ab\x1b[?1049h\x1b[3;3H\x1b7\x1b[?1049lc", "abc||| 3,0"},
		"full screen again":     {"\x1b[?1049hold\x1b[?1049l\x1b[?1049h", "||| 0,0"},
		"erase above":           {"aaa\nbbb\nccc\x1b[2;2H\x1b[1J", "|  b|ccc| 1,1"},
		"concealed":             {"a\x1b[8m日\x1b[28mb", "a  b||| 4,0"},
		"reset":                 {"\x1b[?1049h\x1b[?25l\x1b(0\x1b[41mx\x1bcq", "q||| 1,0"},
		"soft reset":            {"ab\r\x1b[4h\x1b[?25l\x1b[!pc", "cb||| 1,0"},
	} {
		screen := newFedTerminal(12, 4, c.output).Screen()
		actual := toPlainText(screen)
		if screen.Cursor != nil {
			actual += fmt.Sprintf(" %d,%d", screen.Cursor.X, screen.Cursor.Y)
		}
		if actual != c.expected || screen.Reflow {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestScreenRendersStyles(t *testing.T) {
	for output, expected := range map[string]view.Row{
		"\x1b[31;102ma\x1b[39mb\x1b[mc":   {{Text: "a", Fg: "1", Bg: "10"}, {Text: "b", Bg: "10"}, {Text: "c"}},
		"\x1b[30ma\x1b[97;40mb":           {{Text: "a", Fg: "0"}, {Text: "b", Fg: "15", Bg: "0"}},
		"\x1b[38;5;208;48;2;1;2;255;1ma":  {{Text: "a", Fg: "208", Bg: "#0102ff", Bold: true}},
		"\x1b[38:2::1:2:3;48:5:9ma":       {{Text: "a", Fg: "#010203", Bg: "9"}},
		"\x1b[38:2:0:0:0;4:3ma\x1b[4:0mb": {{Text: "a", Fg: "#000000", Underline: true}, {Text: "b", Fg: "#000000"}},
		"\x1b[1;2;3;4;7;9ma\x1b[22;23;24;27;29mb": {
			{Text: "a", Bold: true, Faint: true, Italic: true, Underline: true, Reverse: true, Strike: true}, {Text: "b"},
		},
		"\x1b[58;5;1m\x1b[38;5;256m\x1b[38;2;1m\x1b[>4;2ma": {{Text: "a"}},
		"\x1b[31ma  \x1b[m ":                {{Text: "a", Fg: "1"}},
		"a\x1b[7m ":                         {{Text: "a"}, {Text: " ", Reverse: true}},
		"abc\r\x1b[32mx":                    {{Text: "x", Fg: "2"}, {Text: "bc"}},
		"a\x1b[4;44m\x1b[K":                 {{Text: "a"}, {Text: "     ", Bg: "4"}},
		"\x1b[44m\x1b[2J\x1b[m\x1b[3Ga":     {{Text: "  ", Bg: "4"}, {Text: "a"}, {Text: "   ", Bg: "4"}},
		"\x1b[44m\x1b[K\x1b[m\x1b[3G\x1b[K": {{Text: "  ", Bg: "4"}},
		"\x1b[44m\x1b[2G\x1b[2X":            {{Text: " "}, {Text: "  ", Bg: "4"}},
		"ab\r\x1b[44m\x1b[P":                {{Text: "b    "}, {Text: " ", Bg: "4"}},
		"ab\r\x1b[44m\x1b[@":                {{Text: " ", Bg: "4"}, {Text: "ab"}},
		"\x1b[44m\n":                        {{Text: "      ", Bg: "4"}},
		"\x1b[31m\x1b7\x1b[m\x1b8a":         {{Text: "a", Fg: "1"}},
	} {
		if actual := newFedTerminal(6, 1, output).Screen().Rows[0]; !reflect.DeepEqual(actual, expected) {
			t.Errorf("%q: got %+v, expected %+v", output, actual, expected)
		}
	}
}

func TestLinesReturnsLastLines(t *testing.T) {
	long := strings.Repeat("0123456789", 9)
	for name, c := range map[string]struct {
		output   string
		n        int
		expected string
	}{
		"none":              {"a", 0, ""},
		"the last":          {"1\n2\n\n4\n5\n", 4, "2||4|5"},
		"as many as kept":   {"1\n2\n3\n4\n5\n6\n7\n8\n9", 99, "3|4|5|6|7|8|9"},
		"joined":            {"a\n" + long + "\n" + long, 3, "a|" + long + "|" + long},
		"blank at the end":  {"a\nb\n \n\n\n\n", 1, "b"},
		"tabs":              {"0123456789abc\td", 1, "0123456789abc   d"},
		"endless":           {strings.Repeat("日", 50_000), 9, strings.Repeat("日", maxLineBytes/3)},
		"cleared":           {"1\n2\n3\n4\x1b[H\x1b[2J\x1b[3Jnew", 9, "new"},
		"after full screen": {"1\n2\n3\n\x1b[?1049hx\ny\nz\n\x1b[?1049l4", 9, "1|2|3|4"},
	} {
		lines := newFedTerminal(12, 2, c.output).Lines(c.n)
		if actual := toPlainText(lines); actual != c.expected || !lines.Reflow || lines.Cursor != nil {
			t.Errorf("%s: got %.200q, expected %.200q", name, actual, c.expected)
		}
	}
}

func TestLinesKeepTheirStyles(t *testing.T) {
	expected := []view.Row{{{Text: "a"}, {Text: "bcdefg", Fg: "1"}}, {{Text: "h", Fg: "1"}}, {{Text: "i"}}}
	if actual := newFedTerminal(4, 1, "a\x1b[31mbcdefg\nh\x1b[m\ni").Lines(3).Rows; !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v", actual)
	}
}

func TestLinesRendersAlternateScreen(t *testing.T) {
	term := newFedTerminal(4, 5, "old\x1b[?1049h\x1b[2Habcdef")
	if lines := term.Lines(1); toPlainText(lines) != "|abcd|ef" || lines.Reflow || lines.Cursor != nil || !term.FullScreen() {
		t.Errorf("got %+v", lines)
	}
}
