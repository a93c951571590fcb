package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// The limits of one trusted file or directory, which is read at every start.
const (
	maxFiles = 20_000
	maxBytes = 512 << 20
)

// computeDigest hashes the file at path, or a directory recursively. It follows symlinks.
func computeDigest(path string) (string, error) {
	d := &digest{Hash: sha256.New()}
	err := d.addPath(path, nil)
	return hex.EncodeToString(d.Sum(nil)), err
}

type digest struct {
	hash.Hash
	fileCount int
	byteCount int64
}

func (d *digest) addPath(path string, ancestors []os.FileInfo) error {
	info, err := os.Stat(path)
	if err != nil {
		target, readlinkErr := os.Readlink(path)
		if readlinkErr != nil {
			return err
		}
		fmt.Fprintf(d, "link %q\n", target)
		return nil
	}
	d.fileCount, d.byteCount = d.fileCount+1, d.byteCount+info.Size()
	if d.fileCount > maxFiles || d.byteCount > maxBytes {
		return fmt.Errorf("content exceeds %d files or %d MiB", maxFiles, maxBytes>>20)
	}
	switch {
	case info.Mode().IsRegular():
		return d.addFile(path, info.Size())
	case !info.IsDir(), slices.ContainsFunc(ancestors, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil
	}
	entries, err := os.ReadDir(path)
	fmt.Fprintf(d, "folder %d\n", len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		fmt.Fprintf(d, "%q\n", entries[i].Name())
		err = d.addPath(filepath.Join(path, entries[i].Name()), append(ancestors, info))
	}
	return err
}

func (d *digest) addFile(path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(d, "file %d\n", size)
	_, err = io.Copy(d, io.LimitReader(file, size+1))
	return err
}
