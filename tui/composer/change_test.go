package composer

import (
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/themes"
	"weft/tui/internal/tuitest"
)

func TestChipExpandsToItsTextAndIsAtomic(t *testing.T) {
	long := strings.Repeat("a line\n", 200)
	var e Editor
	e.Insert("see ")
	e.Paste(strings.ReplaceAll(long, "\n", "\r"))
	if lines, _ := e.Draw(themes.Style{}, 80, 10); len(lines) != 1 || e.Text() != "see "+long {
		t.Fatalf("Draw() = %v, expected one line with a chip", lines)
	}
	pressKeystroke(&e, "left")
	e.Insert("|")
	if e.Text() != "see |"+long {
		t.Errorf("text was inserted inside the chip: %q", e.Draft().DisplayText)
	}
	pressKeystroke(&e, "ctrl+k")
	e.Load(Draft{})
	pressKeystroke(&e, "ctrl+y")
	if e.Text() != long {
		t.Errorf("Text() = %q after killing and yanking a chip", e.Text())
	}
	e.Paste(long)
	if e.Draft().DisplayText != long {
		t.Error("repeating the paste did not expand the chip")
	}
}

func TestUndoRemovesOneWord(t *testing.T) {
	var e Editor
	for _, r := range "one two" {
		e.Insert(string(r))
	}
	pressKeystroke(&e, "ctrl+_")
	if e.Text() != "one" {
		t.Errorf("Text() = %q, expected the first word", e.Text())
	}
}

func typeViKeys(v *Vi, e *Editor, keys string) {
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == '\x1b' {
			key = tea.KeyPressMsg{Code: tea.KeyEscape}
		}
		e.Draw(themes.Style{}, 40, 5)
		if !v.Press(e, key) {
			e.Press(key)
		}
	}
}

func TestViCommandsChangeTextAndCursor(t *testing.T) {
	for keys, expected := range map[string]string{
		"":                   "|one two.three\nf(\"a b\")",
		"2w":                 "one two|.three\nf(\"a b\")",
		"We":                 "one tw|o.three\nf(\"a b\")",
		"$b":                 "one two.|three\nf(\"a b\")",
		"dw.":                "|.three\nf(\"a b\")",
		"cwsix\x1bw.":        "six si|x.three\nf(\"a b\")",
		"cwsix\x1bu":         "|one two.three\nf(\"a b\")",
		"$bdw":               "one two|.\nf(\"a b\")",
		"dt.":                "|.three\nf(\"a b\")",
		"ddp":                "f(\"a b\")\n|one two.three",
		"Gfadi\"":            "one two.three\nf(\"|\")",
		"jf\"ca(\x1b":        "one two.three\n|f",
		"wviw\x1b0veyP":      "on|eone two.three\nf(\"a b\")",
		"xpJ":                "noe two.three| f(\"a b\")",
		"djonew\x1bOr\x1brR": "\n|R\nnew",
	} {
		var e Editor
		var v Vi
		e.SetText("one two.three\nf(\"a b\")")
		typeViKeys(&v, &e, "\x1bgg"+keys)
		e.Insert("|")
		if e.Text() != expected {
			t.Errorf("%q gives %q, expected %q", keys, e.Text(), expected)
		}
	}
}

func TestUndoAndRedoRoundTripRandomEdits(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var e Editor
		var v Vi
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			switch rapid.IntRange(0, 3).Draw(t, "kind") {
			case 0:
				rapid.SampledFrom(Keys()).Draw(t, "key").run(&e)
			case 1:
				e.Paste(strings.Repeat("語 é\n", rapid.SampledFrom([]int{1, 30}).Draw(t, "lines")))
			default:
				viKeys := rapid.RuneFrom([]rune("\x1b\x1b2dcyiawebWjkhl$0gGfxpPoOJvur.( 語"))
				typeViKeys(&v, &e, rapid.StringOfN(viKeys, 1, 6, -1).Draw(t, "vi"))
			}
		}
		for len(e.history.redoStack) > 0 {
			e.redoStep()
		}
		text := e.Text()
		for len(e.history.undoStack) > 0 {
			e.undoStep()
		}
		undone := e.Text()
		for len(e.history.redoStack) > 0 {
			e.redoStep()
		}
		if undone != "" || e.Text() != text || !utf8.ValidString(text) || strings.Contains(text, "pasted") {
			t.Errorf("%q was undone to %q and redone to %q", text, undone, e.Text())
		}
	})
}
