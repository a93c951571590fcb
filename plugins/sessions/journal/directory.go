package journal

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/djherbis/times"

	"weft/kernel/sdk/textfile"
)

const (
	// maxGitFileBytes bounds the prefix that is read of a repository's config and reflog.
	maxGitFileBytes = 16 << 10
	// maxSampleCandidates bounds the directory entries from which a sample file is chosen.
	maxSampleCandidates = 64
)

// remotePattern captures the last two components of the first remote's URL, which are the same for
// every transport and contain no credentials.
var remotePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*url\s*=.*?([^/:@\s]+/[^/\s]+?)(?:\.git)?/?\s*$`)
})

// A directory is the current file system state of a project root.
type directory struct {
	path string
	// id combines the inode number and the birth time, which a rename preserves and a copy does not. It is
	// empty without a birth time, because inode numbers are reused.
	id        string
	birthTime time.Time
	info      os.FileInfo // nil if path does not exist
	git       func() gitFingerprint
}

// A gitFingerprint distinguishes repositories without running git.
type gitFingerprint struct {
	// Reflog is a hash of the first entry of HEAD's reflog. A copy keeps it, and a clone does not.
	Reflog string `json:"reflog,omitempty"`
	Remote string `json:"remote,omitempty"`
}

// A fileSample identifies a copy that kept modification times, as mv makes across file systems.
type fileSample struct {
	Name       string `json:"name"`
	Size       int64  `json:"size"`
	ModifiedNs int64  `json:"modified_ns"`
}

func inspectDirectory(path string) *directory {
	dir := &directory{path: path, git: sync.OnceValue(func() gitFingerprint { return readGitFingerprint(path) })}
	info, err := os.Stat(path)
	if err != nil {
		return dir
	}
	dir.info = info
	stamps, err := times.Stat(path)
	stat, isUnix := info.Sys().(*syscall.Stat_t)
	if err == nil && isUnix && stamps.HasBirthTime() {
		dir.birthTime = stamps.BirthTime()
		dir.id = fmt.Sprintf("%d-%d", stat.Ino, dir.birthTime.UnixNano())
	}
	return dir
}

func hashText(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func readGitFingerprint(root string) (fingerprint gitFingerprint) {
	reflog, _ := textfile.Read(filepath.Join(root, ".git", "logs", "HEAD"), maxGitFileBytes)
	if firstEntry, _, found := strings.Cut(reflog, "\n"); found {
		fingerprint.Reflog = hashText(firstEntry)
	}
	config, _ := textfile.Read(filepath.Join(root, ".git", "config"), maxGitFileBytes)
	if match := remotePattern().FindStringSubmatch(config); match != nil {
		fingerprint.Remote = hashText(match[1])
	}
	return fingerprint
}

// isAt reports whether path resolves to the directory, following symbolic links.
func (d *directory) isAt(path string) bool {
	if path == d.path {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && d.info != nil && os.SameFile(info, d.info)
}

// readFileSample returns the zero value for a file with a whole-second time, which
// may come from an archive that was extracted more than once.
func (d *directory) readFileSample(name string) fileSample {
	info, err := os.Lstat(filepath.Join(d.path, name))
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Nanosecond() == 0 {
		return fileSample{}
	}
	return fileSample{Name: name, Size: info.Size(), ModifiedNs: info.ModTime().UnixNano()}
}

// chooseSample picks a file that is unlikely to change: one that git writes only
// once, or else the oldest at the top level.
func (d *directory) chooseSample() fileSample {
	oldest := d.readFileSample(".git/description")
	if oldest.Name != "" {
		return oldest
	}
	file, err := os.Open(d.path)
	if err != nil {
		return oldest
	}
	defer file.Close()
	names, _ := file.Readdirnames(maxSampleCandidates) // an empty directory has no sample
	for _, name := range names {
		sample := d.readFileSample(name)
		if sample.Name != "" && (oldest.Name == "" || sample.ModifiedNs < oldest.ModifiedNs) {
			oldest = sample
		}
	}
	return oldest
}
