// Package atomicfile replaces a file's content while preserving its metadata and links.
package atomicfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"weft/plugins/internal/textutil"
)

var (
	// ErrConcurrentChange means that the file changed after it was read.
	ErrConcurrentChange = errors.New("another program changed the file concurrently; read it again")
	// errMetadataNotCopied means that the replacement file could not be given the original's metadata.
	errMetadataNotCopied = errors.New("copy file owner and attributes")
)

// A File is the metadata and content of a path at the time that it was read.
type File struct {
	Path string      // absolute, with links resolved
	Info fs.FileInfo // nil if the file did not exist
	Data []byte
}

// Write replaces the content of f, or leaves it unchanged on error. If a rename is not possible, it overwrites f
// in place after saving a backup in backupDir for [RecoverWrites]. The parent directory must exist: see
// [MkdirAll].
func Write(f File, content []byte, backupDir func() (string, error)) error {
	if f.Info == nil {
		return stripTempPath(replaceByRename(f, content))
	}
	// A rename would detach the file from its other hard links.
	if f.Info.Sys().(*syscall.Stat_t).Nlink == 1 {
		if err := replaceByRename(f, content); !cannotRename(err) {
			return stripTempPath(err)
		}
	}
	dir, err := backupDir()
	if err != nil {
		return err
	}
	return overwriteInPlace(f, content, dir)
}

// stripTempPath removes the random name of a temporary file from err, so that identical
// failures have identical text. The caller names the target file.
func stripTempPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// cannotRename reports whether err requires an in-place write: the directory is not writable, the file is a
// mount point, its metadata cannot be copied, or its name is too long for a temporary suffix.
func cannotRename(err error) bool {
	return errors.Is(err, errMetadataNotCopied) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.ENAMETOOLONG)
}

func replaceByRename(f File, content []byte) error {
	mode := fs.FileMode(0o666) // before the umask is applied
	if f.Info != nil {
		mode = 0o600
	}
	pending, err := renameio.NewPendingFile(f.Path, renameio.WithTempDir(filepath.Dir(f.Path)), renameio.WithPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(content); err != nil {
		return err
	}
	if f.Info != nil {
		if err := copyMetadata(f, pending.File); err != nil {
			return fmt.Errorf("%w: %w", errMetadataNotCopied, err)
		}
	}
	// Sync is slow, so it precedes the final check for a concurrent change.
	if err := pending.Sync(); err != nil {
		return err
	}
	if f.Info == nil {
		return renameExclusive(pending.Name(), f.Path)
	}
	if f.hasChanged() {
		return ErrConcurrentChange
	}
	return pending.CloseAtomicallyReplace()
}

func copyMetadata(from File, to *os.File) error {
	stat := from.Info.Sys().(*syscall.Stat_t)
	// The owner comes first, because changing it clears the set-ID bits.
	if err := to.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return err
	}
	if err := to.Chmod(from.Info.Mode()); err != nil {
		return err
	}
	buf := make([]byte, 64<<10)
	n, err := unix.Listxattr(from.Path, buf)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		n, err = unix.Getxattr(from.Path, name, buf)
		if err != nil {
			return err
		}
		if err := unix.Setxattr(to.Name(), name, buf[:n], 0); err != nil {
			return err
		}
	}
	return nil
}

// overwriteInPlace writes content into the existing inode, after saving a backup that survives a crash.
func overwriteInPlace(f File, content []byte, backupDir string) error {
	w, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer w.Close()
	backup := filepath.Join(
		backupDir,
		fmt.Sprintf("backup-%.16x-%s", sha256.Sum256(f.Data), textutil.ClipBytes(filepath.Base(f.Path), 100)),
	)
	if err := writeDurably(backup, f.Data); err != nil {
		return fmt.Errorf("create backup: %w", stripTempPath(err))
	}
	recordPath, err := saveWriteRecord(backupDir, writeRecord{f.Path, filepath.Base(backup), content})
	switch {
	case err != nil:
		err = fmt.Errorf("create backup: %w", stripTempPath(err))
	case f.hasChanged():
		err = ErrConcurrentChange
	default:
		err = writeAndTruncate(w, content)
		if err != nil && writeAndTruncate(w, f.Data) != nil {
			return fmt.Errorf("%w; the file may be damaged, and its old content is in %s", err, backup)
		}
	}
	removeBackup(recordPath, backup)
	return err
}

func writeAndTruncate(w *os.File, content []byte) error {
	if _, err := w.WriteAt(content, 0); err != nil {
		return err
	}
	if err := w.Truncate(int64(len(content))); err != nil {
		return err
	}
	return w.Sync()
}

func writeDurably(path string, content []byte) error {
	if err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// hasChanged reports whether the file at f.Path differs from f. It compares the content, because two writes
// within one clock tick have the same modification time.
func (f File) hasChanged() bool {
	isUnchanged := func() bool {
		current, err := os.Lstat(f.Path)
		return err == nil && os.SameFile(current, f.Info) && current.Mode() == f.Info.Mode() &&
			current.Size() == f.Info.Size() &&
			current.ModTime().Equal(f.Info.ModTime())
	}
	if !isUnchanged() {
		return true
	}
	data, err := os.ReadFile(f.Path)
	return err != nil || !bytes.Equal(data, f.Data) || !isUnchanged()
}
