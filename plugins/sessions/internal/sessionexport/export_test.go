package sessionexport

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func renderFrames(t *testing.T, format Format, frames ...sdk.Frame) string {
	t.Helper()
	for i := range frames {
		frames[i].Seq = int64(i + 1)
	}
	content, err := format.Render(sdk.Header{ID: "a", Root: "/project"}, frames)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func newPromptFrame(text string) sdk.Frame {
	return sdk.Frame{Prompt: &sdk.Prompt{Text: text}}
}

func newReplyFrame(text string, extraBlocks ...sdk.ContentBlock) sdk.Frame {
	return sdk.Frame{
		Reply: &sdk.Reply{
			Model:  "acme/large",
			Blocks: append([]sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}, extraBlocks...),
		},
	}
}

var readCallBlock = sdk.ContentBlock{Kind: sdk.BlockCall, CallID: "c", Tool: "Read", Input: json.RawMessage(`{"path":"a.md"}`)}

func TestMarkdownEscapesTextAndClosesFences(t *testing.T) {
	actual := renderFrames(t, Markdown,
		sdk.Frame{Title: &sdk.Title{Text: "Fix *all*"}}, newPromptFrame("one\ntwo"), newReplyFrame("Reading.", readCallBlock),
		sdk.Frame{
			CallEnd: &sdk.CallEnd{
				CallID: "c", Title: "a.md", Text: "```\n\x1b[31mred\n", Summary: "2 lines",
			},
		},
		newReplyFrame("~~~go\ncut off"), newPromptFrame("taken back"), sdk.Frame{Rewind: &sdk.Rewind{To: 5}},
		sdk.Frame{TurnEnd: &sdk.TurnEnd{Outcome: sdk.TurnInterrupted}})
	expected := "# Fix \\*all\\*\n\nSession a · /project\n\n## You\n\n> one\n> two\n\n## acme/large\n\nReading.\n\n**Read a.md · 2 lines**\n\n" +
		"```json\n{\n  \"path\": \"a.md\"\n}\n```\n\n````\n```\nred\n````\n\n~~~go\ncut off\n~~~\n\n*Interrupted.*\n"
	if actual != expected {
		t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestHTMLEscapesMarkupAndLoadsNoResources(t *testing.T) {
	const markup = `<script>alert(1)</script><img src=x onerror=y>`
	diff := view.View{Diff: &view.Diff{Path: "a", Hunks: []view.Hunk{{Lines: []string{"+" + markup}}}}}
	page := renderFrames(t, HTML,
		sdk.Frame{Title: &sdk.Title{Text: markup}}, newPromptFrame(markup),
		newReplyFrame(
			markup+"\n\n**bold** Vec<String> ![plot](https://example.com/p.png) [a](javascript:x) [b](&#106;avascript:x) <javascript:x> [c](//example.com)",
			readCallBlock,
		),
		sdk.Frame{CallEnd: &sdk.CallEnd{CallID: "c", Title: markup, Display: diff}})
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	var targets []string
	for node := range root.Descendants() {
		switch {
		case node.Type == html.TextNode:
			text.WriteString(node.Data)
		case node.Data == "script" || node.Data == "img":
			t.Errorf("the page has a <%s>", node.Data)
		}
		for _, a := range node.Attr {
			if a.Key == "href" || a.Key == "src" {
				targets = append(targets, a.Val)
			}
		}
	}
	if !slices.Equal(targets, []string{"https://example.com/p.png"}) || strings.Count(text.String(), markup) != 6 ||
		!strings.Contains(text.String(), "Vec<String> Image: plot") || !strings.Contains(page, "<strong>bold</strong>") || !strings.Contains(page, `class="added"`) {
		t.Errorf("the page leads to %q:\n%s", targets, page)
	}
}

func TestSaveUsesMode0600AndNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.md")
	if err := Save(path, []byte("first")); err != nil {
		t.Fatal(err)
	}
	if err := Save(path, []byte("second")); !errors.Is(err, os.ErrExist) {
		t.Errorf("saving again: %v", err)
	}
	content, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || string(content) != "first" {
		t.Errorf("the file is %v with %q: %v", info, content, err)
	}
}

func TestRenderOmitsRewoundFramesInEveryFormat(t *testing.T) {
	for _, format := range []Format{Markdown, HTML, JSONL} {
		actual := renderFrames(t, format,
			sdk.Frame{
				Queue: &sdk.QueueEntry{Input: &sdk.Input{Text: "a secret"}},
			}, newPromptFrame("a secret"), sdk.Frame{Title: &sdk.Title{Text: "a secret"}},
			sdk.Frame{Rewind: &sdk.Rewind{To: 1}}, newPromptFrame("afresh"))
		if strings.Contains(actual, "secret") || strings.Count(actual, "afresh") < 2 {
			t.Errorf("%s:\n%s", format, actual)
		}
	}
}
