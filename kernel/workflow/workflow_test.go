package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func testBlocks() []sdk.WorkflowBlockSpec {
	return []sdk.WorkflowBlockSpec{{
		ID:      "echo",
		Inputs:  []sdk.Port{{Name: "text", Type: sdk.String}, {Name: "code", Type: sdk.String, Optional: true, Code: true}},
		Outputs: []sdk.Port{{Name: "text", Type: sdk.String}, {Name: "ok", Type: sdk.Bool}},
	}}
}

const sampleTemplate = `
result = "${last.text} after ${loop.rounds}, ${loop.met}"
[inputs]
names = { type = "strings", default = ["a", "b"] }
most = { type = "int" }

[[steps]]
id = "loop"
block = "repeat"
with.max = "${inputs.most}"
until = "${try.ok}"
  [[steps.steps]]
  id = "try"
  block = "echo"
  with.text = "try ${loop.round}"
  [[steps.steps]]
  id = "fix"
  block = "echo"
  unless = "${try.ok}"
  with.text = "fix ${try.text}"

[[steps]]
id = "all"
block = "repeat"
parallel = true
with.each = "${inputs.names}"
collect = "${one.text}"
  [[steps.steps]]
  id = "one"
  block = "echo"
  with.text = "<${all.item}> $${HOME} ${HOME}"

[[steps]]
id = "last"
block = "echo"
after = []
with = { text = "joined ${all.results}" }
`

func TestCheckReportsErrorsWithLineNumber(t *testing.T) {
	for _, test := range [][3]string{
		{`type = "int"`, `type = "date"`, ":5: the type of most"},
		{`"${inputs.most}"`, `"${inputs.names}"`, ":10: max must be of type int, not strings"},
		{`with.max = "${inputs.most}"`, ``, ":7: the repeat loop needs a bound"},
		{`until = "${try.ok}"`, `until = "${try.text}"`, ":11: until must be of type bool"},
		{`"try ${loop.round}"`, `"${fix.text}"`, ":12: steps form a dependency cycle: try → fix → try"},
		{`"try ${loop.round}"`, `"${last.text}"`, ":7: steps form a dependency cycle: loop → last → all → loop"},
		{`"fix ${try.text}"`, `"${try.txet}"`, `:20: try has no "txet"`},
		{`with.text = "fix`, `with.code = "rm ${try.text}"` + "\nwith.text = \"", ":20: code is run as code"},
		{`id = "one"`, `id = "last"`, ":29: another step has the id last"},
		{`parallel = true`, `sideways = true`, ":25: a template has no key"},
		{`joined ${all.results}`, `${one.text}`, ":37: ${one.text} references no step in scope"},
		{`after = []`, `after = ["lop"]`, `:36: last comes after "lop"`},
		{`after = []`, `after = [`, ":37: "},
	} {
		_, err := Check(sdk.Template{Source: strings.Replace(sampleTemplate, test[0], test[1], 1), Origin: "f"}, testBlocks())
		if err == nil || !strings.Contains(err.Error(), "f"+test[2]) {
			t.Errorf("with %s: %v, expected %s", test[1], err, test[2])
		}
	}
}

type kernelPlugin struct{}

func (kernelPlugin) Manifest() sdk.Manifest        { return sdk.Manifest{ID: Owner} }
func (kernelPlugin) Register(*sdk.Registrar) error { return nil }

type runFixture struct {
	session  *sdktest.Session
	mu       sync.Mutex
	executed []string
}

func newRunFixture(t *testing.T) *runFixture {
	t.Helper()
	plan, err := Check(sdk.Template{Name: "sample", Source: sampleTemplate}, testBlocks())
	if err != nil {
		t.Fatal(err)
	}
	pin, err := plan.Pin(map[string][]string{"most": {"5"}})
	if err != nil {
		t.Fatal(err)
	}
	fixture := &runFixture{session: sdktest.Load(t, kernelPlugin{}).Session}
	for _, f := range pin.Frames() {
		fixture.session.Append(f)
	}
	return fixture
}

func (f *runFixture) executeRun(ctx context.Context, blocks []sdk.WorkflowBlockSpec, failAt string) (sdk.Run, error) {
	e := &Executor{Session: f.session, Blocks: blocks, Cost: func() float64 { return 0 },
		Run: func(_ context.Context, _ string, call sdk.StepCall) (json.RawMessage, error) {
			text := decodeValue[string](decodeValue[values](call.Input)["text"])
			if text == failAt {
				return nil, errors.New("block failed")
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			f.executed = append(f.executed, text)
			return fmt.Appendf(nil, `{"text": %s, "ok": %v}`, encodeValue(text), text == "try 2"), nil
		}}
	return e.Execute(ctx)
}

func TestRunResumesWithoutRepeatingSteps(t *testing.T) {
	const a, b = "<a> ${HOME} ${HOME}", "<b> ${HOME} ${HOME}"
	steps := []string{"try 1", "fix try 1", "try 2", a, b, "joined " + a + "\n\n" + b}
	for _, failAt := range steps {
		fixture := newRunFixture(t)
		if run, err := fixture.executeRun(t.Context(), testBlocks(), failAt); err != nil || run.State != sdk.RunFailed {
			t.Fatalf("failing at %q returned %+v, %v", failAt, run, err)
		}
		if run, _ := fixture.executeRun(t.Context(), testBlocks(), ""); run.State != sdk.RunFailed ||
			!strings.Contains(run.Error.Message, "may have had effects") {
			t.Fatalf("non-interactive resume returned %+v", run)
		}
		fixture.session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: "again"} }
		run, err := fixture.executeRun(t.Context(), testBlocks(), "")
		slices.Sort(fixture.executed)
		if err != nil || run.Result != steps[5]+" after 2, true" ||
			!slices.Equal(fixture.executed, slices.Sorted(slices.Values(steps))) {
			t.Errorf("after failing at %q it executed %q and returned %+v, %v", failAt, fixture.executed, run, err)
		}
		paths := strings.Join(mapToNames(run.Steps, func(s sdk.Step) string { return s.Path }), " ")
		if paths != "loop loop/1/try loop/1/fix loop/2/try loop/2/fix all all/1/one all/2/one last" {
			t.Errorf("step paths = %s", paths)
		}
	}
}

func TestRunRejectsChangedBlockAndRemainsCanceled(t *testing.T) {
	fixture, changed := newRunFixture(t), testBlocks()
	changed[0].Revision = 2
	if _, err := fixture.executeRun(t.Context(), changed, ""); err == nil || len(fixture.executed) > 0 {
		t.Errorf("run executed with another revision: %v", err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(ErrCanceled)
	run, _ := fixture.executeRun(ctx, testBlocks(), "")
	_, err := fixture.executeRun(t.Context(), testBlocks(), "")
	if run.State != sdk.RunCanceled || !errors.Is(err, ErrCanceled) {
		t.Errorf("state = %s, and resuming returned %v", run.State, err)
	}
}

// FuzzTemplate verifies that every template that passes Check can be executed.
func FuzzTemplate(f *testing.F) {
	f.Add(sampleTemplate)
	f.Fuzz(func(t *testing.T, source string) {
		plan, err := Check(sdk.Template{Name: "fuzz", Source: source}, testBlocks())
		if err != nil {
			return
		}
		pin, err := plan.Pin(map[string][]string{"most": {"2"}})
		if err != nil || strings.Count(source, "repeat") > 2 {
			return
		}
		fixture := &runFixture{session: sdktest.Load(t, kernelPlugin{}).Session}
		fixture.session.Append(pin.Frames()[1])
		if run, err := fixture.executeRun(t.Context(), testBlocks(), "\x00"); err != nil || run.State != sdk.RunDone &&
			run.Error == nil {
			t.Errorf("Execute returned %+v, %v", run, err)
		}
	})
}
