package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/subprocess"
)

const (
	maxBackoff = time.Minute
	// stableUptime is how long a connection must last to reset the restart backoff.
	stableUptime = time.Minute
	// maxConnectWait is the longest remaining backoff that a call waits for.
	maxConnectWait = 2 * time.Second
	// reconnectWaitTimeout is how long a turn waits for a server that previously failed to start.
	reconnectWaitTimeout = 300 * time.Millisecond
)

var (
	errReconnect = errors.New("connection was reset for a reconnect")
	errReplaced  = errors.New("server entry was replaced")
)

// A server is the state of one configured entry across reconnections.
type server struct {
	serverEntry
	plugin *Plugin
	alias  string // the server's component of a tool name
	log    subprocess.Log

	warned   sync.Map     // by kind
	revision atomic.Int64 // incremented whenever the tool catalog must rerun discovery

	mu         sync.Mutex
	conn       *connection // the latest, which may have ended
	backoff    subprocess.Backoff
	isReplaced bool
}

func (s *server) currentConnection() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn
}

// getOrStartConnection returns the open or pending connection, or starts one. If the remaining backoff exceeds
// maxWait, it returns the last connection's error.
func (s *server) getOrStartConnection(maxWait time.Duration) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, wait := s.conn, s.backoff.RemainingDelay()
	switch {
	case s.isReplaced:
		return nil, errReplaced
	case last != nil && !isClosed(last.done):
		return last, nil
	case last != nil && wait > maxWait:
		return nil, last.err
	}
	conn := newConnection(s)
	if last != nil && !isClosed(last.ready) {
		conn.previousErr = last.err
		conn.isOptional.Store(true)
	}
	s.conn = conn
	s.plugin.host.Go(func(ctx context.Context) { conn.run(ctx, wait) })
	return conn, nil
}

// waitForConnection returns a ready connection, starting one if necessary.
func (s *server) waitForConnection(ctx context.Context) (*connection, error) {
	conn, err := s.getOrStartConnection(maxConnectWait)
	if err != nil {
		return nil, err
	}
	return conn, conn.waitUntilReady(ctx)
}

// recordDisconnect updates the restart backoff after conn has ended, and closes conn.done.
func (s *server) recordDisconnect(conn *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == conn {
		if isClosed(conn.ready) && time.Since(conn.startedAt) > stableUptime ||
			errors.Is(conn.err, errSessionExpired) && isClosed(conn.ready) {
			s.backoff.Reset()
		}
		s.backoff.RecordFailure(maxBackoff)
	}
	close(conn.done)
}

// reset cancels the connection with cause, and resets the restart backoff.
func (s *server) reset(cause error) {
	s.mu.Lock()
	if s.conn != nil {
		s.conn.cancel(cause)
	}
	s.conn = nil
	s.backoff.Reset()
	s.mu.Unlock()
	s.revision.Add(1)
}

func (s *server) markReplaced() {
	s.mu.Lock()
	s.isReplaced = true
	s.mu.Unlock()
	s.reset(errReplaced)
}

func (s *server) discoverTools(ctx context.Context) (listing sdk.ToolListing, err error) {
	conn, err := s.getOrStartConnection(0)
	if err == nil {
		err = conn.waitDuringTurn(ctx)
	}
	if err == nil {
		listing.Tools, err = conn.listAllTools(ctx)
	}
	return listing, err
}

// warnOnce emits at most one warning of each kind for this server. Unlike Host.NotifyOnce, it ignores
// differences in err's text, which includes the log tail.
func (s *server) warnOnce(kind string, err error) {
	if _, done := s.warned.LoadOrStore(kind, true); !done {
		s.plugin.notifyWarning(fmt.Errorf("MCP server %s: %w", s.name, err))
	}
}

func (s *server) appendLog(format string, args ...any) { fmt.Fprintf(&s.log, format+"\n", args...) }

// annotateError redacts secrets from err, and appends the last lines of the server's log.
func (s *server) annotateError(err error) error {
	described := sdk.ToError(err)
	described.Message = s.log.Redact(described.Message) + s.log.Tail()
	return described
}

// instructionContributors returns a contributor that adds the server's instructions to the system prompt, if it
// has any.
func (s *server) instructionContributors() []sdk.ContextContributor {
	const maxInstructionBytes = 4 << 10
	conn := s.currentConnection()
	if conn == nil || !isClosed(conn.ready) || conn.session.InitializeResult().Instructions == "" {
		return nil
	}
	return []sdk.ContextContributor{
		{
			ID:        s.name,
			Placement: sdk.PlacementSystem,
			Order:     100,
			Contribute: func(context.Context, sdk.Session) (string, error) {
				return fmt.Sprintf(
					"The MCP server %s says this about its tools:\n%s",
					s.name,
					truncateBytes(conn.session.InitializeResult().Instructions, maxInstructionBytes),
				), nil
			},
		},
	}
}
