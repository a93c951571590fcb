package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weft/cmd/internal/testenv"
)

const (
	soakRounds     = 10_000
	roundsPerTurn  = 50
	turnsPerStage  = 10 // a stage has two compactions and a fork
	roundsPerStage = roundsPerTurn * turnsPerStage
)

// A soakRun is one long-running TUI process.
type soakRun struct {
	*testEnv
	term                   *testenv.Terminal
	turnCount, sampleCount int
}

// A stageResult contains the process metrics after one stage and the stage's average cost per round.
type stageResult struct {
	processMetrics
	journalBytes                      int64 // size of the largest journal
	wallTimePerRound, cpuTimePerRound time.Duration
	allocatedPerRound                 uint64
}

// BenchmarkSoak runs commands, compactions and forks in the TUI. Wall times include the mock model and
// the emulator; CPU times are those of the weft process only.
func BenchmarkSoak(b *testing.B) {
	for b.Loop() {
		s := newSoakRun(b)
		var stages []stageResult
		for range soakRounds / roundsPerStage {
			stages = append(stages, s.runStage())
		}
		first, last := stages[0], stages[len(stages)-1]
		for phase, result := range map[string]stageResult{"start": first, "end": last} {
			b.ReportMetric(float64(result.Goroutines), phase+"-goroutines")
			b.ReportMetric(float64(result.Descriptors), phase+"-fds")
			b.ReportMetric(float64(result.HeapBytes)/1e6, phase+"-heap-MB")
			b.ReportMetric(float64(result.journalBytes)/1e6, phase+"-text-MB")
			b.ReportMetric(result.wallTimePerRound.Seconds()*1e3, phase+"-ms/round")
			b.ReportMetric(result.cpuTimePerRound.Seconds()*1e3, phase+"-cpu-ms/round")
			b.ReportMetric(float64(result.allocatedPerRound)/1e3, phase+"-alloc-kB/round")
		}
		const tolerance = 3 // A sync or a scan may be in progress.
		if last.Goroutines > first.Goroutines+tolerance || last.Descriptors > first.Descriptors+tolerance {
			b.Errorf(
				"goroutines went from %d to %d, and descriptors from %d to %d",
				first.Goroutines,
				last.Goroutines,
				first.Descriptors,
				last.Descriptors,
			)
		}
		if heapGrowth, journalGrowth := int64(
			last.HeapBytes,
		)-int64(
			first.HeapBytes,
		), last.journalBytes-first.journalBytes; heapGrowth > 4*journalGrowth {
			b.Errorf("the heap grew by %d bytes, and the session by only %d", heapGrowth, journalGrowth)
		}
		if last.allocatedPerRound > 2*first.allocatedPerRound {
			b.Errorf("a round allocated %d bytes at the start, and %d at the end", first.allocatedPerRound, last.allocatedPerRound)
		}
	}
}

func newSoakRun(b *testing.B) *soakRun {
	b.Helper()
	env := newTestEnv(b, metricsVariant)
	env.Model.AllowBranching.Store(true)
	requireNoError(b, exec.Command("git", "init", "-q", env.ProjectDir).Run())
	return &soakRun{testEnv: env, term: env.OpenTUI("--allowed-tools=Bash")}
}

func (s *soakRun) runStage() (result stageResult) {
	before, startTime := s.sampleMetrics(), time.Now()
	for i := range turnsPerStage {
		s.runTurn()
		if i == turnsPerStage/2-1 {
			s.term.SubmitLine("/compact")
		}
	}
	result.wallTimePerRound = time.Since(startTime) / roundsPerStage
	result.processMetrics = s.sampleMetrics() // Sampled long after the last fork, whose source session closes asynchronously.
	result.cpuTimePerRound, result.allocatedPerRound = (result.CPUTime-before.CPUTime)/roundsPerStage, (result.AllocatedBytes-before.AllocatedBytes)/roundsPerStage
	journals, _ := filepath.Glob(filepath.Join(s.HomeDir, ".local/share/weft/sessions/*/journal.jsonl"))
	for _, path := range journals {
		info, err := os.Stat(path)
		requireNoError(s.t, err)
		result.journalBytes = max(result.journalBytes, info.Size())
	}
	s.term.SubmitLine("/compact")
	s.forkSession()
	return result
}

func (s *soakRun) runTurn() {
	s.turnCount++
	var replies []testenv.Reply
	for i := range roundsPerTurn - 1 {
		call := toolCallReply(
			"Bash",
			fmt.Sprintf(`{"command":"printf 'ok  demo/package%d-%%s 0.21s\\n' {1..20}; echo %d >file%[2]d"}`, s.turnCount, i),
		)
		call.Text = fmt.Sprintf("**Step %d.** Now the tests:\n\n```go\nreturn parse(%d)\n```", i, s.turnCount)
		replies = append(replies, call)
	}
	s.submitAndWait(fmt.Sprint("turn ", s.turnCount), replies...)
}

// submitAndWait queues replies, submits prompt and waits for the turn to end.
func (s *soakRun) submitAndWait(prompt string, replies ...testenv.Reply) {
	last := fmt.Sprintf("Done at %d.", time.Now().UnixMicro())
	s.Model.DiscardRequestBodies() // They would total several gigabytes.
	s.Model.ClearReplies()
	s.Model.QueueReplies(append(replies, textReply(last))...)
	s.term.SubmitLine(prompt)
	s.term.WaitForTurnEnd(last)
}

// forkSession switches to a fork that omits only a short last turn.
func (s *soakRun) forkSession() {
	s.sampleMetrics() // The command runs only after the compaction has finished.
	s.submitAndWait("a dead end")
	s.term.TypeKeys("/fork\r\r")
	s.term.WaitForText("Forked from the session")
	s.term.WaitUntil("the prompt in the composer", func() bool { return strings.Count(s.term.ScreenText(), "› a dead end") == 1 })
	s.submitAndWait("")
}

func (s *soakRun) sampleMetrics() (metrics processMetrics) {
	s.sampleCount++
	path := fmt.Sprint("../metrics", s.sampleCount)
	s.term.SubmitLine("/metrics " + path)
	s.PollUntil("the metrics file", func() bool { return json.Unmarshal([]byte(s.ReadFile(path)), &metrics) == nil })
	return metrics
}
