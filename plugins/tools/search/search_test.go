package search

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func newProject(t *testing.T) *sdktest.LoadedPlugin {
	t.Helper()
	p := sdktest.Load(t, New())
	for path, content := range map[string]string{
		".gitignore":        "build/\n",
		".git/config":       "needle\n",
		".github/ci.yml":    "run: needle\n",
		"build/out.go":      "needle\n",
		"main.go":           "one\nneedle a\nneedle b\nfour\nfive\nsix\nseven\nNeedle c",
		"src/my dir/ünï.go": "a needle\n",
		"src/a_test.go":     "needle\n",
		"binary":            "needle\x00",
		"dos.txt":           "\xef\xbb\xbfpin\r\ncushion\r\n",
		"wide.txt":          "\xff\xfep\x00i\x00n\x00",
	} {
		p.WriteFile(path, content)
	}
	requireNoError(t, syscall.Mkfifo(p.Workspace.Abs("pipe"), 0o600))
	return p
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type searchCase struct{ input, text, summary string }

func assertResults(t *testing.T, p *sdktest.LoadedPlugin, tool string, examples ...searchCase) {
	t.Helper()
	for _, e := range examples {
		actual, expected := p.Call(tool, e.input), (sdk.ToolResult{Text: e.text, Summary: e.summary})
		if !reflect.DeepEqual(
			actual,
			expected,
		) {
			t.Errorf(
				"%s %s:\n actual %.500q (%s)\nexpected %q (%s)",
				tool,
				e.input,
				actual.Text,
				actual.Summary,
				e.text,
				e.summary,
			)
		}
	}
}

func TestGlobListsMatchingFiles(t *testing.T) {
	p := newProject(t)
	assertResults(t, p, "Glob",
		searchCase{`{"pattern": "**/*.go", "unknown": 1}`, "main.go\nsrc/a_test.go\nsrc/my dir/ünï.go", "3 files"},
		searchCase{`{"pattern": "*.go"}`, "main.go", "1 file"},
		searchCase{`{"pattern": "*.yml"}`, ".github/ci.yml", "1 file"},
		searchCase{`{"pattern": "**/config"}`, "No files match.", "no files"},
		searchCase{`{"pattern": "{src/*,*}.go"}`, "main.go\nsrc/a_test.go", "2 files"},
		searchCase{`{"pattern": "*", "path": "build"}`, "build/out.go", "1 file"},
		searchCase{`{"pattern": "../*.go", "path": "src"}`, "main.go", "1 file"},
		searchCase{`{"pattern": "~/project/src/*.go"}`, "src/a_test.go", "1 file"},
		searchCase{`{"pattern": "gone/**"}`, "No files match.", "no files"},
		searchCase{`{"pattern": "**/*.go", "offset": 1, "head_limit": 1}`,
			"src/a_test.go\n\n[There are more. Narrow the search, or continue with offset=2.]", "1+ files"},
	)
}

func TestGrepAppliesOptions(t *testing.T) {
	assertResults(
		t,
		newProject(t),
		"Grep",
		searchCase{`{"pattern": "need+le"}`, ".github/ci.yml\nmain.go\nsrc/a_test.go\nsrc/my dir/ünï.go", "4 files"},
		searchCase{`{"pattern": "needle", "glob": "*.go,!*_test.go"}`, "main.go\nsrc/my dir/ünï.go", "2 files"},
		searchCase{`{"pattern": "needle", "glob": "*.{go,yml} !src"}`, ".github/ci.yml\nmain.go", "2 files"},
		searchCase{`{"pattern": "needle", "glob": "src/*.go", "path": "src"}`, "src/a_test.go", "1 file"},
		searchCase{`{"pattern": "needle", "type": "yaml"}`, ".github/ci.yml", "1 file"},
		searchCase{`{"pattern": "needle", "path": "build"}`, "build/out.go", "1 file"},
		searchCase{
			`{"pattern": "needle", "path": "binary"}`,
			"No matches.\n[Not searched: binary: file is binary.]",
			"no files",
		},
		searchCase{`{"pattern": "NEEDLE", "-i": true, "path": "main.go", "output_mode": "count"}`, "main.go:3", "3 matches"},
		searchCase{`{"pattern": "^pin$", "output_mode": "content"}`, "dos.txt:1:pin\nwide.txt:1:pin", "2 matches"},
		searchCase{`{"pattern": "\\r$"}`, "dos.txt", "1 file"},
		searchCase{`{"pattern": "four", "output_mode": "content", "-n": false}`, "main.go:four", "1 match"},
		searchCase{`{"pattern": "f\\w+|six", "-o": true}`, "main.go:4:four\nmain.go:5:five\nmain.go:6:six", "3 matches"},
		searchCase{
			`{"pattern": "(?i)needle", "path": "main.go", "-C": 1}`,
			"main.go-1-one\nmain.go:2:needle a\nmain.go:3:needle b\nmain.go-4-four\n--\nmain.go-7-seven\nmain.go:8:Needle c",
			"3 matches",
		},
		searchCase{
			`{"pattern": "four|six", "-A": 2}`,
			"main.go:4:four\nmain.go-5-five\nmain.go:6:six\nmain.go-7-seven\nmain.go-8-Needle c",
			"2 matches",
		},
		searchCase{
			`{"pattern": "ur.*si", "multiline": true, "output_mode": "content"}`,
			"main.go:4:four\nmain.go:5:five\nmain.go:6:six",
			"1 match",
		},
		searchCase{`{"pattern": "pin\\ncush", "multiline": true}`, "dos.txt", "1 file"},
		searchCase{`{"pattern": "pin\\ncush"}`, "No matches. To match across lines, set multiline.", "no files"},
		searchCase{`{"pattern": "four", "offset": 9}`, "The results end at offset=1.", "no files"},
	)
}

func TestIgnoreFilesAcceptBOMAndCRLF(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile(".gitignore", "\xef\xbb\xbfa.txt\r\nb.txt\r\nc.txt\r\n")
	p.WriteFile(".ignore", "!c.txt\nd.txt")
	p.WriteFile("sub/.rgignore", "\xff\xfee\x00*\x00")
	for _, name := range []string{"a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "sub/e.txt"} {
		p.WriteFile(name, "")
	}
	assertResults(t, p, "Glob", searchCase{`{"pattern": "**/*.txt"}`, "c.txt\ne.txt", "2 files"})
}

func TestInvalidInputIsExplained(t *testing.T) {
	p := newProject(t)
	for _, c := range []struct{ tool, input, expectedError string }{
		{"Grep", `{"pattern": "(unclosed"}`, "escape"},
		{"Grep", `{"pattern": "a", "glob": "*.{go"}`, "not a valid glob"},
		{"Grep", `{"pattern": "a", "path": "gone"}`, "does not exist"},
		{"Grep", `{"pattern": "a", "path": "pipe"}`, "neither"},
		{"Glob", `{"pattern": "[a"}`, "not a valid glob"},
		{"Glob", `{"pattern": "*", "path": "gone"}`, "does not exist"},
		{"Glob", `{"pattern": "*", "path": "main.go"}`, "not a directory"},
	} {
		if r := p.Call(c.tool, c.input); !r.IsError || !strings.Contains(r.Text, c.expectedError) {
			t.Errorf("%s %s: actual %+v", c.tool, c.input, r)
		}
	}
}

func TestDeniedFilesDoNotAffectResults(t *testing.T) {
	p := sdktest.Load(t, New())
	secret := p.WriteFile("vault/key", "TOKEN=1\n")
	requireNoError(t, os.Symlink("vault", p.Workspace.Abs("dirlink")))
	requireNoError(t, os.Symlink(secret, p.Workspace.Abs("alias")))
	p.MayRead = func(path string) bool { return path != secret }
	for path, linkNote := range map[string]string{".": formatLinkNote("dirlink"), "dirlink": ""} {
		// Matching and non-matching patterns produce the same result.
		for _, fields := range []string{`"TOKEN=1", "output_mode": "content"`, `"TOKEN=1", "output_mode": "count"`, `"TOKEN=2", "output_mode": "count"`} {
			assertResults(
				t,
				p,
				"Grep",
				searchCase{
					`{"pattern": ` + fields + `, "path": "` + path + `"}`,
					"No matches.\n" + deniedFilesNote + linkNote,
					"no matches",
				},
			)
		}
	}
	r := p.Call("Grep", `{"pattern": "TOKEN", "path": "alias"}`)
	if !r.IsError ||
		!strings.Contains(r.Text, "permission rules") {
		t.Errorf("a link to a denied file gives %+v", r)
	}
	for pattern, linkNote := range map[string]string{"**/key": formatLinkNote("dirlink"), "dirlink/*": ""} {
		assertResults(
			t,
			p,
			"Glob",
			searchCase{`{"pattern": "` + pattern + `"}`, "No files match.\n" + deniedFilesNote + linkNote, "no files"},
		)
	}
}

func TestResultDoesNotConfirmGuessedName(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile("a", "x")
	p.WriteFile("z", "x")
	deniedPath := p.WriteFile("merger.pdf", "x")
	p.MayRead = func(path string) bool { return path != deniedPath }
	for _, c := range []struct{ tool, inputFormat string }{
		{"Glob", `{"pattern": "%s"}`},
		{"Glob", `{"pattern": "**/%s"}`},
		{"Glob", `{"pattern": "{a,z,%s}", "head_limit": 1}`},
		{"Grep", `{"pattern": "x", "glob": "%s"}`},
	} {
		matching := p.Call(c.tool, fmt.Sprintf(c.inputFormat, "merger.*")).Text
		other := p.Call(c.tool, fmt.Sprintf(c.inputFormat, "layoff.*")).Text
		if matching != other || !strings.Contains(matching, deniedFilesNote) {
			t.Errorf("%s %s returned %q for a matching name and %q for another", c.tool, c.inputFormat, matching, other)
		}
	}
}

func TestInspectReportsSearchRoot(t *testing.T) {
	p := sdktest.Load(t, New())
	for _, c := range []struct{ tool, input, title, reads string }{
		{"Grep", `{"pattern": "a"}`, "a", "."},
		{"Grep", `{"pattern": "a", "path": "src"}`, "a in src", "src"},
		{"Glob", `{"pattern": "../other/*"}`, "../other/*", "~/other"},
		{"Glob", `{"pattern": "/srv/**/*.go"}`, "/srv/**/*.go", "/srv"},
	} {
		tool, call := p.Prepare(c.tool, c.input)
		actual, err := tool.Inspect(call)
		if err != nil || actual.Title != c.title || !actual.Traits.ReadOnly ||
			!slices.Equal(actual.Subjects.Reads, []string{p.Workspace.Abs(c.reads)}) {
			t.Errorf("%s %s: actual %+v, %v", c.tool, c.input, actual, err)
		}
	}
}

func TestPagesCoverEveryMatchInOrder(t *testing.T) {
	p := sdktest.Load(t, New())
	var actual, expected []string
	for i := range 60 {
		p.WriteFile(fmt.Sprintf("%d/%d", i/10, i%10), strings.Repeat("hit\n", i%4))
		for line := range i % 4 {
			expected = append(expected, fmt.Sprintf("%d/%d:%d:hit", i/10, i%10, line+1))
		}
	}
	for more := true; more; {
		text := p.Call("Grep", fmt.Sprintf(`{"pattern": "hit", "output_mode": "content", "head_limit": 7, "offset": %d}`, len(actual))).Text
		text, _, more = strings.Cut(text, "\n\n")
		actual = append(actual, strings.Split(text, "\n")...)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}

func TestResultsAreBounded(t *testing.T) {
	p := sdktest.Load(t, New())
	padding := strings.Repeat("語", 100_000)
	p.WriteFile("min.js", padding+"needle"+padding)
	p.WriteFile("many", strings.Repeat("some straw\n", 100_000))
	requireNoError(t, os.Truncate(p.WriteFile("log", padding), maxFileBytes+1))
	for input, expectedText := range map[string]string{
		`{"pattern": "needle", "output_mode": "content"}`:                    "語needle語",
		`{"pattern": "straw", "output_mode": "content", "head_limit": 0}`:    "continue with offset=",
		`{"pattern": "some.*", "output_mode": "content", "multiline": true}`: "Read the rest from line",
		`{"pattern": "absent"}`: "log: file exceeds the 64 MiB limit",
	} {
		if text := p.Call("Grep", input).Text; len(text) > maxListingBytes+500 || !strings.Contains(text, expectedText) {
			t.Errorf("%s: actual %d bytes: %.200q", input, len(text), text)
		}
	}
}

func TestSearchStopsOnCancellation(t *testing.T) {
	p := newProject(t)
	for name, input := range map[string]string{"Glob": `{"pattern": "**"}`, "Grep": `{"pattern": "needle"}`} {
		ctx, cancel := context.WithCancel(t.Context())
		tool, call := p.Prepare(name, input)
		call.MayRead = func(string) bool { cancel(); return true }
		if _, err := tool.Call(ctx, call); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: err = %v", name, err)
		}
		cancel()
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	requireNoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSearch runs over Go's own source, with patterns too rare to fill a page early.
func BenchmarkSearch(b *testing.B) {
	for _, c := range []struct{ name, tool, fields string }{
		{"glob", "Glob", `"pattern": "**/*_test.go"`},
		{"literal", "Grep", `"pattern": "ErrShortWrite"`},
		{"ignore case", "Grep", `"pattern": "errshortwrite", "-i": true`},
		{"regexp", "Grep", `"pattern": "func \\(\\w+ \\*?\\w+\\) ServeHTTP\\("`},
		{"alternatives", "Grep", `"pattern": "ErrShortWrite|SIGWINCH|NewTicker"`},
		{"many alternatives", "Grep", `"pattern": "ErrShortWrite|SIGWINCH|NewTicker|errClosed|tlsHandshake|sendfile|readdirent|pollDesc|inotify|zoneinfo"`},
		{"common letters", "Grep", `"pattern": "the rest of the test"`},
		{"weak literal", "Grep", `"pattern": "\\w+e\\s+\\d{12}\\b"`},
		{"no literal", "Grep", `"pattern": "[g-z]{30}"`},
	} {
		b.Run(c.name, func(b *testing.B) {
			input := fmt.Sprintf(`{%s, "path": %q}`, c.fields, filepath.Join(build.Default.GOROOT, "src"))
			tool, call := sdktest.Load(b, New()).Prepare(c.tool, input)
			before := cpuTime(b)
			for b.Loop() {
				_, err := tool.Call(b.Context(), call)
				requireNoError(b, err)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
