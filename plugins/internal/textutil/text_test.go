package textutil

import "testing"

func assertEqual[T comparable](t *testing.T, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("actual %#v, expected %#v", actual, expected)
	}
}

func TestPrintableReplacesNULAndInvalidUTF8(t *testing.T) {
	assertEqual(t, ReplaceInvalidBytes("a\x00é\xff\t"), "a\ufffdé\ufffd\t")
}

func TestClipEndsAtRuneBoundary(t *testing.T) {
	for maxBytes, expected := range []string{"", "a", "a", "a", "a語", "a語"} {
		assertEqual(t, ClipBytes("a語", maxBytes), expected)
	}
}

func TestRuneStartMovesBackAtMostThreeBytes(t *testing.T) {
	assertEqual(t, RuneStart("a🙂", 4), 1)
	assertEqual(t, RuneStart("a🙂", 5), 5)
	assertEqual(t, RuneStart("\x80\x80\x80\x80\x80\x80", 5), 2)
}

func TestTrimEndingRemovesOneLineEnding(t *testing.T) {
	for line, expected := range map[string]string{"a\n": "a", "a\r\n": "a", "a\r": "a\r", "a\n\n": "a\n"} {
		assertEqual(t, TrimLineEnding(line), expected)
	}
}

func TestCountLinesIncludesUnterminatedLine(t *testing.T) {
	for text, expected := range map[string]int{"": 0, "\n": 1, "a": 1, "a\n": 1, "a\nb": 2} {
		assertEqual(t, CountLines(text), expected)
	}
}

func TestPluralOmitsSuffixForOne(t *testing.T) {
	for count, expected := range []string{"0 lines", "1 line", "2 lines"} {
		assertEqual(t, FormatCount(count, "line"), expected)
	}
}

func TestTruncateCountsEllipsisAsOneRune(t *testing.T) {
	assertEqual(t, Truncate("語語語", 3), "語語語")
	assertEqual(t, Truncate("語語語語", 3), "語語…")
}

func TestWhitespaceIsCollapsedBeforeTruncation(t *testing.T) {
	assertEqual(t, OneLine(" a\n\t b ", 3), "a b")
	assertEqual(t, OneLine("a\nb c", 4), "a b…")
}
