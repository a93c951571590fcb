package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"weft/kernel/sdk"
	"weft/kernel/sdk/subprocess"
)

const (
	// maxNonProtocolBytes limits the non-protocol output between two messages.
	maxNonProtocolBytes = 1 << 20
	// Reading is throttled above maxMessagesPerSecond.
	maxMessagesPerSecond = 5000
)

// resolveWorkDir returns the absolute working directory for the server's commands.
func (s *server) resolveWorkDir(cwd string) string {
	workspace := s.plugin.workspace
	workspace.Dir = s.plugin.workDir
	if s.inProject {
		workspace.Dir = workspace.Root
	}
	return workspace.Abs(cwd)
}

// buildEnv returns the server's environment: weft's without its secret variables, plus entryEnv.
func (s *server) buildEnv(entryEnv map[string]scalarString) sdk.Env {
	env := s.plugin.workspace.Env.Without(s.plugin.workspace.SecretVars...)
	for name, value := range entryEnv {
		env = append(env, name+"="+string(value))
		if slices.ContainsFunc(
			[]string{"KEY", "TOKEN", "SECRET", "PASS"},
			func(word string) bool { return strings.Contains(strings.ToUpper(name), word) },
		) {
			s.log.AddSecret(string(value))
		}
	}
	return env
}

func (conn *connection) openStdioTransport(expanded serverSpec) (closableTransport, error) {
	s := conn.server
	cmd := &exec.Cmd{
		Args: append([]string{expanded.Command}, toStrings(expanded.Args)...),
		Dir:  s.resolveWorkDir(expanded.Cwd), Env: s.buildEnv(expanded.Env), Stderr: &s.log,
	}
	var process *subprocess.Process
	err := s.resolveProgram(cmd)
	if err == nil {
		process, err = subprocess.Start(cmd)
	}
	if err != nil {
		return closableTransport{}, sdk.WithHint(
			fmt.Errorf("start server process: %w", err),
			`install the program, or fix the server's entry: "command" is one program, and its arguments go in "args"`,
		)
	}
	lines := bufio.NewScanner(process)
	lines.Buffer(nil, maxMessageBytes)
	output := &messageReader{
		conn:    conn,
		lines:   lines,
		limiter: rate.NewLimiter(maxMessagesPerSecond, maxMessagesPerSecond),
		drained: make(chan struct{}),
	}
	return closableTransport{
		Transport: &mcp.IOTransport{
			Reader:        &chunkReader{Closer: process, next: output.next},
			Writer:        serverInput{process, output.drained},
			MaxLineLength: -1,
		},
		close: func(err error) error {
			_ = process.Close()
			if isDisconnect(err) {
				return fmt.Errorf("server exited (%w)", cmp.Or(process.Wait(), errors.New("exit status 0")))
			}
			return err
		},
	}, nil
}

// A serverInput delays a write error until the server's output has been read,
// because the SDK closes both pipes at that error and the output may explain the exit.
type serverInput struct {
	io.WriteCloser
	outputDrained <-chan struct{}
}

func (in serverInput) Write(data []byte) (int, error) {
	const drainTimeout = time.Second
	count, err := in.WriteCloser.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		select {
		case <-in.outputDrained:
		case <-time.After(drainTimeout):
		}
	}
	return count, err
}

// resolveProgram sets cmd.Path by searching the PATH in cmd.Env.
func (s *server) resolveProgram(cmd *exec.Cmd) error {
	program, err := sdk.Env(cmd.Env).LookPath(cmd.Args[0])
	cmd.Path = sdk.Workspace{Home: s.plugin.workspace.Home, Dir: cmd.Dir}.Abs(program)
	return err
}

// A messageReader reads JSON-RPC messages from a server's standard output. It skips other text, on which the MCP
// SDK would disconnect.
type messageReader struct {
	conn    *connection
	lines   *bufio.Scanner
	limiter *rate.Limiter
	drained chan struct{} // closed at the end of the output
}

func (m *messageReader) next() ([]byte, error) {
	s := m.conn.server
	var firstSkippedText string // the first non-protocol text
	logSkipped := func(text []byte) {
		s.appendLog("%s", text)
		if firstSkippedText == "" {
			firstSkippedText = s.log.Redact(string(text))
		}
	}
	for size := 0; m.lines.Scan(); {
		line := bytes.TrimSpace(bytes.TrimPrefix(m.lines.Bytes(), []byte("\ufeff")))
		if i := findEmbeddedResponse(line); i > 0 {
			logSkipped(line[:i])
			line = line[i:]
		}
		if isMessage(line) {
			if firstSkippedText != "" { // warn only after a valid message; otherwise the startup error quotes the text
				s.warnOnce(
					"non-protocol output",
					sdk.WithHint(
						fmt.Errorf("server prints non-protocol text on standard output: %.200q", firstSkippedText),
						"weft skips the text, but it belongs on standard error",
					),
				)
			}
			time.Sleep(m.limiter.Reserve().Delay())
			return append(rewriteResponse(bytes.Clone(line)), '\n'), nil
		}
		size += len(line) + 1
		if size > maxNonProtocolBytes {
			return nil, m.abortConnection(errors.New("server floods standard output with non-protocol text"))
		}
		if len(line) > 0 {
			logSkipped(line)
		}
	}
	if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
		return nil, m.abortConnection(errMessageTooLarge)
	}
	close(m.drained)
	return nil, io.EOF
}

func (m *messageReader) abortConnection(err error) error {
	m.conn.cancel(err)
	return err
}

func isMessage(line []byte) bool {
	return json.Valid(line) && (gjson.GetBytes(line, "jsonrpc").Exists() || gjson.GetBytes(line, "0.jsonrpc").Exists())
}

// findEmbeddedResponse returns the offset of a response that follows unterminated log text in line, or 0. It
// ignores a request, which is more likely the server's trace of its input.
func findEmbeddedResponse(line []byte) int {
	i := bytes.Index(line, []byte(`{"`))
	if i > 0 && isMessage(line[i:]) && !gjson.GetBytes(line[i:], "method").Exists() {
		return i
	}
	return 0
}
