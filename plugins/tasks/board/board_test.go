package board

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

type boardFixture struct {
	*sdktest.LoadedPlugin
	t testing.TB
}

func newFixture(t testing.TB) boardFixture { return boardFixture{sdktest.Load(t, New()), t} }

// writeTodos calls TodoWrite with tasks of the form "pending: milk".
func (fixture boardFixture) writeTodos(tasks ...string) sdk.ToolResult {
	list := []task{}
	for _, line := range tasks {
		column, content, _ := strings.Cut(line, ": ")
		list = append(list, task{content, cardStatus(column)})
	}
	todos, _ := json.Marshal(list)
	return fixture.Call("TodoWrite", fmt.Sprintf(`{"todos": %s}`, todos))
}

func (fixture boardFixture) runCommand(line string) sdk.CommandOutcome {
	fixture.t.Helper()
	outcome, err := fixture.Run(line, sdk.Capabilities{})
	if err != nil {
		fixture.t.Fatal(err)
	}
	return outcome
}

func (fixture boardFixture) openScreen() *sdktest.Screen {
	return fixture.Open(sdk.ScreenRef{ID: "weft.board"})
}

func (fixture boardFixture) formatCards() string {
	_, cards, _ := strings.Cut(fixture.runCommand("/board").View.PlainText(), "\n")
	return strings.ReplaceAll(cards, "\n", ", ")
}

func (fixture boardFixture) assertCards(expected string) {
	fixture.t.Helper()
	if actual := fixture.formatCards(); actual != expected {
		fixture.t.Fatalf("the board is %q, expected %q", actual, expected)
	}
}

func (fixture boardFixture) listPanels() []sdk.KeyedView {
	state, _ := fixture.Session.State()
	return state.Panels
}

func TestTodoWriteRetainsUserCards(t *testing.T) {
	fixture := newFixture(t)
	fixture.runCommand("/board add  buy\nmilk ")
	fixture.Contribute("news")
	result := fixture.writeTodos("completed: plan", "in_progress: build")
	fixture.assertCards("✓ plan, ▸ build, ○ buy milk")
	if !strings.Contains(result.Text, "buy milk") || result.Display.PlainText() != "✓ plan\n▸ build" {
		t.Errorf("the result is %+v", result)
	}
	if summary := fixture.listPanels()[0].View.Panel.Summary; summary != "▸ build" {
		t.Errorf("collapsed panel summary = %q", summary)
	}
	fixture.writeTodos("completed: Buy Milk")
	fixture.writeTodos()
	fixture.assertCards("✓ buy milk")
}

func TestUserChangesOverrideConcurrentTodoWrite(t *testing.T) {
	fixture := newFixture(t)
	tasks := []string{"pending: one", "pending: two", "pending: three"}
	fixture.writeTodos(tasks...)
	s := fixture.openScreen()
	s.Press("d", "e")
	s.Submit("two, but better")
	s.Press("j", "L", "L")
	fixture.writeTodos(tasks...)
	fixture.assertCards("✓ three, ○ two, but better")

	update := fixture.Contribute("news")
	for _, expected := range []string{
		`deleted "one"`, `reworded "two"`, `moved "three" to completed`, "- [pending] two, but better",
	} {
		if !strings.Contains(update, expected) {
			t.Errorf("the context update lacks %q:\n%s", expected, update)
		}
	}
	fixture.writeTodos("in_progress: three", "pending: one")
	fixture.assertCards("▸ three, ○ one, ○ two, but better")
	if fixture.Contribute("news") != update {
		t.Error("a change by the model caused a context update")
	}
}

func TestScreenEditsCardsAndFollowsModel(t *testing.T) {
	fixture := newFixture(t)
	s := fixture.openScreen()
	for _, text := range []string{"one", "two", " ", "three"} {
		s.Press("a")
		s.Submit(text)
	}
	s.Press("K", "K", "K", "down", "d")
	fixture.assertCards("○ three, ○ two")
	s.Press("u")
	fixture.assertCards("○ three, ○ one, ○ two")

	fixture.Contribute("news")
	fixture.writeTodos("in_progress: one")
	s.Send(sdk.ScreenEvent{Frames: fixture.Session.Frames()})
	if text := s.Scene.View.PlainText(); !strings.Contains(text, "Doing 1\n▸ one") {
		t.Errorf("the screen did not follow the model:\n%s", text)
	}
	s.Press("w")
	if outcome := fixture.runCommand(s.Scene.Effects[1].Run.String()); !s.Scene.Effects[0].Close ||
		!strings.HasSuffix(outcome.Prompt, "\n\none") {
		t.Errorf("working on a card gives %+v", outcome)
	}

	s.Press("d", "h", "d", "d")
	if len(fixture.listPanels()) > 0 {
		t.Error("an empty board has a panel")
	}
}

func TestEditSurvivesSelectionChange(t *testing.T) {
	fixture := newFixture(t)
	fixture.writeTodos("pending: the model's")
	fixture.runCommand("/board add mine")
	s := fixture.openScreen()
	s.Press("e", "down")
	fixture.writeTodos()
	s.Send(sdk.ScreenEvent{Frames: fixture.Session.Frames()})
	s.Submit("reworded")
	fixture.assertCards("○ mine, ○ reworded")
}

func TestLargeBoardChangeStoresDelta(t *testing.T) {
	fixture := newFixture(t)
	fixture.writeTodos(generateTasks(1000)...)
	s, before := fixture.openScreen(), len(fixture.Session.Frames())
	s.Press(slices.Repeat([]string{"J", "j", "j"}, 40)...)
	if stored, _ := json.Marshal(fixture.Session.Frames()[before:]); len(stored) > 40*12_000 {
		t.Errorf("40 changes stored %d bytes", len(stored))
	}
	if cards := strings.Split(fixture.formatCards(), ", "); len(cards) != 1000 ||
		!strings.HasSuffix(cards[117], " 118") || !strings.HasSuffix(cards[120], " 120") {
		t.Errorf("%d cards, among them %q", len(cards), cards[114:122])
	}
}

func generateTasks(n int) (tasks []string) {
	for i := range n {
		tasks = append(tasks, fmt.Sprint("pending: a task of an ordinary length with the number ", i))
	}
	return tasks
}

func TestInvalidInputLeavesBoardUnchanged(t *testing.T) {
	fixture := newFixture(t)
	fixture.writeTodos("pending: stays")
	long := strings.Repeat("x", 2001)
	for _, line := range []string{"/board add", "/board work", "/board ad milk", "/board add " + long} {
		if _, err := fixture.Run(line, sdk.Capabilities{}); err == nil {
			t.Errorf("%.20q was accepted", line)
		}
	}
	if !fixture.writeTodos("pending: new", "pending:  ").IsError {
		t.Error("a blank card was accepted")
	}
	s := fixture.openScreen()
	s.Press("a")
	s.Submit(long)
	if s.Scene.View.Find(func(v view.View) bool { return v.Input != nil }).IsZero() {
		t.Error("the input closed, and its text is lost")
	}
	fixture.assertCards("○ stays")
}

func TestUserCardIsNeverDropped(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	tasks := rapid.SliceOf(
		rapid.SampledFrom([]string{"pending: a", "completed: a", "in_progress: mine", "completed: MINE", "pending: b"}),
	)
	rapid.Check(t, func(r *rapid.T) {
		fixture, added := newFixture(t), 0
		for range 12 {
			switch rapid.IntRange(0, 2).Draw(r, "step") {
			case 0:
				fixture.runCommand("/board add mine")
				added++
			case 1:
				fixture.Contribute("news")
			default:
				fixture.writeTodos(tasks.Draw(r, "tasks")...)
			}
			if strings.Count(fixture.formatCards(), "mine") < added {
				r.Fatalf("%d were added, and the board is %q", added, fixture.formatCards())
			}
		}
	})
}

func BenchmarkScreen(b *testing.B) {
	for _, n := range []int{10, 1000, 5000} {
		for name, keys := range map[string][]string{"select": {"j", "k"}, "reorder": {"J", "K"}} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				fixture := newFixture(b)
				fixture.writeTodos(generateTasks(n)...)
				s := fixture.openScreen()
				for i := 0; b.Loop(); i++ {
					s.Press(keys[i%2])
				}
			})
		}
	}
}
