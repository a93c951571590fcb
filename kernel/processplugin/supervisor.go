package processplugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/subprocess"
)

const (
	// hangBackoff is the initial restart delay after a hang, which has blocked a turn until its timeout.
	hangBackoff = time.Minute
	maxBackoff  = time.Hour
	// stableUptime is how long a program must run before its backoff resets.
	stableUptime = 5 * time.Minute

	maxNonProtocolLines  = 1000
	maxMessagesPerSecond = 50_000
)

var (
	errHung              = errors.New("process is unresponsive")
	errNonProtocolOutput = errors.New("process prints non-protocol text on standard output")
)

// A processRun is one execution of the program.
type processRun struct {
	ready                chan struct{} // closed once the handshake has succeeded
	ended                chan struct{} // closed once err is set
	conn                 *jsonrpc.Conn
	handshake            protocol.InitializeResult
	err                  error
	nonProtocolLineCount atomic.Int64
}

type supervisor struct {
	mu        sync.Mutex
	current   *processRun
	lastErr   error // why the last run ended
	unhealthy bool  // the last run failed to start, or hung
	backoff   subprocess.Backoff
}

// connect returns the running program, and starts it if necessary. If it last hung or failed to start,
// connect returns that error and restarts it in the background.
func (p *Plugin) connect(ctx context.Context) (*processRun, error) {
	p.mu.Lock()
	if p.current == nil && p.backoff.RemainingDelay() <= 0 {
		run := &processRun{ready: make(chan struct{}), ended: make(chan struct{})}
		p.current = run
		p.host.Go(func(ctx context.Context) { p.superviseRun(ctx, run) })
	}
	run, lastErr, unhealthy := p.current, p.lastErr, p.unhealthy
	p.mu.Unlock()
	if run == nil || unhealthy {
		return nil, lastErr
	}
	select {
	case <-run.ready:
		return run, nil
	case <-run.ended:
		return nil, run.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *Plugin) superviseRun(ctx context.Context, run *processRun) {
	startTime, started := time.Now(), false
	stderr := &stderrLogger{logger: p.logger, log: &p.log}
	process, err := p.startProcess(stderr)
	if err == nil {
		run.conn = jsonrpc.NewConn(process, p.newLineMonitor(run))
		run.conn.OnNotificationError = p.reportInvalidNotification
		run.conn.Serve(p.newHostMux())
		defer context.AfterFunc(ctx, func() { run.conn.Close() })()
		err = p.performHandshake(ctx, run)
		if err == nil {
			p.logger.Debug("plugin process started")
			started = true
			p.mu.Lock()
			p.unhealthy = false
			p.mu.Unlock()
			close(run.ready)
			<-run.conn.Done()
		}
		if err == nil || errors.Is(err, jsonrpc.ErrDisconnected) {
			err = run.conn.Err()
		}
		run.conn.Close()
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("process ended: %w", cmp.Or(process.Wait(), errors.New("exit status 0")))
		}
	}
	stderr.flushLine()
	p.recordExit(run, err, started, time.Since(startTime) > stableUptime)
	if ctx.Err() == nil {
		p.logger.Warn("plugin process failed", "error", run.err)
		p.warnOnce("process failure", run.err)
	}
	close(run.ended)
}

func (p *Plugin) recordExit(run *processRun, cause error, started, wasStable bool) {
	run.err = &sdk.Error{
		Code:    sdk.ErrReported.Code,
		Message: p.log.Redact(fmt.Sprintf("the plugin %s failed: %v%s", p.manifest.ID, cause, p.log.Tail())),
		Hint: cmp.Or(sdk.ToError(cause).Hint,
			"weft restarts the plugin after a delay; /plugins shows its log and reloads it"),
	}
	fmt.Fprintf(&p.log, "[weft: %v]\n", cause)
	p.mu.Lock()
	defer p.mu.Unlock()
	if wasStable {
		p.backoff.Reset()
		p.reportedKinds.Clear()
	}
	if errors.Is(cause, errHung) && started {
		p.backoff.RecordCostlyFailure(hangBackoff, maxBackoff)
	} else {
		p.backoff.RecordFailure(maxBackoff)
	}
	p.current, p.lastErr, p.unhealthy = nil, run.err, !started || errors.Is(cause, errHung)
}

// warnOnce shows err once for each kind.
func (p *Plugin) warnOnce(kind string, err error) {
	if _, reported := p.reportedKinds.LoadOrStore(kind, true); !reported {
		p.host.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
	}
}

func (p *Plugin) reportInvalidNotification(err error) {
	fmt.Fprintf(&p.log, "[weft: %v]\n", err)
	err = fmt.Errorf("the plugin %s sent a notification that weft cannot use: %s",
		p.manifest.ID, p.log.Redact(err.Error()))
	p.warnOnce("invalid notification", sdk.WithHint(err, "see protocol.schema.json for each method and its fields"))
}

func (p *Plugin) startProcess(stderr io.Writer) (*subprocess.Process, error) {
	if p.BeforeStart != nil {
		if err := p.BeforeStart(); err != nil {
			return nil, err
		}
	}
	program, err := p.workspace.Env.LookPath(p.manifest.Command[0])
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, p.manifest.Command[1:]...)
	foreignSecretVars := slices.DeleteFunc(slices.Clone(p.workspace.SecretVars), func(name string) bool {
		return slices.Contains(p.manifest.SecretVars, name)
	})
	// Python's bytecode cache would modify a project's plugin, and so invalidate its trust record.
	cmd.Env = append(p.workspace.Env.Without(foreignSecretVars...), "PYTHONDONTWRITEBYTECODE=1")
	cmd.Dir, cmd.Stderr = p.dir, stderr
	for _, name := range p.manifest.SecretVars {
		p.log.AddSecret(p.workspace.Env.Get(name))
	}
	return subprocess.Start(cmd)
}

func (p *Plugin) performHandshake(ctx context.Context, run *processRun) (err error) {
	timeout := millisecondsOrDefault(p.manifest.StartTimeoutMS, defaultStartTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	run.handshake, err = protocol.Initialize.Call(ctx, run.conn,
		protocol.InitializeParams{Protocol: protocol.Version, SDK: sdk.Version, Workspace: p.workspace, Settings: p.settings})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: did not answer the handshake within %v", errHung, timeout)
	case err == nil && run.handshake.Protocol != protocol.Version:
		return protocol.NewVersionMismatchError(run.handshake.Protocol)
	}
	return err
}

// newLineMonitor returns a callback that logs non-protocol output, and fails the connection if the program
// exceeds a rate limit.
func (p *Plugin) newLineMonitor(run *processRun) func(nonProtocolLine []byte) error {
	var currentSecond, messageCount int64
	return func(nonProtocolLine []byte) error {
		now := time.Now()
		if now.Unix() != currentSecond {
			currentSecond, messageCount = now.Unix(), 0
		}
		messageCount++
		if messageCount > maxMessagesPerSecond {
			return fmt.Errorf("process sent more than %d messages in a second", maxMessagesPerSecond)
		}
		if nonProtocolLine == nil {
			p.lastMessageAt.Store(now.UnixNano())
			return nil
		}
		fmt.Fprintf(&p.log, "%s\n", nonProtocolLine)
		if run.nonProtocolLineCount.Add(1) > maxNonProtocolLines {
			return errNonProtocolOutput
		}
		p.warnOnce("non-protocol output", sdk.WithHint(fmt.Errorf("the plugin %s: %w%s", p.manifest.ID, errNonProtocolOutput,
			p.log.Tail()), "make the plugin write diagnostics to standard error"))
		return nil
	}
}
