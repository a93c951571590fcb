package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func (r *recording) name() string { return filepath.Base(r.file.Name()) }

// saveCopy copies the recording to a new file, or into a directory, and returns its path.
func (r *recording) saveCopy(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, r.name())
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; choose another name", filepath.Base(path))
	} else if err != nil {
		return "", err
	}
	_, err = io.Copy(file, r.newReaderAt(0))
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
