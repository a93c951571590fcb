package checkpoints

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// maxStoreBytes is the size from which a session stores only the contents that a restore needs.
const maxStoreBytes = 512 << 20

var errContentNotStored = errors.New("no copy was stored")

// blobStore stores contents by hash. Compression also prevents a search of the session's directory
// from showing the model a file that it may not read.
type blobStore struct {
	dir  string
	size int64
	compressor
}

func (b *blobStore) getPath(v version) string { return filepath.Join(b.dir, v.Hash+".gz") }

func (b *blobStore) hasContent(hash string) bool {
	_, err := os.Stat(b.getPath(version{Hash: hash}))
	return err == nil
}

func (b *blobStore) writeContent(hash string, data []byte) error {
	if b.hasContent(hash) {
		return nil
	}
	compressed, err := b.compressBytes(data)
	if err != nil {
		return err
	}
	return b.writeCompressed(hash, compressed)
}

func (b *blobStore) writeCompressed(hash string, compressed []byte) error {
	b.size += int64(len(compressed))
	return writeWithoutSync(b.getPath(version{Hash: hash}), compressed)
}

// storeSample stores s with fsync, because its file is about to be overwritten.
func (b *blobStore) storeSample(s fileSample) error {
	if s.Hash == "" {
		return nil
	}
	if _, err := b.readContent(s.version); err == nil {
		f, err := os.Open(b.getPath(s.version))
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	}
	compressed, err := b.compressBytes(s.data)
	if err != nil {
		return err
	}
	return renameio.WriteFile(b.getPath(s.version), compressed, 0o600, renameio.WithTempDir(b.dir))
}

// A compressor reuses its writer, whose allocation costs more than compressing a typical file.
type compressor struct{ writer *gzip.Writer }

func (c *compressor) compressBytes(data []byte) ([]byte, error) {
	if c.writer == nil {
		c.writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // it fails only for an unknown level
	}
	var compressed bytes.Buffer
	c.writer.Reset(&compressed)
	_, err := c.writer.Write(data)
	err = errors.Join(err, c.writer.Close())
	return compressed.Bytes(), err
}

// readContent returns the bytes of v, or an error if they do not match v.Hash.
func (b *blobStore) readContent(v version) ([]byte, error) {
	if v.Kind == kindAbsent || v.Kind == kindDirectory {
		return nil, nil
	}
	f, err := os.Open(b.getPath(v))
	if err != nil {
		return nil, errContentNotStored
	}
	defer f.Close()
	var data []byte
	r, err := gzip.NewReader(f)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, maxFileBytes))
	}
	if err != nil || computeHash(data) != v.Hash {
		return nil, errors.New("the stored copy is damaged")
	}
	return data, nil
}

// writeWithoutSync omits fsync, because a turn waits for it. It replaces path by renaming, because a fork
// may have a hard link to the old file.
func writeWithoutSync(path string, data []byte) error {
	_ = os.Remove(path + ".new") // a fork may have inherited a temporary file
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		_ = os.Remove(path + ".new")
		return err
	}
	return os.Rename(path+".new", path)
}
