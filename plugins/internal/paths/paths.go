// Package paths resolves the paths in tool input, and compares clean, absolute paths by their text.
package paths

import (
	"path/filepath"
	"strings"
)

// IsWithin reports whether path is dir or lies below it. Nothing is within "".
func IsWithin(dir, path string) bool {
	return dir != "" && strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}

// Rebase replaces the directory prefix from of path with to. It returns path unchanged if it is not within from.
func Rebase(path, from, to string) string {
	if !IsWithin(from, path) {
		return path
	}
	return filepath.Join(to, path[len(from):])
}
