package files

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
	"weft/plugins/tools/internal/charset"
)

func setDefaultSeed(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		requireNoError(t, seed.Value.Set("1"))
	}
}

func newTextGenerator(fragments ...string) *rapid.Generator[string] {
	return rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 25),
		func(s []string) string { return strings.Join(s, "") },
	)
}

func TestReplaceAllChangesOnlyTheMatchesInAnyEncoding(t *testing.T) {
	setDefaultSeed(t)
	newUTF16Encoder := func(order binary.AppendByteOrder) func(string) string {
		return func(text string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
				data = order.AppendUint16(data, unit)
			}
			return string(data)
		}
	}
	encodings := []func(string) string{
		func(text string) string { return text },
		func(text string) string { return charset.BOM + text },
		strings.NewReplacer("é", "\xe9", "“", "\x93", "🙂", "?").Replace,
		newUTF16Encoder(binary.LittleEndian), newUTF16Encoder(binary.BigEndian),
	}
	separators := rapid.SliceOfN(newTextGenerator("a", " ", "\t", "\n", "\r\n", "\r", "é", "“", "🙂"), 2, 5)
	b := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		encode := encodings[rapid.IntRange(0, len(encodings)-1).Draw(t, "encoding")]
		unchangedParts, after := separators.Draw(t, "kept"), newTextGenerator("b", " ", "$0").Draw(t, "after")
		path := b.createReadFile("f", encode(strings.Join(unchangedParts, "<old>")))
		r := b.Call("Edit", b.encodeJSON(editInput{Path: path, Old: "<old>", New: after, ReplaceAll: true}))
		if actual, expected := b.readContent("f"), encode(strings.Join(unchangedParts, after)); actual != expected {
			t.Fatalf("actual %q, expected %q: %s", actual, expected, r.Text)
		}
	})
}

func TestEditChangesOnlyTheMatch(t *testing.T) {
	setDefaultSeed(t)
	surroundingText := newTextGenerator("a", "b ", "\t", "\n", "\n", "\r\n", "\r.", "é", "“", "\u00a0", "\xe9", "\x81")
	inside := newTextGenerator("a", "b", " ", "$1", "\n")
	lf := strings.NewReplacer("\r\n", "\n").Replace
	b := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		head := rapid.SampledFrom([]string{"", charset.BOM}).Draw(t, "bom") + surroundingText.Draw(t, "head")
		tail := surroundingText.Draw(t, "tail")
		before, after := "<"+inside.Draw(t, "before")+">", inside.Draw(t, "after")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		content := head + strings.ReplaceAll(before, "\n", ending) + tail

		r := b.callEdit(b.createReadFile("f", content), before, after)
		actual := b.readContent("f")
		middle, keptHead := strings.CutPrefix(actual, head)
		middle, keptTail := strings.CutSuffix(middle, tail)
		expectedMiddle := after
		if strings.Contains(content, "\r") && !strings.Contains(content, "\n") {
			expectedMiddle = strings.ReplaceAll(after, "\n", "\r")
		}
		if r.IsError || !keptHead || !keptTail || lf(middle) != expectedMiddle {
			t.Fatalf("%q became %q: %s", content, actual, r.Text)
		}
		oldText, encoding, err := charset.Decode([]byte(content), "")
		if err != nil {
			t.Fatal(err)
		}
		newText, newEncoding, err := charset.Decode([]byte(actual), cmp.Or(encoding.Name, "UTF-8"))
		if err != nil {
			t.Fatal(err)
		}
		if newEncoding.CROnly && !encoding.CROnly { // the edit removed the last LF
			newText = bytes.ReplaceAll(newText, []byte("\n"), []byte("\r"))
		}
		patched := applyDiff(splitRows(string(oldText)), r.Display.Diff)
		if !slices.Equal(
			patched,
			splitRows(string(newText)),
		) {
			t.Fatalf("the diff gives %q, and the file is %q", patched, splitRows(string(newText)))
		}
	})
}

func splitRows(text string) (all []string) {
	for line := range strings.Lines(text) {
		all = append(all, textutil.ReplaceInvalidBytes(textutil.TrimLineEnding(line)))
	}
	return all
}

func applyDiff(lines []string, d *view.Diff) (patched []string) {
	next := 0
	for _, h := range d.Hunks {
		patched, next = append(patched, lines[next:h.OldStart-1]...), h.OldStart-1
		for _, row := range h.Lines {
			if row[0] != '+' {
				next++
			}
			if row[0] != '-' {
				patched = append(patched, row[1:])
			}
		}
	}
	return append(patched, lines[next:]...)
}
