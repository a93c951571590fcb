package markdown

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"charm.land/glamour/v2/styles"
	"pgregory.net/rapid"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/themes"
)

func newTestRenderer(style *Style) *Renderer {
	return NewRenderer(themes.LoadBuiltin(themes.Dark), style, highlight.New())
}

func plainText(lines []styled.Line) string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(rows, "\n")
}

func findSpan(t *testing.T, lines []styled.Line, text string) styled.Span {
	t.Helper()
	for _, span := range slices.Concat(lines...) {
		if strings.Contains(span.Text, text) {
			return span
		}
	}
	t.Fatalf("no span contains %q in\n%s", text, plainText(lines))
	return styled.Span{}
}

func TestRenderLayout(t *testing.T) {
	r := newTestRenderer(nil)
	for source, expected := range map[string]string{
		"# Title\nsome **bold** and `a\\*b&amp;`":     "Title\n\nsome bold and a\\*b&amp;",
		"Vec<String> a\\*b c\\\\d &lt; &#27;[2J":      "Vec<String> a*b c\\d < [2J",
		"<div>\n  raw\n</div>":                        "<div>\n  raw\n</div>",
		"1. one\n2. a second that has to wrap here":   "1. one\n2. a second that has to wrap\n   here",
		"- a\n\n- b\n  - c\n- [x] d":                  "• a\n\n• b\n  • c\n✓ d",
		"1. [ ] a\n   b\n\n   c\n   - d\n     - e":    "1. ☐ a\n   b\n\n   c\n   • d\n     • e",
		"10. a\n    ```\n    x|y\\z\n    ```\n    b":  "10. a\n      x|y\\z\n    b",
		"- a\n  > b\n  > 1. c\n  >    d\n-":           "• a\n  ▎ b\n  ▎\n  ▎ 1. c\n  ▎    d\n•",
		"> quoted text that is too long\n>\n> more.":  "▎ quoted text that is too long\n▎\n▎ more.",
		"> quoted text that is much too long":         "▎ quoted text that is much too\n▎ long",
		"[docs](https://a.test/x) [file](main.go)":    "docs https://a.test/x file\n(main.go)",
		"~~a [b](https://c.test) d~~":                 "a b https://c.test d",
		"see [1]\n\n[1]: https://a.test":              "see [1]\n\n[1]: https://a.test",
		"```go\nif x {\n\ty()\n":                      "  if x {\n      y()",
		"a | n\n--|--:\nlonger | 1":                   " a      │ n\n────────┼───\n longer │ 1",
		"Title\n===\n\ntext\n\n    indented\n\n---\n": "Title\n\ntext\n\n  indented\n\n" + strings.Repeat("─", 30),
	} {
		if actual := plainText(r.Render(source, 30)); actual != expected {
			t.Errorf("%q renders as\n%s\nexpected\n%s", source, actual, expected)
		}
	}
}

func TestRenderPreservesLiteralText(t *testing.T) {
	r := newTestRenderer(nil)
	for _, literal := range []string{
		"HEAD~3..HEAD~1", "10~20 ms and 30~40 ms", "~/a and b~", "~5 to ~10~",
		"pkg/__init__.py", "__init__ and __main__", "_config_.yml", "snake_case_name",
		"a*b*c", "2*3*4", "x**2 + y**2", "(*p)*(*q)", "count(*) and sum(*)", "f(*args, **kwargs)", `"*" or "*"`, "*args and a*b",
		"src/*/cmd/*/main.go", "**/node_modules/**", "**/*.go and docs/**", "src/**/a/**/b", "*.min.*", ".*foo.*",
		"Vec<String>", "<T> and </T>", "List<std::string>", "<std::string>", "<user@host.test>", "a <!-- b --> c",
		"handlers[name](event)", "m[i][j](x)", "www.example.com", ":smile:", "a=1&copy=2",
		`C:\src\_build\*.o`, `\\server\share`, `^\d+\.\d+$`, `\.git`, `\(x\)`, "make \\\nall",
	} {
		for _, format := range []string{"see %s here", "- see %s here", "> **see** %s here", "## see %s here", "a|b\n-|-\nc|see %s here"} {
			if strings.Contains(literal, "\n") && !strings.HasPrefix(format, "see") {
				continue
			}
			source := fmt.Sprintf(format, literal)
			if actual := plainText(r.Render(source, 100)); !strings.Contains(actual, "see "+literal+" here") {
				t.Errorf("%q renders as %q", source, actual)
			}
		}
	}
}

func TestRenderPreservesListMarkers(t *testing.T) {
	r := newTestRenderer(nil)
	for _, source := range []string{"2. a\n5. b\n9. c", "1. a\n1. b\n3. c", "3. a\n2. b\n0. c", "1) a\n4) b", "007. a", "+ added", "1. a\n   1. b\n   7. c"} {
		if actual := plainText(r.Render(source, 40)); actual != source {
			t.Errorf("%q renders as %q", source, actual)
		}
	}
}

func TestRenderAppliesInlineStyles(t *testing.T) {
	r := newTestRenderer(nil)
	for source, expected := range map[string]themes.Attrs{
		"**x**": themes.Bold, "(**x**)": themes.Bold, "**x**s": themes.Bold, "**a**/**x**": themes.Bold, "**/x**": themes.Bold, "**.x**": themes.Bold,
		"**x/**": themes.Bold, "**x:** a": themes.Bold, "__x y__": themes.Bold, "これは**x**です": themes.Bold,
		"*x*.": themes.Italic, "_x_, a": themes.Italic, "***x***": themes.Bold | themes.Italic, "a ~~x~~": themes.Strike,
	} {
		if actual := findSpan(t, r.Render(source, 40), "x").Style.Attrs; actual != expected {
			t.Errorf("%q has attributes %b, expected %b", source, actual, expected)
		}
	}
}

func TestRenderUsesThemeStyles(t *testing.T) {
	for _, name := range []string{themes.Light, themes.Terminal, themes.Mono} {
		theme := themes.LoadBuiltin(name)
		lines := NewRenderer(theme, nil, highlight.New()).Render("# title\n```go\n/* a\nelse */\nreturn\n```\n`span` https://a.test\n\n---\n- b\n\n> c", 30)
		for text, expected := range map[string]themes.Style{
			"title": theme.Heading, "else": theme.Comment, "return": theme.Keyword, "span": theme.Code,
			"a.test": theme.Link, "─": theme.Border, "•": theme.Muted, "▎": theme.Border,
		} {
			if actual := findSpan(t, lines, text).Style; actual != expected {
				t.Errorf("theme %s: %q has style %+v, expected %+v", name, text, actual, expected)
			}
		}
	}
}

func TestRenderLinksOnlyWebURLs(t *testing.T) {
	lines := newTestRenderer(nil).Render("[web](https://a.test/?b=1&c=2;✓) [script](javascript:x) www.d.test\n\ne|f\n-|-\n[cell](https://g.test)|h", 100)
	for text, expected := range map[string]string{"web": "https://a.test/?b=1&c=2;✓", "script": "", "www.d": "http://www.d.test", "cell": "https://g.test"} {
		if actual := findSpan(t, lines, text).Link; actual != expected {
			t.Errorf("%q links to %q, expected %q", text, actual, expected)
		}
	}
}

func TestRenderTablePreservesTextAtEveryWidth(t *testing.T) {
	const source = "| Expression | Explanation |\n|---|---|\n| `a|b` | `c\\|d` &amp; `\\\\` |\n| one | two three four | excess |"
	r := newTestRenderer(nil)
	for width := 14; width < 60; width++ {
		lines := r.Render(source, width)
		for _, expected := range []string{"Expression", "Explanation", "a|b", "c|d", "&", `\\`, "three", "excess"} {
			if !strings.Contains(plainText(lines), expected) || maxLineWidth(lines) > width {
				t.Fatalf("width %d is exceeded, or %q is missing from\n%s", width, expected, plainText(lines))
			}
		}
	}
}

func TestRenderDisplaysTooComplexBlockAsSource(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("> ", maxTreeDepth) + "a",
		strings.Repeat("a|", 80) + "\n" + strings.Repeat("-|", 80) + strings.Repeat("\nb", 80),
	} {
		if actual := plainText(newTestRenderer(nil).Render(source, 200)); actual != source {
			t.Errorf("%.20q renders as %.200q", source, actual)
		}
	}
}

func TestRenderPreservesWordOrderInNestedBlocks(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	prefixes := rapid.SliceOfN(rapid.SampledFrom([]string{"- ", "+ ", "3. ", "1) ", "> ", "  ", "    ", "# ", "- [x] ", "\n", "```\n", "---\n", "<div>"}), 0, 3)
	formats := rapid.SampledFrom([]string{"%s", "**%s**", "~~%s~~", "`%s`", "[%s](https://a.test)", "| %s |\n|-|"})
	r := newTestRenderer(nil)
	rapid.Check(t, func(t *rapid.T) {
		var source string
		var words []string
		for i := range rapid.IntRange(1, 10).Draw(t, "lineCount") {
			words = append(words, fmt.Sprint("word", i))
			source += strings.Join(prefixes.Draw(t, "prefixes"), "") + fmt.Sprintf(formats.Draw(t, "format"), words[i]) + "\n"
		}
		actual := plainText(r.Render(source, 200))
		if !slices.Equal(regexp.MustCompile(`word\d`).FindAllString(actual, -1), words) || strings.ContainsFunc(actual, isSentinel) {
			t.Fatalf("%q renders as\n%s", source, actual)
		}
	})
}

func TestWrappedItemIsOneLogicalLine(t *testing.T) {
	const text = "a long item, with a-hyphen and a/path/that/is/longer/than/one/row.go"
	logicalLines := slices.Collect(styled.LogicalLines(newTestRenderer(nil).Render("> 1. "+text, 24)))
	if len(logicalLines) != 1 || logicalLines[0].Text != text {
		t.Errorf("logical lines = %+v", logicalLines)
	}
}

func loadStyleFromJSON(t *testing.T, content string) (*Style, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "style.json"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadStyle("style.json", func(path string) string { return filepath.Join(dir, path) })
}

func TestStyleFileOverridesTheme(t *testing.T) {
	style, err := loadStyleFromJSON(t, `{"h2": {"prefix": "\u001b[2J>>> "}, "item": {"block_prefix": "-> "}, "strong": {"color": "9", "faint": true},
		"table": {"center_separator": null}, "code_block": {"margin": 4, "chroma": {"keyword": {"color": "#010203"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	r := newTestRenderer(style)
	lines := r.Render("## title\n- **strong** words that wrap\n```go\nreturn\n```", 20)
	if actual := plainText(lines); actual != ">>> title\n\n-> strong words that\n   wrap\n\n    return" {
		t.Errorf("rendered\n%s", actual)
	}
	strong, _ := themes.ParseStyle("bold faint 9")
	keyword, _ := themes.ParseStyle("#010203")
	for text, expected := range map[string]themes.Style{"title": r.theme.Heading, "strong": strong, "return": keyword} {
		if actual := findSpan(t, lines, text).Style; actual != expected {
			t.Errorf("%q has style %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestBuiltinStylesRenderEveryElement(t *testing.T) {
	for name := range styles.DefaultStyles {
		style, err := LoadStyle(name, nil)
		if err != nil {
			t.Fatalf("LoadStyle(%q): %v", name, err)
		}
		lines := newTestRenderer(style).Render(styleSample, 40)
		if reflect.DeepEqual(lines, newTestRenderer(nil).Render(styleSample, 40)) || maxLineWidth(lines) > 40 {
			t.Errorf("style %s has no effect, or exceeds the width:\n%s", name, plainText(lines))
		}
		if strings.Count(plainText(lines), "▎") > 1 {
			t.Errorf("style %s repeats the quote bar:\n%s", name, plainText(lines))
		}
		for letter := 'a'; letter <= 's'; letter++ {
			findSpan(t, lines, string(letter))
		}
	}
}

func TestLoadStyleReportsInvalidFile(t *testing.T) {
	for content, expected := range map[string]string{
		"{\n\"h1\": }":                    "style.json: invalid JSON on line 2",
		`[]`:                              "the style cannot be a JSON array",
		`{"h1": {"bold": "yes"}}`:         "bold cannot be a JSON string",
		`{"h1": {"color": "mauve"}}`:      `h1.color is "mauve"`,
		`{"document": {"margin": 90000}}`: "document.margin is 90000; the maximum is 16",
		`{"hr": {"format": "{{"}}`:        "error parsing template",
		`null`:                            "must be a JSON object",
	} {
		if _, err := loadStyleFromJSON(t, content); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q returns %v, expected %q", content, err, expected)
		}
	}
	_, err := LoadStyle("drakula", func(path string) string { return filepath.Join(t.TempDir(), path) })
	if err == nil || !strings.Contains(err.Error(), "dracula") {
		t.Errorf("an unknown name returns %v, expected the built-in names", err)
	}
}

func TestSplitIsIndependentOfDeltaBoundaries(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	lines := []string{"text\n", "\n", "# h\n", "- item\n", "  more\n", "10. n\n", "```go\n", "```\n", "> q\n", "a|b\n", "-|-\n", "===\n", "    code\n"}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 1, 20).Draw(t, "lines"), "")
		var splitter Splitter
		for length := 0; length < len(source); length += rapid.IntRange(1, 9).Draw(t, "step") {
			splitter.Split([]byte(source[:length]), true)
		}
		if actual, expected := splitter.Split([]byte(source), false), SplitBlocks(source); !slices.Equal(actual, expected) {
			t.Fatalf("%q streams as\n%+v\nexpected\n%+v", source, actual, expected)
		}
	})
}

func TestSplitHidesIncompleteTableRowWhileStreaming(t *testing.T) {
	const header, source = "| a |\n|---|\n", "| a |\n|---|\n| b"
	var splitter Splitter
	for isStreaming, expected := range map[bool]string{true: header, false: source} {
		if actual := splitter.Split([]byte(source), isStreaming)[0].Source; actual != expected {
			t.Errorf("isStreaming=%v: source = %q, expected %q", isStreaming, actual, expected)
		}
	}
}

func TestSplitChunksOversizedLineWithoutLoss(t *testing.T) {
	for _, line := range []string{strings.Repeat("word ", 20_000) + "end", strings.Repeat("日本語", 10_000)} {
		for _, fence := range []string{"", "```json\n"} {
			joined := ""
			for i, b := range new(Splitter).Split([]byte(fence+line), true) {
				if len(b.Source) > maxBlockBytes || !utf8.ValidString(b.Source) || b.Source != "" && b.ContinuesLine != (i > 0) {
					t.Errorf("block %d of %.20q has %d bytes and ContinuesLine=%v", i, fence+line, len(b.Source), b.ContinuesLine)
				}
				joined += b.Source
			}
			if joined != line {
				t.Errorf("the blocks of %.20q do not add up to the line", fence+line)
			}
		}
	}
}

func TestHighlightingOverFrameBudgetIsDeferred(t *testing.T) {
	source := "```go\n" + strings.Repeat("return f(\"text\", 1)\n", 500) + "```"
	expected := newTestRenderer(nil).Render(source, 80)

	r := newTestRenderer(nil)
	r.highlighter.BeginFrame()
	if first := r.Render(source, 80); len(first) != len(expected) || reflect.DeepEqual(first, expected) {
		t.Fatalf("the first frame has %d lines instead of %d, or is fully highlighted", len(first), len(expected))
	}
	job := r.highlighter.TakeJob()
	job.Run()
	r.highlighter.FinishJob(job)
	r.highlighter.BeginFrame()
	if actual := r.Render(source, 80); !reflect.DeepEqual(actual, expected) || r.highlighter.TakeJob() != nil {
		t.Error("the second frame is not fully highlighted, or defers another job")
	}
}

func FuzzRenderEmitsNoControlCharacters(f *testing.F) {
	f.Add("# a\n- [b](https://c.test/\x1b) `d`\n\n|e|f|\n|-|-|\n|&#x1b;|*g*|\n```go\nh\n", uint8(20))
	f.Add("\x1b[31ma\x1b]8;;https://b.test\a &#x1b;]52;c;x&#7; &#xFDD7; \uFDD5 \u009b2J <i \x1b[2J>", uint8(20))
	f.Add(strings.Repeat("> - ", 2000), uint8(40))
	r := newTestRenderer(nil)
	f.Fuzz(func(t *testing.T, source string, width uint8) {
		for _, span := range slices.Concat(r.Render(source, int(width)+4)...) {
			if strings.ContainsFunc(span.Text+span.Link, unicode.IsControl) {
				t.Fatalf("control character in %+v", span)
			}
		}
		if _, err := r.renderProse(source, int(width)+4); err != nil && !errors.Is(err, errTooComplex) {
			t.Fatal(err)
		}
	})
}

func BenchmarkRender(b *testing.B) {
	const sentence = "Some **bold** text with `code` and enough words to wrap. "
	for name, source := range map[string]string{
		"paragraph": strings.Repeat(sentence, 6),
		"item":      "- " + strings.Repeat(sentence, 6),
		"table":     "a|b|c\n-|-|-\n" + strings.Repeat("one|`two`|"+sentence+"\n", 30),
		"wideTable": "a|b|c\n-|-|-\n" + strings.Repeat("one|`two`|"+sentence+sentence+"\n", 30),
	} {
		b.Run(name, func(b *testing.B) {
			r := newTestRenderer(nil)
			for b.Loop() {
				r.Render(source, 80)
			}
		})
	}
}

func BenchmarkFirstCodeBlock(b *testing.B) {
	for _, language := range []string{"go", "python", "ts", "rust", "unknown"} {
		b.Run(language, func(b *testing.B) {
			for b.Loop() {
				newTestRenderer(nil).Render("```"+language+"\nf(x, 1)\n```", 80)
			}
		})
	}
}
