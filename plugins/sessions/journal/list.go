package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

// maxHeaderBytes bounds the read of a file that has no line feed.
const maxHeaderBytes = 64 << 10

// headerBatchSize is the number of headers that List reads concurrently.
const headerBatchSize = 256

// damagedTitlePrefix starts the listed title of a session whose header cannot be decoded.
const damagedTitlePrefix = "(damaged)"

// A sessionsDirFD is a file descriptor of the sessions directory. List accesses thousands of files, so
// it uses system calls relative to this descriptor.
type sessionsDirFD int

// List implements [sdk.Store]. It includes sessions in a newer format, so that --continue reports why
// it cannot open the newest session instead of silently opening an older one.
func (s *store) List(query sdk.SessionQuery) ([]sdk.SessionListing, error) {
	dir, err := os.Open(s.sessionsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, s.wrapStorageError("list the sessions", err)
	}
	defer dir.Close()
	ids, err := dir.Readdirnames(0)
	if err != nil {
		return nil, s.wrapStorageError("list the sessions", err)
	}
	filter := &listFilter{store: s, sessions: sessionsDirFD(dir.Fd()), query: query, project: inspectDirectory(query.Root)}
	if query.Unseen {
		ids = slices.DeleteFunc(ids, func(id string) bool { return !s.isUnseen(filter.sessions, id) })
	}
	found := filter.collectListings(filter.sessions.sortNewestFirst(ids, filepath.Join(s.dataDir, timeCacheName)))
	iter.ForEach(found, func(listing *sdk.SessionListing) {
		listing.Title = strings.TrimSpace(listing.Title + " " + readTitle(s.ArtifactDir(listing.ID)))
		listing.Root = cmp.Or(query.Root, listing.Root)
	})
	return found, nil
}

// A listFilter applies one query to candidates.
type listFilter struct {
	store    *store
	sessions sessionsDirFD
	query    sdk.SessionQuery
	project  *directory // at query.Root
	// matchers caches a func() projectMatcher for each project key, or for each root if there is no key.
	matchers      sync.Map
	associateOnce sync.Once
}

// collectListings returns the candidates that match the query, up to its limit.
func (f *listFilter) collectListings(candidates []listCandidate) (listings []sdk.SessionListing) {
	for batch := range slices.Chunk(candidates, headerBatchSize) {
		for _, match := range iter.Map(batch, f.matchCandidate) {
			if match == nil {
				continue
			}
			listings = append(listings, *match)
			if len(listings) == f.query.Limit {
				return listings
			}
		}
	}
	return listings
}

// matchCandidate returns the listing of c, or nil if the query excludes it.
func (f *listFilter) matchCandidate(c *listCandidate) *sdk.SessionListing {
	fd, err := unix.Openat(int(f.sessions), c.id+"/"+journalName, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	line, err := readHeaderLine(fileDescriptor(fd))
	if len(line) == 0 {
		return nil
	}
	// Most sessions may belong to other projects, so extract two fields before decoding the whole header.
	partialHeader := journalfmt.FirstLine{Project: extractStringField(line, "project"),
		Root: extractStringField(line, "root")}
	if f.query.Root != "" && partialHeader.Root != "" && !f.getMatcher(partialHeader)(line) {
		return nil
	}
	first, decodeErr := journalfmt.DecodeHeader(line)
	match := &sdk.SessionListing{Header: first.Header, UpdatedAt: time.Unix(0, c.updatedNs)}
	if err != nil || decodeErr != nil {
		// A session with an unknown root may belong to any project. It appears in every unlimited listing, but
		// is never selected as a project's newest session.
		if partialHeader.Root == "" && f.query.Limit > 0 {
			return nil
		}
		match.Header, match.Title = sdk.Header{
			Root: cmp.Or(partialHeader.Root, f.query.Root), Kind: sdk.KindUser,
		}, damagedTitlePrefix
	}
	if f.query.Root != "" && match.Root == "" || f.query.Kind != "" && match.Kind != f.query.Kind {
		return nil
	}
	match.ID = c.id
	return match
}

// A projectMatcher reports whether the session with headerLine belongs to the queried project.
type projectMatcher func(headerLine []byte) bool

func (f *listFilter) getMatcher(first journalfmt.FirstLine) projectMatcher {
	cacheKey := cmp.Or(first.Project, first.Root)
	load, found := f.matchers.Load(cacheKey)
	if !found {
		load, _ = f.matchers.LoadOrStore(cacheKey, sync.OnceValue(func() projectMatcher { return f.newMatcher(first) }))
	}
	return load.(func() projectMatcher)()
}

func (f *listFilter) newMatcher(first journalfmt.FirstLine) projectMatcher {
	matchesKey := func(key string) bool { return f.project.matchesProject(f.store.readProject(key, first.Root)) }
	if isValidID(first.Project) {
		matches := matchesKey(first.Project)
		return func([]byte) bool { return matches }
	}
	resolveKey := f.store.newKeyResolver(first.Root, f.project, func() {
		f.associateOnce.Do(func() { f.store.associateFormerRoots(f.project) })
	})
	rootKey := hashText(first.Root)
	matchesRoot := matchesKey(rootKey)
	matchesFormerRoot := sync.OnceValue(func() bool { return matchesKey(getFormerRootKey(first.Root)) })
	return func(headerLine []byte) bool {
		if resolveKey(gjson.GetBytes(headerLine, "created").Time()) == rootKey {
			return matchesRoot
		}
		return matchesFormerRoot()
	}
}

// extractStringField finds a string field of a header even if the rest of the line is damaged.
func extractStringField(line []byte, name string) string {
	_, rest, _ := bytes.Cut(line, []byte(`"`+name+`":`))
	if value := gjson.ParseBytes(rest); gjson.Valid(value.Raw) {
		return value.Str
	}
	return ""
}

type fileDescriptor int

func (d fileDescriptor) ReadAt(p []byte, offset int64) (int, error) {
	n, err := unix.Pread(int(d), p, offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return max(n, 0), err
}

func readHeaderLine(file io.ReaderAt) ([]byte, error) {
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, maxHeaderBytes), 512).ReadBytes('\n')
}
