package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"weft/plugins/internal/httpclient"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
)

const (
	startupTimeout  = 30 * time.Second
	maxMessageBytes = 32 << 20
	// handshakeVersion is the last protocol version that begins with "initialize". Later versions begin with a
	// probe request, on which many older servers hang or exit.
	handshakeVersion = "2025-11-25"
)

var (
	errStopped         = errors.New("weft is stopping")
	errClosed          = errors.New("server closed the connection")
	errMessageTooLarge = errors.New("server sent a message of more than 32 MiB")
)

// A connection is one connection to a server. Its lifetime is independent of the caller that started it.
type connection struct {
	server      *server
	startedAt   time.Time
	lifetimeCtx context.Context
	cancel      context.CancelCauseFunc

	ready   chan struct{} // closed once session is set
	session *mcp.ClientSession
	done    chan struct{} // closed once err is set
	err     error

	previousErr error       // the error of the previous connection, if that never became ready
	timedOut    atomic.Bool // a turn timed out waiting for the connection
	isOptional  atomic.Bool // later turns wait at most reconnectWaitTimeout

	tools     cachedList[sdk.Tool]
	prompts   cachedList[sdk.Command]
	resources cachedList[sdk.Tool] // the tools that list and read resources
	// These flags let later turns skip the waits of the first turn.
	hasListedTools, listsSlowly, resourcesAwaited atomic.Bool

	mu           sync.Mutex
	requests     []*request
	requestCount int
}

func newConnection(s *server) *connection {
	conn := &connection{server: s, startedAt: time.Now(), ready: make(chan struct{}), done: make(chan struct{})}
	conn.lifetimeCtx, conn.cancel = context.WithCancelCause(context.Background())
	conn.tools.setFetcher(conn.fetchTools)
	conn.prompts.setFetcher(conn.fetchPrompts)
	conn.resources.setFetcher(conn.fetchResourceTools)
	return conn
}

func (conn *connection) run(ctx context.Context, startDelay time.Duration) {
	s := conn.server
	defer context.AfterFunc(ctx, func() { conn.cancel(errStopped) })()
	select {
	case <-time.After(startDelay):
	case <-conn.lifetimeCtx.Done():
	}
	timeout := s.plugin.resolveTimeout(s.StartupTimeout, startupKey, startupTimeout)
	deadline := time.AfterFunc(timeout, func() {
		conn.cancel(sdk.WithHint(fmt.Errorf("server did not connect within %v", timeout), startupKey+" sets the limit"))
	})
	err := conn.runSession(handshakeVersion, deadline)
	if !isClosed(conn.ready) && isInitializeRejected(err) {
		err = conn.runSession("", deadline)
	}
	deadline.Stop()
	conn.cancel(err)
	cause := context.Cause(conn.lifetimeCtx)
	conn.err = s.annotateError(cause)
	s.plugin.logger.Debug("server disconnected", "server", s.name, "cause", s.log.Redact(cause.Error()))
	s.recordDisconnect(conn)
	s.plugin.refreshScreens()
	// The tool catalog reports a failure that occurs before the tools were listed.
	if conn.tools.items.Load() != nil && !slices.Contains([]error{errStopped, errReconnect, errReplaced}, cause) &&
		!errors.Is(cause, errSessionExpired) {
		s.warnOnce(
			"disconnect",
			sdk.WithHint(conn.err, cmp.Or(sdk.ToError(cause).Hint, "the server reconnects on its next use")),
		)
	}
}

// isInitializeRejected reports whether err is how a server without the "initialize" method rejects it.
func isInitializeRejected(err error) bool {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	return ok &&
		slices.Contains(
			[]int64{
				mcp.CodeUnsupportedProtocolVersion,
				mcp.CodeHeaderMismatch,
				jsonrpc.CodeMethodNotFound,
				jsonrpc.CodeInvalidRequest,
				jsonrpc.CodeInvalidParams,
			},
			rpcErr.Code,
		)
}

// A closableTransport is a transport together with its process or HTTP client.
type closableTransport struct {
	mcp.Transport
	// close releases the process or client. It returns err, or the exit status if that is more specific.
	close func(err error) error
}

// runSession connects with the protocol version, and blocks until the connection ends.
func (conn *connection) runSession(version string, deadline *time.Timer) error {
	c, err := conn.openTransport()
	if err != nil {
		return err
	}
	// Close the transport directly, because the MCP SDK would wait for pending calls and blocked writes.
	defer context.AfterFunc(conn.lifetimeCtx, func() { _ = c.close(nil) })()
	session, err := conn.newClient().Connect(conn.lifetimeCtx, c, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return c.close(err)
	}
	deadline.Stop()
	conn.session = session
	conn.watchLists()
	close(conn.ready)
	conn.server.plugin.logger.Debug("server connected", "server", conn.server.name, "duration", time.Since(conn.startedAt))
	conn.server.plugin.refreshScreens()
	defer context.AfterFunc(conn.lifetimeCtx, func() { _ = session.Close() })()
	return c.close(cmp.Or(session.Wait(), errClosed))
}

func (conn *connection) openTransport() (closableTransport, error) {
	s := conn.server
	if err := context.Cause(conn.lifetimeCtx); err != nil {
		return closableTransport{}, err
	}
	if trust, err := sdk.TrustService.Lookup(s.plugin.host); s.inProject {
		if err == nil {
			err = trust.Check()
		}
		if err != nil {
			return closableTransport{}, err
		}
	}
	expanded, unset := s.expandVariables(s.plugin.workspace.Env)
	if len(unset) > 0 {
		s.warnOnce(
			"unset",
			sdk.WithHint(
				fmt.Errorf("the entry needs %s, which is not set", strings.Join(unset, ", ")),
				"set the variable, or write ${NAME:-default}",
			),
		)
	}
	if s.Type == typeStdio {
		return conn.openStdioTransport(expanded)
	}
	return conn.openHTTPTransport(expanded)
}

func (conn *connection) newClient() *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "weft", Version: sdk.Version}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			Elicitation: &mcp.ElicitationCapabilities{
				Form: &mcp.FormElicitationCapabilities{},
				URL:  &mcp.URLElicitationCapabilities{},
			},
		},
		ElicitationHandler:          conn.handleElicitation,
		ProgressNotificationHandler: conn.handleProgress,
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { conn.tools.markStale() },
		PromptListChangedHandler:    func(context.Context, *mcp.PromptListChangedRequest) { conn.prompts.markStale() },
		ResourceListChangedHandler:  func(context.Context, *mcp.ResourceListChangedRequest) { conn.resources.markStale() },
		LoggingMessageHandler: func(_ context.Context, req *mcp.LoggingMessageRequest) { //nolint:staticcheck // today's servers still log this way
			conn.server.appendLog("%s: %v", req.Params.Level, req.Params.Data)
		},
	})
}

// waitUntilReady blocks until the connection is ready. It returns an error if the connection ends or ctx is
// done.
func (conn *connection) waitUntilReady(ctx context.Context) error {
	select {
	case <-conn.ready:
	case <-conn.done:
	case <-ctx.Done():
	}
	switch {
	case isClosed(conn.done):
		return conn.err
	case isClosed(conn.ready):
		return nil
	}
	return context.Cause(ctx)
}

// waitDuringTurn is waitUntilReady, except that a slow or failing server delays only one turn.
func (conn *connection) waitDuringTurn(ctx context.Context) error {
	if conn.isOptional.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, conn.startedAt.Add(reconnectWaitTimeout))
		defer cancel()
	}
	if err := conn.waitUntilReady(ctx); !errors.Is(err, context.DeadlineExceeded) || isClosed(conn.done) {
		return err
	}
	conn.timedOut.Store(true)
	elapsed := time.Since(conn.startedAt).Round(100 * time.Millisecond)
	return cmp.Or(
		conn.previousErr,
		conn.server.annotateError(newPreparationTimeoutError("server did not answer within "+elapsed.String())),
	)
}

func newPreparationTimeoutError(message string) error {
	return sdk.WithHint(
		errors.New(message),
		"its tools are added in a later turn once it responds; tools.execution.preparation_timeout_ms sets the wait",
	)
}

// resolveCallError returns the connection's error if err was caused by a disconnect, and otherwise err with
// secrets redacted.
func (conn *connection) resolveCallError(err error) error {
	const exitTimeout = 2 * time.Second
	if _, isRPCError := errors.AsType[*jsonrpc.Error](err); conn.lifetimeCtx.Err() != nil || !isRPCError && isDisconnect(err) {
		select {
		case <-conn.done:
			return conn.err
		case <-time.After(exitTimeout):
		}
	}
	return errors.New(conn.server.log.Redact(httpclient.StripLocalAddress(err).Error()))
}

func isDisconnect(err error) bool {
	return slices.ContainsFunc(
		[]error{io.EOF, syscall.EPIPE, os.ErrClosed, mcp.ErrConnectionClosed, errClosed},
		func(kind error) bool { return errors.Is(err, kind) },
	)
}
