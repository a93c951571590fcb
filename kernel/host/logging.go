package host

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"weft/kernel/debuglog"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// Logger returns the kernel's logger, which discards its records unless [Options.Log] is set.
func (h *Host) Logger() *slog.Logger { return h.options.Log.Logger() }

// A frameLogger writes session events to the debug log.
type frameLogger struct {
	log   *debuglog.Log // nil if logging is off
	calls callLogger
}

// logFrame logs the event that f represents. It omits prompts, replies, and tool input and output.
func (l *frameLogger) logFrame(s *session.Session, f sdk.Frame) {
	if l.log == nil {
		return
	}
	logger := l.log.Logger().With("session", s.ID())
	switch {
	case f.TurnStart != nil:
		logger.Info("turn started", "model", f.TurnStart.Model)
	case f.TurnEnd != nil:
		if f.TurnEnd.Error != nil {
			logger = logger.With("error", f.TurnEnd.Error.Message)
		}
		logger.Info("turn ended", "outcome", f.TurnEnd.Outcome)
	case f.Reply != nil:
		logger.Debug("reply received", "model", f.Reply.Model, "stop", f.Reply.Stop, "cost", f.Reply.Cost)
	case f.Compaction != nil:
		logger.Info("session compacted")
	}
	l.calls.logFrame(logger, s.ID(), f)
}

// A callLogger combines the frames of each tool call into one log record.
type callLogger struct {
	mu      sync.Mutex
	pending map[callKey]pendingCall
}

type callKey struct{ sessionID, callID string }

type pendingCall struct {
	tool      string
	startedAt time.Time // zero until the call is authorized
}

func (l *callLogger) logFrame(logger *slog.Logger, sessionID string, f sdk.Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[callKey]pendingCall{}
	}
	switch {
	case f.Reply != nil:
		for _, block := range f.Reply.Blocks {
			if block.Kind == sdk.BlockCall {
				l.pending[callKey{sessionID, block.CallID}] = pendingCall{tool: block.Tool}
			}
		}
	case f.CallStart != nil:
		key := callKey{sessionID, f.CallStart.CallID}
		l.pending[key] = pendingCall{tool: l.pending[key].tool, startedAt: time.Now()}
	case f.CallEnd != nil:
		key := callKey{sessionID, f.CallEnd.CallID}
		call := l.pending[key]
		delete(l.pending, key)
		var duration time.Duration
		if !call.startedAt.IsZero() {
			duration = time.Since(call.startedAt)
		}
		logger.Info("tool call ended", "tool", call.tool, "call", key.callID,
			"duration_ms", duration.Milliseconds(), "outcome", describeOutcome(f.CallEnd.ToolResult))
	case f.TurnEnd != nil:
		maps.DeleteFunc(l.pending, func(key callKey, _ pendingCall) bool { return key.sessionID == sessionID })
	}
}

func describeOutcome(result sdk.ToolResult) string {
	switch {
	case result.Denied:
		return "denied"
	case result.IsError:
		return "error"
	}
	return "ok"
}
