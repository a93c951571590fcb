package adapters

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

var update = flag.Bool("update", false, "rewrite the golden files; view them with cat")

// sampleViews returns one view of each kind, in the field order of [view.View].
func sampleViews() []view.View {
	tasks := &view.List{Items: []view.Item{
		{Mark: "✓", Text: "Reproduce the bug", Role: view.RoleMuted},
		{Mark: "▸", Text: "Fix the flush at the end of input", Detail: "parser", Selected: true},
		{Mark: "○", Text: "テストを追加する"},
	}}
	diff := &view.Diff{Path: "read.go", Hunks: []view.Hunk{
		{OldStart: 9, NewStart: 9, Lines: []string{" if err == io.EOF {", "-\treturn out, nil", "+\treturn append(out, last), nil", "+\t// flushed", " }"}},
		{OldStart: 40, NewStart: 41, Lines: []string{"-var unused = 1"}},
	}}
	return []view.View{
		view.NewText(view.RoleWarning, "Plain text wraps between words, and keeps its role."),
		markdownView("## Title\n\nSome **bold**, `code` and a [link](https://example.com).\n\n1. one\n   - two\n\n> quoted"),
		{Code: &view.Code{Source: "def total(rows):\n\treturn sum(r.size for r in rows)  # bytes\n", Language: "sum.py", FirstLine: 9}},
		{Diff: diff},
		{List: tasks},
		{Table: &view.Table{Header: []string{"Package", "Result", "Time"}, Right: []bool{false, false, true}, Rows: [][]string{
			{"demo/lexer", "ok", "0.21s"}, {"demo/parser", "failed in TestLastRecord", "12.50s"},
		}}},
		{KeyValue: &view.KeyValue{Pairs: []view.Pair{{Key: "Branch", Value: "main"}, {Key: "Last commit", Value: "Flush the last record"}}}},
		{Tree: &view.Tree{Nodes: []view.Node{{Text: "parser", Children: []view.Node{
			{Text: "testdata", Children: []view.Node{{Text: "empty.csv"}}},
			{Text: "read.go", Detail: "+2 −1"},
		}}}}},
		{Progress: &view.Progress{Label: "Indexing files", Done: 6, Total: 15}},
		{Badge: &view.Badge{Text: "passed", Role: view.RoleSuccess}},
		{Stack: &view.Stack{Gap: true, Children: []view.View{view.NewText("", "Above"), {}, view.NewText(view.RoleMuted, "Below")}}},
		{Columns: &view.Columns{Children: []view.View{view.NewText("", "The left column"), {List: tasks}}}},
		{Panel: &view.Panel{Title: "Board", Note: "1/3", Body: view.View{List: tasks}}},
		{Actions: &view.Actions{Items: []view.Action{{Key: "r", Label: "run again", Command: "/test"}, {Label: "Open the log", Command: "/log"}}}},
		{Input: &view.Input{Label: "Name", Placeholder: "A few words"}},
		{Picker: &view.Picker{Selected: "b", Options: []view.Option{
			{ID: "a", Text: "First", Detail: "yesterday"}, {ID: "b", Text: "Second", Note: "new", Preview: view.NewText("", "What the second holds.")},
		}}},
		{Terminal: &view.Terminal{Reflow: true, Rows: []view.Row{
			{{Text: "ok", Fg: "2", Bold: true}, {Text: "    demo/lexer    0.21s (cached)"}},
			{{Text: "FAIL", Fg: "#ffffff", Bg: "#aa0000"}, {Text: " line 7", Underline: true}},
		}}},
		{Custom: &view.Custom{Schema: "acme.chart", Fallback: view.NewText(view.RoleInfo, "The fallback of a chart")}},
	}
}

func markdownView(source string) view.View {
	return view.View{Markdown: &view.Markdown{Source: source}}
}

func plainText(lines []styled.Line) string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(rows, "\n")
}

func viewKindName(i int) string { return reflect.TypeFor[view.View]().Field(i).Name }

func TestSampleViewsCoverEveryKind(t *testing.T) {
	views := sampleViews()
	for i := range reflect.TypeFor[view.View]().NumField() {
		if i >= len(views) || reflect.ValueOf(views[i]).Field(i).IsNil() || views[i].Validate() != nil {
			t.Errorf("sampleViews has no valid %s", viewKindName(i))
		}
	}
}

func compareGolden(t *testing.T, name string, render func(view.View) string) {
	t.Helper()
	var actual strings.Builder
	for i, v := range sampleViews() {
		fmt.Fprintf(&actual, "== %s\n%s\n", viewKindName(i), render(v))
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(actual.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if expected, err := os.ReadFile(path); err != nil || actual.String() != string(expected) {
		t.Errorf("%s differs (%v); if the change is intended, run go test -update:\n%s", path, err, actual.String())
	}
}

func TestRenderMatchesGoldenFiles(t *testing.T) {
	compareGolden(t, "plain", view.View.PlainText)
	for _, theme := range []string{themes.Dark, themes.Light} {
		for _, width := range []int{20, 160} {
			r := NewRenderer(themes.LoadBuiltin(theme), nil)
			compareGolden(t, fmt.Sprint(theme, "-", width), func(v view.View) string {
				var rows []string
				for _, line := range r.Render(v, Options{Width: width}) {
					rows = append(rows, line.ANSI())
				}
				return strings.Join(rows, "\n")
			})
		}
	}
}

func TestRenderedLinesFitWidth(t *testing.T) {
	r := NewRenderer(themes.LoadBuiltin(themes.Dark), nil)
	for i, v := range sampleViews() {
		for width := 1; width <= 300; width += 1 + width/30 {
			for _, opts := range []Options{{Width: width}, {Width: width, FoldLimit: 1}, {Width: width, Height: 1}, {Width: width, Height: 4}} {
				for _, line := range r.Render(v, opts) {
					if width >= 20 && line.Width() > width {
						t.Fatalf("%s with %+v has the line %q", viewKindName(i), opts, line)
					}
				}
			}
		}
	}
}

func TestListScrollsToSelectedItem(t *testing.T) {
	r := NewRenderer(themes.LoadBuiltin(themes.Dark), nil)
	for _, selected := range []int{0, 500, 999} {
		list := &view.List{Items: make([]view.Item, 1000)}
		for i := range list.Items {
			list.Items[i] = view.Item{Text: fmt.Sprintf("<%d>", i), Selected: i == selected}
		}
		// The width is too small for columns, so they are stacked and share the height.
		v := view.NewStack(view.NewText("", "title"), view.View{Columns: &view.Columns{Children: []view.View{sampleViews()[4], {List: list}}}})
		lines := r.Render(v, Options{Width: 24, Height: 12})
		if len(lines) > 12 || !strings.Contains(plainText(lines), fmt.Sprintf("<%d>", selected)) {
			t.Errorf("with %d selected:\n%s", selected, plainText(lines))
		}
	}
}
