package journal

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/djherbis/times"
	"github.com/sourcegraph/conc/iter"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/sessions/internal/journalfmt"
)

// A session that was stored without a project key records only the path of its
// project. This file matches such a path, once vacated, to the moved directory.

const (
	maxEvidenceSessions = 8
	maxEvidenceBytes    = 256 << 10 // for each journal or reflog
	maxEvidencePaths    = 64
	shortCommitLength   = 7
)

var commitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
})

// A timeRange includes Start and excludes End. The zero value is empty.
type timeRange struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

func (r timeRange) contains(at time.Time) bool { return !at.Before(r.Start) && at.Before(r.End) }

// getFormerRootKey returns the key of the record that associates the keyless sessions of root with a moved directory.
func getFormerRootKey(root string) string { return hashText(root + "\x00former") }

// getPossiblePeriod returns the period in which the directory can have been at oldPath: from its
// creation until its last status change, or until the creation of the directory now at oldPath.
// A rename sets the status change time, and later changes only extend the period.
// The period is empty unless the two paths share their parent or their base name.
func (d *directory) getPossiblePeriod(oldPath string) timeRange {
	related := filepath.Dir(oldPath) == filepath.Dir(d.path) || filepath.Base(oldPath) == filepath.Base(d.path)
	if !related || d.id == "" || d.isAt(oldPath) {
		return timeRange{}
	}
	period := timeRange{Start: d.birthTime}
	for _, stamps := range d.statUnsharedAncestors(oldPath) {
		if updatedNs := stamps.ChangeTime().Add(clockTolerance); updatedNs.After(period.End) {
			period.End = updatedNs
		}
	}
	if occupant := inspectDirectory(oldPath); occupant.info != nil && occupant.birthTime.Before(period.End) {
		period.End = occupant.birthTime
	}
	return period
}

// statUnsharedAncestors returns the times of the directory and of each ancestor that does not contain oldPath.
func (d *directory) statUnsharedAncestors(oldPath string) (stamps []times.Timespec) {
	for path := d.path; path != filepath.Dir(path) && !strings.HasPrefix(oldPath, path+"/"); path = filepath.Dir(path) {
		if stamp, err := times.Stat(path); err == nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps
}

// hasRenameTimestamps reports whether the last change can have been a rename, which leaves the
// modification time unchanged. Adding a file erases this evidence, so it is never required.
func (d *directory) hasRenameTimestamps(oldPath string) bool {
	return slices.ContainsFunc(d.statUnsharedAncestors(oldPath), func(stamp times.Timespec) bool {
		return stamp.ChangeTime().After(stamp.ModTime())
	})
}

// projectEvidence is what the journals of one root record about the project's content.
type projectEvidence struct {
	paths   map[string]bool // relative to the root
	commits map[string]bool // abbreviated to shortCommitLength
}

func (s *store) readProjectEvidence(root string, headers []sdk.Header) projectEvidence {
	evidence := projectEvidence{paths: map[string]bool{}, commits: map[string]bool{}}
	pathPattern := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(root, "\ufffd")) + `/([^"\\\s:<>]*[\pL\pN])`)
	for _, header := range headers[:min(len(headers), maxEvidenceSessions)] {
		text, _ := textfile.Read(filepath.Join(s.ArtifactDir(header.ID), journalName), maxEvidenceBytes)
		for _, match := range pathPattern.FindAllStringSubmatch(text, -1) {
			if len(evidence.paths) < maxEvidencePaths && filepath.IsLocal(match[1]) {
				evidence.paths[match[1]] = true
			}
		}
		for _, commit := range commitPattern().FindAllString(text, -1) {
			evidence.commits[commit[:shortCommitLength]] = true
		}
	}
	return evidence
}

// computeScore returns the number of recorded paths that exist in dir, or 0 if fewer than
// half do. A recorded commit in dir's reflog outweighs any number of paths.
func (e projectEvidence) computeScore(dir *directory) (score int) {
	for path := range e.paths {
		if _, err := os.Lstat(filepath.Join(dir.path, path)); err == nil {
			score++
		}
	}
	if 2*score < len(e.paths) {
		score = 0
	}
	reflog, _ := textfile.Read(filepath.Join(dir.path, ".git", "logs", "HEAD"), maxEvidenceBytes)
	for entry := range strings.Lines(reflog) {
		_, commit, _ := strings.Cut(entry, " ")
		if len(commit) > shortCommitLength && e.commits[commit[:shortCommitLength]] {
			return score + maxEvidencePaths + 1
		}
	}
	return score
}

// headersByRoot groups session headers by their root, newest first.
type headersByRoot map[string][]journalfmt.FirstLine

func (s *store) readAllHeaders() headersByRoot {
	entries, _ := os.ReadDir(s.sessionsDir()) // the directory is absent before the first session
	lines := iter.Map(entries, func(entry *os.DirEntry) journalfmt.FirstLine {
		first, _ := s.readFirstLine((*entry).Name())
		first.ID = (*entry).Name()
		return first
	})
	slices.SortFunc(lines, func(a, b journalfmt.FirstLine) int { return b.Created.Compare(a.Created) })
	headers := headersByRoot{}
	for _, first := range lines {
		headers[first.Root] = append(headers[first.Root], first)
	}
	return headers
}

// selectMovable returns the keyless sessions of root that can have been created in dir.
// It returns nil if a session shows that dir was already at its current path.
func (h headersByRoot) selectMovable(root string, dir *directory) (movable []sdk.Header) {
	period := dir.getPossiblePeriod(root)
	for _, first := range h[root] {
		if first.Project == "" && period.contains(first.Created) {
			movable = append(movable, first.Header)
		}
	}
	if len(movable) == 0 {
		return nil
	}
	before := timeRange{Start: dir.birthTime, End: movable[len(movable)-1].Created}
	if slices.ContainsFunc(h[dir.path], func(first journalfmt.FirstLine) bool { return before.contains(first.Created) }) {
		return nil
	}
	return movable
}

// matchFormerRoot reports whether dir matches the sessions of root better than every sibling of root does.
func (s *store) matchFormerRoot(root string, dir *directory, headers headersByRoot) (score int, matches bool) {
	movable := headers.selectMovable(root, dir)
	if len(movable) == 0 {
		return 0, false
	}
	evidence := s.readProjectEvidence(root, movable)
	computeRank := func(candidate *directory) int {
		rank := 2 * evidence.computeScore(candidate)
		if candidate.hasRenameTimestamps(root) {
			rank++
		}
		return rank
	}
	rank := computeRank(dir)
	if rank == 0 && len(evidence.paths) > 0 {
		return 0, false
	}
	entries, _ := os.ReadDir(filepath.Dir(root)) // the parent may have moved too
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(root), entry.Name())
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(dir.path+"/", path+"/") {
			continue
		}
		sibling := inspectDirectory(path)
		if len(headers.selectMovable(root, sibling)) > 0 && computeRank(sibling) >= rank {
			return 0, false
		}
	}
	return rank / 2, true
}

// associateFormerRoots stores a record for each vacated root whose keyless sessions belong to dir.
// A match without content evidence is accepted only if it is the only match, and
// a later match with content evidence replaces it.
func (s *store) associateFormerRoots(dir *directory) {
	headers := s.readAllHeaders()
	scoreByRoot := map[string]int{}
	associatedCount := 0
	for root := range headers {
		previous := s.readProject(getFormerRootKey(root), "")
		if previous.Root != "" && dir.matchesProject(previous) {
			associatedCount++
			continue
		}
		if !s.needsAssociation(root, previous) {
			continue
		}
		score, matches := s.matchFormerRoot(root, dir, headers)
		if matches && (previous.Root == "" || score > 0) {
			scoreByRoot[root] = score
		}
	}
	for root, score := range scoreByRoot {
		if score > 0 || len(scoreByRoot)+associatedCount == 1 {
			s.writeProject(getFormerRootKey(root), projectRecord{Period: dir.getPossiblePeriod(root), EvidenceScore: score}, dir)
		}
	}
}

// needsAssociation reports whether no record identifies the directory that left root.
// association is the record at [getFormerRootKey].
func (s *store) needsAssociation(root string, association projectRecord) bool {
	record := s.readProject(hashText(root), root)
	isIdentified := len(record.DirectoryIDs) > 0 && findCurrentRoot(record) != root
	return association.EvidenceScore == 0 && !isIdentified
}

// resolveProjectKey returns the key of the record that applies to the session with the header first.
func (s *store) resolveProjectKey(first journalfmt.FirstLine, dir *directory) string {
	if isValidID(first.Project) {
		return first.Project
	}
	return s.newKeyResolver(first.Root, dir, func() { s.associateFormerRoots(dir) })(first.Created)
}

// newKeyResolver returns a function that maps the creation time of a keyless session of root to its
// record key. Because associate reads every header, it runs only for a session that can have been created in dir.
func (s *store) newKeyResolver(root string, dir *directory, associate func()) func(created time.Time) string {
	rootKey, formerKey := hashText(root), getFormerRootKey(root)
	stored, possiblePeriod := s.readProject(formerKey, ""), dir.getPossiblePeriod(root)
	updateAssociation := sync.OnceValue(func() projectRecord {
		if slices.Contains(stored.DirectoryIDs, dir.id) || !s.needsAssociation(root, stored) {
			return stored
		}
		associate()
		return s.readProject(formerKey, "")
	})
	return func(created time.Time) string {
		association := stored
		if possiblePeriod.contains(created) {
			association = updateAssociation()
		}
		if association.Period.contains(created) {
			return formerKey
		}
		return rootKey
	}
}
