package search

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/internal/tuitest"
)

func newTestEnv(texts ...string) (env Env) {
	for _, text := range texts {
		env.Items = append(env.Items, sdk.Item{Prompt: &sdk.Prompt{Text: text}})
	}
	return env
}

func TestEnterCyclesThroughMatchesNewestFirst(t *testing.T) {
	var m Model
	env := newTestEnv("needle", "other", "Needle")
	msg := m.Open(t.Context(), env, "needle").Cmd()
	for _, expectedItem := range []int{2, 0, 2} {
		if match := m.Update(t.Context(), env, msg).Match; match == nil || match.Item != expectedItem {
			t.Fatalf("Match = %+v, expected item %d", match, expectedItem)
		}
		msg = tuitest.NewKey("enter")
	}
	if !m.Update(t.Context(), env, tuitest.NewKey("esc")).Closed || m.IsOpen() {
		t.Error("Esc did not close the search bar")
	}
}

func TestObsoleteResultsAreIgnored(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		text, query := rapid.StringMatching("[ab]{0,30}").Draw(t, "text"), rapid.StringMatching("[ab]{1,4}").Draw(t, "query")
		env := newTestEnv(text)
		results := []tea.Msg{m.Open(t.Context(), env, "").Cmd()}
		for _, r := range query {
			results = append(results, m.Update(t.Context(), env, tuitest.NewKey(string(r))).Cmd())
		}
		for _, result := range rapid.Permutation(results).Draw(t, "results") {
			m.Update(t.Context(), env, result)
		}
		expected := "no match"
		if count := strings.Count(text, query); count > 0 {
			expected = fmt.Sprintf("1 of %d ", count)
		}
		if line, _ := m.Draw(themes.LoadBuiltin(themes.Dark), 60); !strings.Contains(line.String(), expected) {
			t.Fatalf("Draw() = %q, expected %q in it", line.String(), expected)
		}
	})
}
