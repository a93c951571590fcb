package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"weft/cmd/internal/testenv"
	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
	"weft/kernel/socket"
)

// A socketHost is a test environment with "weft serve" on its own socket.
type socketHost struct {
	*testEnv
	socketPath string
	cmd        *exec.Cmd
	exited     chan struct{}
}

func (env *testEnv) newSocketHost() *socketHost {
	env.t.Helper()
	dir, err := os.MkdirTemp("", "weft") // The path of t.TempDir can exceed the socket path limit.
	requireNoError(env.t, err)
	server := &socketHost{testEnv: env, socketPath: filepath.Join(dir, "s")}
	env.Vars = append(env.Vars, "WEFT_SOCKET="+server.socketPath)
	env.t.Cleanup(func() { _ = server.NewCommand("serve", "stop").Run(); os.RemoveAll(dir) })
	return server
}

func (server *socketHost) startHost() *socketHost {
	server.t.Helper()
	server.cmd = server.NewCommand("serve")
	output, err := server.cmd.StderrPipe()
	requireNoError(server.t, err)
	requireNoError(server.t, server.cmd.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); !strings.Contains(line, "weft serves") {
		server.t.Fatalf("the host printed %q", line)
	}
	cmd, exited := server.cmd, make(chan struct{})
	server.exited = exited
	go func() { _ = cmd.Wait(); close(exited) }()
	return server
}

func (server *socketHost) dialRaw() net.Conn {
	server.t.Helper()
	conn, err := net.Dial("unix", server.socketPath)
	requireNoError(server.t, err)
	server.t.Cleanup(func() { conn.Close() })
	return conn
}

func (server *socketHost) dialClient(dir string) *socket.Client {
	server.t.Helper()
	client, err := socket.Dial(
		server.t.Context(),
		func() (io.ReadWriteCloser, error) { return net.Dial("unix", server.socketPath) },
		protocol.ConnectParams{Protocol: protocol.Version, Dir: dir},
	)
	requireNoError(server.t, err)
	server.t.Cleanup(func() { client.Close() })
	return client
}

func TestTurnAndPermissionPromptPersistAfterDisconnect(t *testing.T) {
	t.Parallel()
	deltas := make(chan string)
	server := newTestEnv(
		t,
		"weft",
		testenv.Reply{Text: "on my way", Tool: "Bash", Input: []byte(`{"command": "touch made"}`), Deltas: deltas},
		textReply("all done"),
	).newSocketHost()
	term := server.OpenTUI("attach", "--start", "go")
	term.WaitForText("on my way")
	term.Kill()
	close(deltas)

	first, second := server.OpenTUI("attach"), server.OpenTUI("attach", "--continue")
	second.WaitForText("touch made", "y once")
	first.AnswerPermissionPrompt("y")
	second.WaitForTurnEnd("all done")
	if info, err := os.Stat(server.socketPath); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
}

func TestCommandControlTransfersBetweenClients(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft").newSocketHost().startHost()
	wide := server.OpenTUI("attach")
	wide.SubmitLine(`!while read -r word; do echo "$word at $(stty size | cut -d' ' -f2) $(printf %070d 0) end"; done`)
	wide.WaitForText("ctrl+t")
	wide.TypeKeys("\x14")
	wide.WaitForText("ctrl+t leave")
	wide.TypeKeys("one\r\x14")
	wide.WaitForText("one at", "ctrl+p commands")

	narrow := server.StartOnPTY(server.Program, "attach", "--continue")
	narrow.Resize(60, 30)
	narrow.WaitForText("one at", "0 end")
	narrow.TypeKeys("\x14")
	narrow.WaitForText("ctrl+t leave")
	narrow.WaitForText("another window")
	wide.Kill()
	narrow.WaitForTextGone("another window")
	narrow.SubmitLine("two")
	narrow.WaitForText("two at 60")
}

func TestMisbehavingClientsDoNotAffectOthers(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft", textReply("all done")).newSocketHost().startHost()
	malformed, nonReading, newer := server.dialRaw(), server.dialRaw(), server.dialRaw()
	fmt.Fprintln(malformed, "GET / HTTP/1.1")
	if _, err := malformed.Read(make([]byte, 1)); err == nil {
		t.Error("the host responded to a malformed request")
	}
	fmt.Fprintf(nonReading, `{"jsonrpc":"2.0","id":1,"method":"client/connect","params":{"protocol":1,"dir":%q}}`+"\n", server.ProjectDir)
	fmt.Fprint(nonReading, strings.Repeat(`{"jsonrpc":"2.0","id":2,"method":"client/menu"}`+"\n", 500))
	fmt.Fprintln(newer, `{"jsonrpc":"2.0","id":1,"method":"client/connect","params":{"protocol":2}}`)
	if line, _ := bufio.NewReader(newer).ReadString('\n'); !strings.Contains(line, "other_version") {
		t.Errorf("a newer client received %s", line)
	}
	if output, err := server.NewCommand("serve").CombinedOutput(); err == nil || !strings.Contains(string(output), "already serving") {
		t.Errorf("a second host printed %s", output)
	}
	if output, err := server.NewCommand("attach", "-p", "go").Output(); err != nil || string(output) != "all done\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestReconnectedClientReceivesMissedFrames(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft", textReply("first answer"), textReply("second answer")).newSocketHost().startHost()
	term := server.OpenTUI("attach", "go")
	term.WaitForTurnEnd("first answer")
	requireNoError(t, server.cmd.Process.Kill())
	<-server.exited
	server.startHost()

	conn := jsonrpc.NewConn(server.dialRaw(), nil)
	conn.Serve(jsonrpc.Mux{})
	_, err := protocol.ClientConnect.Call(t.Context(), conn, protocol.ConnectParams{Protocol: protocol.Version, Dir: server.ProjectDir})
	requireNoError(t, err)
	attached, err := protocol.ClientAttach.Call(
		t.Context(),
		conn,
		protocol.AttachParams{Target: sdk.Target{Latest: true}, After: new(int64(2))},
	)
	requireNoError(t, err)
	if n := int64(len(attached.Missed)); n != attached.State.Generation-2 || attached.Missed[0].Seq != 3 {
		t.Errorf("at generation %d it had missed %d frames", attached.State.Generation, n)
	}
	_, err = protocol.ClientSubmit.Call(
		t.Context(),
		conn,
		protocol.SubmitParams{Session: attached.State.Header.ID, Input: sdk.Input{Text: "more"}},
	)
	requireNoError(t, err)
	term.WaitForTurnEnd("second answer")
	if strings.Count(term.ScreenText(), "first answer") != 1 {
		t.Errorf("the window shows:\n%s", term.ScreenText())
	}
}

func TestHostIsolatesProjectSettingsAndTrust(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft").newSocketHost()
	server.Vars = sdk.Env(server.Vars).Without("WEFT_MODEL")
	server.startHost()
	for _, name := range []string{"trusted", "strange"} {
		server.WriteFile("../"+name+"/.weft/config.toml", "model = 'anthropic/"+name+"'")
	}
	trust := server.NewCommand("trust")
	trust.Dir = filepath.Join(server.HomeDir, "trusted")
	requireNoError(t, trust.Run())
	for name, isTrusted := range map[string]bool{"trusted": true, "strange": false} {
		state, err := server.dialClient(filepath.Join(server.HomeDir, name)).Attach(t.Context(), sdk.Target{}, sdk.Capabilities{})
		requireNoError(t, err)
		if filepath.Base(state.Config.Dir) != name || isTrusted != (state.Config.Model == "anthropic/"+name) {
			t.Errorf("in %s the session has %+v", name, state.Config)
		}
	}
}

// BenchmarkFiftySessions streams 2,000 deltas in each of 50 sessions to two clients, and reports the
// host's peak memory.
func BenchmarkFiftySessions(b *testing.B) {
	const sessions, deltaCount = 50, 2000
	for b.Loop() {
		var replies []testenv.Reply
		for range sessions {
			deltas := make(chan string, deltaCount)
			for range deltaCount {
				deltas <- "thirty bytes of a long answer "
			}
			close(deltas)
			replies = append(replies, testenv.Reply{Text: "go", Deltas: deltas})
		}
		server := newTestEnv(b, "weft", replies...).newSocketHost().startHost()
		server.Model.AllowBranching.Store(true)
		var clients sync.WaitGroup
		submitters := map[string]*socket.Client{}
		for i, target := 0, (sdk.Target{}); i < 2*sessions; i++ {
			client := server.dialClient(server.ProjectDir)
			state, err := client.Attach(b.Context(), target, sdk.Capabilities{})
			requireNoError(b, err)
			submitters[state.Header.ID], target = client, (sdk.Target{})
			if i%2 == 0 {
				target.Session = state.Header.ID
			}
			clients.Go(func() {
				for err := error(nil); err == nil && state.LastTurnEnd() == nil; {
					var update sdk.Update
					update, err = client.Next(b.Context(), state.Header.ID)
					update.Apply(&state)
				}
				if len(state.FinalReplyText()) < 30*deltaCount {
					b.Error("a client did not get the whole answer")
				}
			})
		}
		for id, client := range submitters {
			clients.Go(func() { _ = client.Submit(b.Context(), id, sdk.Input{Text: "go"}) }) // The reading goroutines report any failure.
		}
		clients.Wait()
		var peak float64
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.cmd.Process.Pid))
		if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
			_, _ = fmt.Sscan(rest, &peak) // peak remains 0 on systems without /proc.
		}
		b.ReportMetric(peak/1024, "peak-MiB")
	}
}
