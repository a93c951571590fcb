package files

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"

	"weft/kernel/sdk"
	"weft/plugins/internal/atomicfile"
	"weft/plugins/internal/paths"
	"weft/plugins/tools/internal/charset"
)

// maxFileBytes is the size of the largest file that is loaded completely, and therefore of the largest editable
// file.
const maxFileBytes = 32 << 20

// A fileSnapshot is the metadata and content of a path at the time that it was loaded.
type fileSnapshot struct {
	path        string      // absolute, with links resolved
	name        string      // for the model
	label       string      // for the user, whose paths do not follow the shell's directory
	linkTarget  string      // the target of a symbolic link in the path, for the permission prompt
	info        fs.FileInfo // nil if the file does not exist
	data        []byte      // only a prefix if isOversized is set
	hash        string
	isOversized bool
}

func (f fileSnapshot) toSnapshot() atomicfile.File {
	return atomicfile.File{Path: f.path, Info: f.info, Data: f.data}
}

// resolvePath returns the absolute form of a path from call's input.
func (p *Plugin) resolvePath(call sdk.Call, path string) string {
	return paths.Resolve(paths.WithDir(p.workspace, call.Dir), path)
}

// loadFile reads a regular file. For a missing file, it returns a snapshot with a nil info and no error.
func (p *Plugin) loadFile(call sdk.Call, path string) (fileSnapshot, error) {
	path = p.resolvePath(call, path)
	f := fileSnapshot{name: paths.FormatForModel(p.workspace, call.Dir, path), label: p.workspace.DisplayPath(path)}
	var err error
	// SecureJoin resolves symbolic links like the kernel, even if the last components do not exist yet.
	f.path, err = securejoin.SecureJoin("/", path)
	if err != nil {
		return f, fmt.Errorf("open %s: %w", f.name, err)
	}
	if f.path != path {
		f.linkTarget = p.workspace.DisplayPath(f.path)
	}
	// Stat first, because opening a pipe or a device has side effects.
	f.info, err = os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return f, err
	case !f.info.Mode().IsRegular():
		return f, fmt.Errorf("%s is %s, not a regular file", f.name, describeFileType(f.info.Mode()))
	}

	r, err := openNonblocking(f.path)
	if err != nil {
		return f, err
	}
	defer r.Close()
	limit := int64(maxFileBytes + 1)
	if f.info.Size() > maxFileBytes {
		limit = charset.HeadBytes
	}
	buf := bytes.NewBuffer(make([]byte, 0, min(f.info.Size(), limit)+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(r, limit)); err != nil {
		return f, err
	}
	f.data, f.hash, f.isOversized = buf.Bytes(), hashContent(buf.Bytes()), int64(buf.Len()) == limit
	return f, nil
}

// openNonblocking opens path with a read deadline, because some regular files, such as those in /proc, can
// block.
func openNonblocking(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = f.SetReadDeadline(time.Now().Add(2 * time.Second)) // disk files do not support deadlines
	}
	return f, err
}

func describeFileType(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "a directory"
	case mode&fs.ModeNamedPipe != 0:
		return "a named pipe"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

func hashContent(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:16])
}
