package emulator

import (
	"flag"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	// Use a fixed seed, unless command-line flags override it.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

// feedChunks feeds a terminal of 12 by 4, which is small enough to wrap and scroll often.
func feedChunks(chunks ...[]byte) (text, responses string) {
	var out, responseBytes []byte
	t := New(Options{Columns: 12, Rows: 4, Piped: true, Scrolled: func(text []byte) { out = append(out, text...) }})
	for _, chunk := range chunks {
		responseBytes = append(responseBytes, t.Feed(chunk)...)
	}
	return strings.TrimRight(string(append(out, t.Text()...)), "\n"), string(responseBytes)
}

func TestTextReflectsControlSequences(t *testing.T) {
	for name, c := range map[string]struct{ output, expected string }{
		"scrolling":          {"1\n2\n\n4\n5\n6 \n", "1\n2\n\n4\n5\n6 "},
		"colors":             {"\x1b[1;31mred\x1b[m\x1b[K\x1b(B", "red"},
		"overwritten":        {"50% done\r100%    \r", "100%"},
		"erased":             {"working\r\x1b[Kok\nabc\x1b[2D\x1b[1K", "ok\n  c"},
		"redrawn":            {"a: wait\nb: wait\n\x1b[2A\x1b[Ka: ok\n\x1b[2Kb: ok\n", "a: ok\nb: ok"},
		"redrawn when long":  {"0123456789abcdef\n\x1b[2F\x1b[Jshort\nnext", "short\nnext"},
		"exactly full":       {"0123456789ab\nnext", "0123456789ab\nnext"},
		"wide at the edge":   {"0123456789a日本", "0123456789a日本"},
		"half a wide":        {"日本語\rabc", "abc 語"},
		"marks":              {"e\u0301a\u0308x\rE", "Ea\u0308x"},
		"tab over text":      {"0123456789\r\tx", "01234567x9"},
		"overstrike":         {"_\bab\bb", "ab"},
		"insert and delete":  {"abcd\r\x1b[P\x1b[C\x1b[2@\x1b[3C\x1b[X", "b  c"},
		"rows":               {"a\nb\nc\x1b[2H\x1b[M\x1b[H\x1b[Lz", "z\na\nc"},
		"repeat":             {"-\x1b[3b", "----"},
		"saved cursor":       {"a\x1b7bc\x1b8X", "aXc"},
		"cleared":            {"old\x1b[H\x1b[2Jnew", "new"},
		"no wrap":            {"\x1b[?7l0123456789abcdef", "0123456789af"},
		"status row":         {"\x1b[1;3r\x1b[4Hbar\x1b[H1\n2\n3\n4", "1\n2\n3\n4\nbar"},
		"oversized region":   {"a\x1b[1;99r\x1b[99S", "a"},
		"closed full screen": {"before\n\x1b[?1049h\x1b[Hvim\n\n\n\n\n\x1b[?1049lafter", "before\nafter"},
		"open full screen":   {"before\n\x1b[?1049h\x1b[Hvim", "before\nvim"},
		"title":              {"\x1b]0;✓ done\aa\x1b]8;;url\x1b\\b\x1b]8;;\x1b\\", "ab"},
		"endless title":      {"a\x1b]0;never ends\nb", "a\nb"},
		"canceled":           {"a\x1b[12\x18b\x1b]0;x\x1ac", "abc"},
		"cleared in a line":  {strings.Repeat("x", 49) + "\x1b[H\x1b[2Jnew", "xxxxxxxxxxxx\nnew"},
		"not UTF-8":          {"caf\xe9\n\x9d\x90x\xe2\x82y\u0085", "caf\ufffd\n\ufffd\ufffdx\ufffdy"},
	} {
		if actual, _ := feedChunks([]byte(c.output)); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestQueriesGetResponses(t *testing.T) {
	for query, expected := range map[string]string{
		"\nab\x1b[6n":                "\x1b[2;3R",
		"\x1b[?6n":                   "\x1b[?1;1;1R",
		"\x1b[5n":                    "\x1b[0n",
		"\x1b[c":                     "\x1b[?62;22c",
		"\x1b[>0c":                   "\x1b[>1;10;0c",
		"\x1b[>q":                    "\x1bP>|weft\x1b\\",
		"\x1b[?2026$p":               "\x1b[?2026;0$y",
		"\x1b[?25$p":                 "\x1b[?25;1$y",
		"\x1b[4$p":                   "\x1b[4;2$y",
		"\x1b[2;4r\x1b[?6h\n\x1b[6n": "\x1b[2;1R",
		"\x1b[18t":                   "\x1b[8;4;12t",
		"\x1b]10;?\a":                "\x1b]10;" + foreground + "\a",
		"\x1b]11;?\x1b\\":            "\x1b]11;" + background + "\x1b\\",
		"\x1b]4;9;?\a":               "\x1b]4;9;rgb:ffff/0000/0000\a",
		"\x1bP+q544e\x1b\\":          "\x1bP0+r\x1b\\",
		"\x1b]52;c;?\a":              "",
		"\x1b]0;x\a\x1b[21t":         "",
	} {
		_, actual := feedChunks([]byte(query))
		if actual != expected {
			t.Errorf("%q: got %q, expected %q", query, actual, expected)
		}
		if _, again := feedChunks([]byte(actual)); again != "" {
			t.Errorf("%q: the echo of its answer is answered with %q", query, again)
		}
	}
}
