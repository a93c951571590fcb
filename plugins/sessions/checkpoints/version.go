package checkpoints

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxFileBytes is the size of the largest file whose content is stored.
const maxFileBytes = 32 << 20

type fileKind string

const (
	kindAbsent    fileKind = ""
	kindRegular   fileKind = "file"
	kindSymlink   fileKind = "link"
	kindDirectory fileKind = "directory"
	kindOther     fileKind = "other" // a device, a socket, a pipe, or an inaccessible path
)

// A version is the state of a path at one time. If Hash is empty, the content was not read, and
// versions are compared by Stamp.
type version struct {
	Kind  fileKind    `json:"kind,omitempty"`
	Mode  fs.FileMode `json:"mode,omitempty"`
	Hash  string      `json:"hash,omitempty"`
	Stamp string      `json:"stamp,omitempty"`
	// Inode distinguishes a file's original hard links from later ones. It is 0 if unknown, and
	// comparisons ignore it.
	Inode uint64 `json:"inode,omitempty"`
}

func newVersion(stat fileStat, hash string) version {
	v := version{Kind: stat.getKind(), Hash: hash}
	if v.Kind == kindRegular {
		v.Stamp, v.Inode = fmt.Sprint(stat.Size, stat.ModTime), stat.Inode
	}
	if v.Kind != kindRegular && v.Kind != kindDirectory {
		return v
	}
	v.Mode = fs.FileMode(stat.Mode).Perm()
	for bit, mode := range map[uint32]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid,
		unix.S_ISVTX: fs.ModeSticky} {
		if stat.Mode&bit != 0 {
			v.Mode |= mode
		}
	}
	return v
}

func (v version) isEqual(other version) bool { return v.Mode == other.Mode && v.hasEqualContent(other) }

func (v version) hasEqualContent(other version) bool {
	if v.Hash != "" && other.Hash != "" {
		return v.Kind == other.Kind && v.Hash == other.Hash
	}
	return v.Kind == other.Kind && v.Stamp == other.Stamp
}

// A fileSample is a version with its content, which for a link is its target.
type fileSample struct {
	version
	data []byte
	stat fileStat
}

// isLinkedToOtherFile reports whether s is a hard link to a file other than that of
// original, which a write in place or a chmod would therefore change too.
func (s fileSample) isLinkedToOtherFile(original version) bool {
	return s.Kind == kindRegular && s.stat.LinkCount > 1 && original.Inode != 0 && original.Inode != s.Inode
}

// readSample returns the current version of path. It does not follow a symbolic link, and omits the
// content of a file larger than maxBytes.
func readSample(path string, maxBytes int64) fileSample {
	stat, err := statPath(path)
	if err != nil {
		return fileSample{Kind: kindOther}
	}
	s := fileSample{version: newVersion(stat, ""), stat: stat}
	switch {
	case s.Kind == kindRegular && stat.Size <= maxBytes:
		if data, err := readAtMost(path, maxBytes+1); err == nil && int64(len(data)) <= maxBytes {
			s.data, s.Hash = data, computeHash(data)
		}
	case s.Kind == kindSymlink:
		if target, err := os.Readlink(path); err == nil {
			s.data, s.Hash = []byte(target), computeHash([]byte(target))
		}
	}
	return s
}

func readAtMost(path string, maxBytes int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBytes))
}

func computeHash(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }

// findMissingAncestor returns the topmost directory that creating path would create, if any.
func findMissingAncestor(path string) (top string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if readSample(dir, 0).Kind != kindAbsent {
			break
		}
		top = dir
	}
	return top
}
