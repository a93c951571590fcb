package paths

import "os"

// Exists reports whether path exists. A dangling symbolic link exists.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDirectory reports whether path is a directory or a symbolic link to one.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
