package permissions

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"weft/plugins/internal/paths"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// A file is a path that a call accesses, as written and as resolved. Either may take effect, so a deny
// rule must match one of them, and an allow rule both.
type file struct {
	lexicalPath  string // clean
	resolvedPath string // with symbolic links resolved; empty if unknown
}

func (f file) matchesAnyPath(matches func(string) bool) bool {
	return f.lexicalPath != "" && matches(f.lexicalPath) ||
		f.resolvedPath != "" && f.resolvedPath != f.lexicalPath && matches(f.resolvedPath)
}

func (f file) matchesAllPaths(matches func(string) bool) bool {
	return f.resolvedPath != "" && matches(f.resolvedPath) && (f.lexicalPath == f.resolvedPath || matches(f.lexicalPath))
}

// resolveFile resolves path. It skips the project root's ancestors, which are already resolved.
func (p *Plugin) resolveFile(path string) file {
	if !filepath.IsAbs(path) {
		return file{}
	}
	root, clean := p.workspace.Root, filepath.Clean(path)
	if !paths.IsWithin(root, clean) || strings.Contains(path, "..") {
		return file{clean, resolvePath(path)}
	}
	for ancestor := clean; len(ancestor) > len(root); ancestor = filepath.Dir(ancestor) {
		if isSymlink(ancestor) {
			return file{clean, resolvePath(path)}
		}
	}
	return file{clean, clean}
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// resolvePath resolves every symbolic link in an absolute path, including dangling ones. It returns ""
// if the result is unknown, as for /proc/self, which differs between processes.
func resolvePath(path string) string {
	var detector procLinkDetector
	target, err := securejoin.SecureJoinVFS("/", path, &detector)
	if err != nil || !filepath.IsAbs(path) || detector.followedProcLink {
		return ""
	}
	return target
}

// A procLinkDetector reads the real file system, and records whether a link in /proc was followed.
type procLinkDetector struct{ followedProcLink bool }

func (*procLinkDetector) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

func (w *procLinkDetector) Readlink(path string) (string, error) {
	w.followedProcLink = w.followedProcLink || paths.IsWithin("/proc", filepath.Clean(path))
	return os.Readlink(path)
}

// findProjectDir returns the project root or additional directory that contains a path, or "".
func (p *Plugin) findProjectDir(target string) string {
	if paths.IsWithin(p.workspace.Root, target) {
		return p.workspace.Root
	}
	for _, dir := range p.getResolvedAddedDirs() {
		if paths.IsWithin(dir, target) {
			return dir
		}
	}
	return ""
}

// listReadableDirs returns the directories outside the project that a session may read.
func (p *Plugin) listReadableDirs(sessions []managedSession) (dirs []string) {
	for _, m := range sessions {
		if dir, err := m.session.ArtifactDir(); err == nil {
			dirs = append(dirs, resolvePath(dir))
		}
	}
	p.mu.Lock()
	providers := p.readableDirProviders
	p.mu.Unlock()
	for _, listDirs := range providers {
		for _, dir := range listDirs() {
			// An untrusted checkout must not make a directory readable by linking a skill to it.
			if p.workspace.Trusted || !paths.IsWithin(p.workspace.Root, dir) && !paths.IsWithin(p.workspace.Project().Root, dir) {
				dirs = append(dirs, resolvePath(dir))
			}
		}
	}
	return dirs
}
