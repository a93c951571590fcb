package shell

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/asciicast"
	"weft/plugins/internal/emulator"
	"weft/plugins/internal/shellproc"
)

// The number of output lines in a transcript block while its command runs, and after it ends.
const (
	liveBlockLines  = 100
	finalBlockLines = 400
)

// An invocation is one command: its process, the terminal that reads its output,
// and its recording.
type invocation struct {
	removeRecord func() // see [commandRecord]

	id      string
	command string
	tty     bool
	session sdk.Session
	process *shellproc.Process

	changed       chan struct{} // signaled when there is output that waitInForeground has not rendered
	detach        chan struct{} // signaled when the user moves the command to the background
	takeoverCount atomic.Int32  // the number of open takeover screens
	waiting       atomic.Bool   // the last probe found the command blocked on terminal input

	mu         sync.Mutex
	terminal   *emulator.Terminal
	unread     unreadOutput
	clearCount int               // the terminal's ClearCount at the last read
	recording  *asciicast.Writer // nil if the recording could not be created
	lastOutput time.Time
	watchers   []*watcher
	background bool
	outcome    *commandOutcome // nil while the command runs
}

// A watcher receives one wake call for all output since its last snapshotScreen call.
type watcher struct {
	wake     func()
	notified bool
}

func getRecordingDir(s sdk.Session) (string, error) {
	dir, err := s.ArtifactDir()
	return filepath.Join(dir, "recordings"), err
}

func (p *Plugin) startInvocation(s sdk.Session, command, dir string, tty bool) (*invocation, error) {
	scope := p.findWorkflowScope(s)
	if err := p.terminateOrphans(s, scope); err != nil {
		return nil, err
	}
	size := computeInitialSize(s.AttachedClients().TranscriptSize)
	inv := &invocation{
		id: rand.Text(), command: command, tty: tty, session: s, lastOutput: time.Now(),
		changed: make(chan struct{}, 1), detach: make(chan struct{}, 1),
		unread: unreadOutput{getDir: s.ArtifactDir, onSpill: func(path string) {
			p.registerSpillFile(s, path)
		}},
	}
	inv.terminal = emulator.New(
		emulator.Options{Columns: size.Width, Rows: size.Height, Scrollback: finalBlockLines, Scrolled: inv.unread.appendText},
	)
	recordingDir, err := getRecordingDir(s)
	if err == nil {
		inv.recording, err = asciicast.Create(
			recordingDir,
			asciicast.Header{Width: size.Width, Height: size.Height, Command: command},
		)
	}
	if err == nil {
		err = s.RecordArtifact(inv.recording.Path(), sdk.CurrentGeneration)
	}
	p.reportRecordingError(s, err)

	spec := shellproc.Spec{Shell: p.shell(), Command: command, Dir: dir, Env: p.buildEnvironment(tty), Output: inv.handleOutput}
	if scope != "" {
		delayUntilRecorded(&spec, p.commandRecordPath(inv))
	}
	if tty {
		spec.Terminal = &shellproc.Size{Columns: uint16(size.Width), Rows: uint16(size.Height)}
	}
	inv.process, err = p.runner.Start(spec)
	if err != nil {
		p.finishRecording(inv, "not started")
		if errors.Is(err, syscall.E2BIG) {
			return nil, sdk.WithHint(errors.New("the command is too long for this system"), "write it to a file, and run that")
		}
		return nil, fmt.Errorf("start the command: %w", err)
	}
	inv.removeRecord = p.recordCommand(scope, inv)
	p.getSessionState(s).addInvocation(inv)
	inv.withLock(inv.publishState)
	return inv, nil
}

// registerSpillFile adds the file at path to the artifacts of s and to the disk budget. It only logs
// errors, because reportRecordingError warns about the same causes.
func (p *Plugin) registerSpillFile(s sdk.Session, path string) {
	artifactErr := s.RecordArtifact(path, sdk.CurrentGeneration)
	if err := errors.Join(artifactErr, p.budget.Add(path)); err != nil {
		p.logger.Warn("register spill file", "path", path, "error", err)
	}
}

// finishInvocation publishes outcome and closes the recording of inv, after its process has exited.
func (p *Plugin) finishInvocation(inv *invocation, outcome commandOutcome) {
	inv.removeRecord()
	p.getSessionState(inv.session).removeInvocation(inv)
	inv.withLock(func() {
		inv.outcome = &outcome
		inv.publishState()
	})
	inv.wakeWatchers()
	p.finishRecording(inv, outcome.formatStatus())
}

func (p *Plugin) finishRecording(inv *invocation, status string) {
	if inv.recording != nil {
		closeErr := inv.recording.Close(status)
		budgetErr := p.budget.Add(inv.recording.Path())
		p.reportRecordingError(inv.session, errors.Join(closeErr, budgetErr))
	}
}

// reportRecordingError warns about the first recording error of s. The command continues without a
// recording.
func (p *Plugin) reportRecordingError(s sdk.Session, err error) {
	if err == nil {
		return
	}
	p.logger.Warn("record command", "session", s.ID(), "error", err)
	alreadyReported := p.getSessionState(s).recordingFailed.Swap(true)
	if !alreadyReported {
		s.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("a command's recording is incomplete: %w", err)))
	}
}

func (inv *invocation) withLock(f func()) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	f()
}

func (inv *invocation) handleOutput(data []byte) (responses []byte) {
	if !inv.tty {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) // emulates the terminal driver's ONLCR
	}
	inv.withLock(func() {
		if inv.recording != nil {
			inv.recording.Output(data)
		}
		responses, inv.lastOutput = inv.terminal.Feed(data), time.Now()
	})
	signalNonBlocking(inv.changed)
	inv.wakeWatchers()
	return responses
}

func signalNonBlocking(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// addWatcher registers wake to be called on new output or exit, until stop is called.
func (inv *invocation) addWatcher(wake func()) (w *watcher, stop func()) {
	w = &watcher{wake: wake}
	inv.withLock(func() { inv.watchers = append(inv.watchers, w) })
	return w, func() {
		inv.withLock(func() {
			inv.watchers = slices.DeleteFunc(inv.watchers, func(other *watcher) bool { return other == w })
		})
	}
}

func (inv *invocation) wakeWatchers() {
	var pending []*watcher
	inv.withLock(func() {
		for _, w := range inv.watchers {
			if !w.notified {
				w.notified, pending = true, append(pending, w)
			}
		}
	})
	for _, w := range pending {
		w.wake()
	}
}

// snapshotScreen returns the current screen and the outcome, if any, and rearms w.
func (inv *invocation) snapshotScreen(w *watcher) (screen view.Terminal, outcome *commandOutcome) {
	inv.withLock(func() { w.notified, screen, outcome = false, inv.terminal.Screen(), inv.outcome })
	return screen, outcome
}

// renderBlock returns the last maxLines lines of output, as a view that reflows to any width.
func (inv *invocation) renderBlock(maxLines int) view.View {
	var block view.Terminal
	inv.withLock(func() {
		block = inv.terminal.Lines(maxLines)
		if block.Reflow && len(block.Rows) == maxLines {
			block.Rows[0] = view.Row{{Text: "… /replay shows earlier output", Role: view.RoleMuted}}
		}
	})
	if len(block.Rows) == 0 {
		return view.View{}
	}
	return view.View{Terminal: &block}
}

// readNewOutput returns what the model has not read yet.
func (inv *invocation) readNewOutput() (text string) {
	inv.withLock(func() {
		text = inv.unread.takeText(inv.terminal.Text(), inv.terminal.FullScreen())
		if count := inv.terminal.ClearCount(); count > inv.clearCount {
			text, inv.clearCount = joinParagraphs(text, clearedScreenNote), count
		}
	})
	return text
}

// detectInputWait reports whether the command is idle and blocked on terminal input, and stores the
// result in inv.waiting.
func (inv *invocation) detectInputWait() bool {
	const minIdleTime = 200 * time.Millisecond
	var isIdle bool
	inv.withLock(func() { isIdle = time.Since(inv.lastOutput) >= minIdleTime })
	waiting := inv.tty && isIdle && inv.process.WaitsForInput()
	inv.waiting.Store(waiting)
	return waiting
}
