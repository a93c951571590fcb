package socket

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
)

// maxPathBytes is the smallest socket path limit among the supported systems.
const maxPathBytes = 103

// DefaultPath returns the socket path for dataDir, in a directory that only the user can access.
func DefaultPath(dataDir string) (string, error) {
	const name = "host.sock"
	dir := filepath.Join(dataDir, "run")
	if len(dir)+1+len(name) > maxPathBytes {
		dir = fmt.Sprintf("/tmp/weft-%d-%.6x", os.Getuid(), sha256.Sum256([]byte(dataDir)))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// A client sends its environment to the host, so no other user may be able to listen in dir.
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Getuid() || info.Mode() != fs.ModeDir|0o700 {
		return "", sdk.WithHint(fmt.Errorf("%s is not a directory that only you can access", dir),
			"remove the directory, or pass --socket")
	}
	return filepath.Join(dir, name), nil
}

// CheckPath returns an error if a user-supplied path cannot be used for a socket.
func CheckPath(path string) error {
	if len(path) > maxPathBytes {
		return sdk.WithHint(fmt.Errorf("the socket's path has more than %d bytes", maxPathBytes),
			"pass a shorter path to --socket")
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return sdk.WithHint(fmt.Errorf("the socket's directory %s does not exist", filepath.Dir(path)),
			"create the directory, or pass another path to --socket")
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return sdk.WithHint(fmt.Errorf("%s is not a socket", path), "pass another path to --socket")
	}
	return nil
}

// A Listener accepts clients on a Unix socket, and holds the lock that excludes other hosts from its path.
type Listener struct {
	net.Listener
	lock *flock.Flock
}

// Listen locks path, removes a stale socket, and listens with owner-only permissions.
func Listen(path string) (*Listener, error) {
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	switch {
	case err != nil:
		return nil, err
	case !locked:
		return nil, &sdk.Error{Code: sdk.ErrInUse.Code, Message: "a host is already serving " + path,
			Hint: "connect with weft attach, or stop the host with weft serve stop"}
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path) // net.Listen fails if the file remains
	}
	previousUmask := syscall.Umask(0o177)
	listener, err := net.Listen("unix", path)
	syscall.Umask(previousUmask)
	if err == nil {
		err = os.WriteFile(lock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Listener{listener, lock}, nil
}

// Serve serves clients concurrently until ctx ends.
func (l *Listener) Serve(ctx context.Context, server Server) {
	defer context.AfterFunc(ctx, func() { l.Close() })()
	var clients sync.WaitGroup
	for ctx.Err() == nil {
		conn, err := l.Accept()
		if err == nil {
			clients.Go(func() { server.ServeConn(ctx, conn) })
		} else if ctx.Err() == nil {
			time.Sleep(reconnectInterval) // Accept fails with EMFILE until a client disconnects
		}
	}
	clients.Wait()
}

// Release unlocks the socket path for another host.
func (l *Listener) Release() error { return l.lock.Close() }

// Stop sends SIGTERM to the host that serves path, regardless of its version, and waits until it releases the
// lock.
func Stop(ctx context.Context, path string) error {
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if acquired, err := lock.TryLock(); acquired || err != nil {
		return errors.Join(err, errors.New("no host is serving "+path))
	}
	text, err := os.ReadFile(lock.Path())
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGTERM)
	}
	if err == nil {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	return err
}
