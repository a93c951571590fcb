package completion

import (
	"context"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/tui/commands"
	"weft/tui/composer"
	"weft/tui/internal/tuitest"
)

// An echoClient completes any arguments by appending ".go".
type echoClient struct{}

func (echoClient) Complete(_ context.Context, _ string, line sdk.CommandLine) ([]sdk.Completion, error) {
	return []sdk.Completion{{Args: line.Args + ".go"}}, nil
}

func newTestEnv(editor *composer.Editor) Env {
	catalog, _ := commands.NewCatalog(nil)
	catalog.SetMenu(sdk.Menu{
		Commands: []sdk.CommandSpec{{Name: "attach"}},
		Bindings: []sdk.Binding{{Mention: "@", Run: sdk.CommandLine{Name: "attach"}}},
	})
	return Env{Client: echoClient{}, Catalog: catalog, Draft: editor}
}

func TestEnterRunsCommandOnlyForTypedPrefix(t *testing.T) {
	for draft, expected := range map[string]string{"/atta": "attach", "/atch": "", "/attach": "", "/rail": ""} {
		var editor composer.Editor
		var menu CommandMenu
		env := newTestEnv(&editor)
		editor.SetText(draft)
		menu.Sync(t.Context(), env)
		if actual := menu.Update(env.Catalog, tuitest.NewKey("enter")).RunCommand; actual != expected {
			t.Errorf("RunCommand for %q = %q, expected %q", draft, actual, expected)
		}
	}
}

func TestEarlyTabInsertsCompletionOfCurrentWord(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var editor composer.Editor
		var menu MentionMenu
		var results []tea.Msg
		env, word := newTestEnv(&editor), rapid.StringMatching("@[a-z]{0,6}").Draw(t, "word")
		for _, r := range word {
			editor.Insert(string(r))
			results = append(results, menu.Sync(t.Context(), env).Cmd())
		}
		if !menu.Update(tuitest.NewKey("tab")).Handled || !menu.BlocksInput() {
			t.Fatal("Tab does not block input while the completion is pending")
		}
		for _, result := range rapid.Permutation(results).Draw(t, "results") {
			if replacement := menu.Update(result).Replace; replacement != nil {
				editor.ReplaceBefore(replacement.ByteCount, replacement.Text)
			}
		}
		if editor.Text() != word+".go " || menu.BlocksInput() {
			t.Fatalf("draft = %q, BlocksInput() = %v", editor.Text(), menu.BlocksInput())
		}
	})
}
