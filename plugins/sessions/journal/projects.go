package journal

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"weft/plugins/sessions/internal/journalfmt"
)

// clockTolerance is the maximum lag of the kernel's coarse clock, which sets file times.
const clockTolerance = 20 * time.Millisecond

// A projectRecord stores a project's last root and the data that identifies it after a move. A
// session's header line contains the key of its record.
type projectRecord struct {
	Root string `json:"root"`
	// DirectoryIDs lists each directory in which one of its sessions was opened.
	DirectoryIDs []string       `json:"directory_ids,omitempty"`
	Git          gitFingerprint `json:"git,omitzero"`
	Sample       fileSample     `json:"sample,omitzero"`
	Updated      time.Time      `json:"updated"`
	// Period and EvidenceScore are set only in a record at [getFormerRootKey]. Period
	// selects sessions by creation time; see [projectEvidence.computeScore] for the score.
	Period        timeRange `json:"period,omitzero"`
	EvidenceScore int       `json:"evidence_score,omitempty"`
}

func (s *store) projectsDir() string { return filepath.Join(s.dataDir, "projects") }

// readProject returns a record with only defaultRoot if none is stored or it is damaged.
func (s *store) readProject(key, defaultRoot string) projectRecord {
	var record projectRecord
	data, err := os.ReadFile(filepath.Join(s.projectsDir(), key))
	if err != nil || json.Unmarshal(data, &record) != nil || record.Root == "" {
		return projectRecord{Root: defaultRoot}
	}
	return record
}

// updateProject records dir as the current root of the project at key. A failure is only logged,
// because sessions without a record are still found by their root.
func (s *store) updateProject(key string, dir *directory) {
	s.writeProject(key, s.readProject(key, dir.path), dir)
}

// writeProject stores record at key, with the path and the identity of dir.
func (s *store) writeProject(key string, record projectRecord, dir *directory) {
	record.Root, record.Git, record.Sample, record.Updated = dir.path, dir.git(), dir.chooseSample(), time.Now()
	if dir.id != "" && !slices.Contains(record.DirectoryIDs, dir.id) {
		record.DirectoryIDs = append(record.DirectoryIDs, dir.id)
	}
	data, err := json.Marshal(record)
	if err == nil {
		err = replaceFile(filepath.Join(s.projectsDir(), key), data)
	}
	if err != nil {
		s.logger.Warn("write project record", "key", key, "error", err)
	}
}

// registerProject returns the key for a new session in root, or "" if root does not exist.
func (s *store) registerProject(root string) string {
	dir := inspectDirectory(root)
	if dir.info == nil {
		return ""
	}
	key := hashText(root + "\x00" + dir.id)
	if s.readProject(key, "").Root == "" {
		s.updateEarlierProjects(dir)
	}
	s.updateProject(key, dir)
	return key
}

// updateEarlierProjects runs for the first session in dir. It updates the records
// from before a move, and creates the record of the sessions that have no key.
func (s *store) updateEarlierProjects(dir *directory) {
	entries, _ := os.ReadDir(s.projectsDir()) // it is absent before the first session
	for _, entry := range entries {
		record := s.readProject(entry.Name(), dir.path)
		if record.Root != dir.path && dir.matchesProject(record) {
			s.updateProject(entry.Name(), dir)
		}
	}
	if key := hashText(dir.path); s.readProject(key, "").Root == "" {
		s.updateProject(key, dir)
	}
}

// matchesProject reports whether the record's sessions belong to the directory.
func (d *directory) matchesProject(record projectRecord) bool {
	switch {
	case slices.Contains(record.DirectoryIDs, d.id):
		return true
	case !d.isAt(record.Root):
		// A copy is a move once its source no longer exists. The copy's age is irrelevant,
		// because it may have been synchronized after the source was last used.
		return d.isCopyOf(record) && findCurrentRoot(record) == ""
	case len(record.DirectoryIDs) == 0:
		return true
	}
	// Another directory is at the same path: a restored backup, a new clone or another project.
	sameRemote := record.Git.Remote != "" && record.Git.Remote == d.git().Remote
	return (record.Git == gitFingerprint{} || sameRemote || d.isCopyOf(record)) && findRenamedSibling(record) == ""
}

func (d *directory) isCopyOf(record projectRecord) bool {
	sameReflog := record.Git.Reflog != "" && record.Git.Reflog == d.git().Reflog
	return sameReflog || record.Sample.Name != "" && record.Sample == d.readFileSample(record.Sample.Name)
}

// findCurrentRoot returns the root of record's project if it is record.Root or a sibling of it, and ""
// otherwise.
func findCurrentRoot(record projectRecord) string {
	last := inspectDirectory(record.Root)
	if last.info != nil && last.matchesProject(record) {
		return record.Root
	}
	return findRenamedSibling(record)
}

func findRenamedSibling(record projectRecord) string {
	if len(record.DirectoryIDs) == 0 {
		return ""
	}
	parent := filepath.Dir(record.Root)
	entries, _ := os.ReadDir(parent) // an unreadable parent has no known siblings
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if entry.IsDir() && slices.Contains(record.DirectoryIDs, inspectDirectory(path).id) {
			return path
		}
	}
	return ""
}

// FindProjectRoot implements [sdk.Store].
func (s *store) FindProjectRoot(id string) string {
	first, ok := s.readFirstLine(id)
	if !ok {
		return ""
	}
	return s.findProjectRoot(first, inspectDirectory(s.root))
}

func (s *store) findProjectRoot(first journalfmt.FirstLine, current *directory) string {
	record := s.readProject(s.resolveProjectKey(first, current), first.Root)
	if current.matchesProject(record) {
		return current.path
	}
	return cmp.Or(findCurrentRoot(record), current.path)
}

// updateSessionProject updates the record of a session that is being opened in the store's project.
func (s *store) updateSessionProject(id string) {
	first, ok := s.readFirstLine(id)
	current := inspectDirectory(s.root)
	if ok && current.info != nil && s.findProjectRoot(first, current) == s.root {
		s.updateProject(s.resolveProjectKey(first, current), current)
	}
}

func (s *store) readFirstLine(id string) (first journalfmt.FirstLine, ok bool) {
	dir, ok := s.resolveSessionDir(id)
	if !ok {
		return first, false
	}
	file, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return first, false
	}
	defer file.Close()
	line, _ := readHeaderLine(file) // an incomplete line fails to decode
	first, err = journalfmt.DecodeHeader(line)
	return first, err == nil && first.Root != ""
}
