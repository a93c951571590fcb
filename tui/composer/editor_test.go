package composer

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"weft/themes"
	"weft/tui/internal/tuitest"
)

func pressKeystroke(e *Editor, keystroke string) {
	e.Draw(themes.Style{}, 12, 3)
	switch keystroke {
	case "up":
		e.MoveRows(-1)
	case "down":
		e.MoveRows(1)
	}
	for _, k := range Keys() {
		if k.Strokes[0] == keystroke {
			k.run(e)
		}
	}
}

func TestEditingKeysChangeTextAndCursor(t *testing.T) {
	for _, c := range []struct{ text, strokes, expected string }{
		{"a👩‍👩‍👧e\u0301", "backspace backspace", "a|"},
		{"one two.three", "alt+left", "one two.|three"},
		{"one two.three", "ctrl+w home ctrl+y", "two.three|one "},
		{"one two three", "ctrl+w ctrl+w home ctrl+y", "two three|one "},
		{"one two three", "home alt+d alt+d end ctrl+y", " threeone two|"},
		{"one two three", "ctrl+w left ctrl+w ctrl+y", "one two| "},
		{"one\ntwo", "home backspace", "one|two"},
		{"one\ntwo", "up home ctrl+k ctrl+k", "|two"},
		{"abcdef\nx\n日本語", "left up up", "abcd|ef\nx\n日本語"},
		{"wrapped at a word", "up", "wrappe|d at a word"},
		{"a\r\nb\x1b[31m\tc", "", "a\nb\tc|"},
	} {
		var e Editor
		e.SetText(c.text)
		for keystroke := range strings.FieldsSeq(c.strokes) {
			pressKeystroke(&e, keystroke)
		}
		e.Insert("|")
		if e.Text() != c.expected {
			t.Errorf("%q after %s is %q, expected %q", c.text, c.strokes, e.Text(), c.expected)
		}
	}
}

func TestCursorRemainsVisible(t *testing.T) {
	strokes := []string{"up", "down"}
	for _, k := range Keys() {
		strokes = append(strokes, k.Strokes[0])
	}
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var e Editor
		for range 60 {
			e.Insert(rapid.SampledFrom([]string{"", "", "word ", "\n", "語語語", "    ", "e\u0301"}).Draw(t, "text"))
			pressKeystroke(&e, rapid.SampledFrom(strokes).Draw(t, "stroke"))
			lines, cursor := e.Draw(themes.Style{}, 12, 3)
			if !utf8.ValidString(e.Text()) || len(lines) > 3 || cursor.Y < 0 || cursor.Y >= len(lines) || cursor.X > 12 {
				t.Fatalf("%q is drawn as %q with the cursor at %v", e.Text(), lines, cursor)
			}
		}
	})
}

func TestLongLineWrapsWithoutLosingText(t *testing.T) {
	var e Editor
	text := "ab" + strings.Repeat("語 word語", 1500)
	e.SetText(text)
	rows := []string{}
	for more := true; more; more = e.MoveRows(-1) {
		lines, cursor := e.Draw(themes.Style{}, 80, 3)
		rows = append(rows, lines[cursor.Y].String())
	}
	slices.Reverse(rows)
	if strings.Join(rows, "") != text {
		t.Errorf("the concatenation of %d rows differs from the line", len(rows))
	}
}

func BenchmarkKeyPress(b *testing.B) {
	const line = "a line of an ordinary length, as in a pasted log"
	for name, text := range map[string]string{
		"short": line, "20000 lines": strings.Repeat(line+"\n", 20_000), "500 kB in one line": strings.Repeat(line, 10_000),
	} {
		b.Run(name, func(b *testing.B) {
			var e Editor
			e.SetText(text)
			for b.Loop() {
				e.Insert("x")
				e.Draw(themes.Style{}, 100, 12)
				e.replaceRange(e.previousCharacter(), e.cursorPosition(), "")
			}
		})
	}
}
