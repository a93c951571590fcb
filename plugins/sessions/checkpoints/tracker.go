package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

const (
	gapIgnored = "Of ignored files and files outside the project, only those that a command names are recorded."
	// heartbeatInterval is the precision with which the time of a crash is known.
	heartbeatInterval = 100 * time.Millisecond
)

// A tracker records one session's changes.
type tracker struct {
	session   sdk.Session
	workspace sdk.Workspace
	host      sdk.Host
	logger    *slog.Logger
	// getRootSession returns the session to which this session's changes are attributed.
	getRootSession func() sdk.Session

	mu            sync.Mutex
	ledger        *ledger   // nil until it is needed
	project       *project  // nil until the first turn
	namedSnapshot *snapshot // the paths named by this turn's calls; nil until the first call
	turnSeq       int64     // the generation at the turn's first call that may write, or 0
	runningCalls  []*trackedCall
	// recordedVersions holds the versions recorded so far in one pass over the running
	// calls. It deduplicates a change that several snapshots find.
	recordedVersions map[string]version
	lineCountCache   map[[2]version]string // caches formatLineCounts by the versions before and after
}

// A trackedCall is a running tool call that may write, or the background job that it
// started. The exported fields are logged, for crash recovery.
type trackedCall struct {
	Seq, Turn    int64
	StartTime    time.Time
	LastEntry    int      // the ledger's last entry at StartTime
	Roots        []string // in the snapshot of named paths
	ScansProject bool
	IsJob        bool
	// Ambiguity, if set, is copied to every change that the call records from then on.
	Ambiguity string

	id            string
	caller        sdk.Session
	crashTime     time.Time // set during recovery
	stopHeartbeat func()
}

func (t *tracker) openLedger() (err error) {
	if t.ledger != nil {
		return nil
	}
	dir, err := t.session.ArtifactDir()
	if err != nil {
		return err
	}
	state, err := t.session.State()
	if err != nil {
		return err
	}
	l, err := openLedger(filepath.Join(dir, "checkpoints"))
	if err != nil {
		return err
	}
	l.rebasePaths(t.workspace, state)
	t.ledger = l
	if l.corruptCount > 0 {
		notifyWarning(t.session, fmt.Errorf("%s could not be read, and cannot be undone",
			textutil.FormatCount(l.corruptCount, "record")))
	}
	return nil
}

// withLedger calls action with the ledger, after recording the changes of background jobs.
func (t *tracker) withLedger(action func(*ledger, sdk.State) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	notifyWarning(t.session, t.recordJobs(context.Background()))
	state, err := t.session.State()
	if err != nil {
		return err
	}
	// ArtifactDir would store a session that has no items.
	if _, hasRestored := t.session.Load(pendingKey); !hasRestored && t.ledger == nil && len(state.Items) == 0 {
		return action(&ledger{}, state)
	}
	if err := t.openLedger(); err != nil {
		return err
	}
	return action(t.ledger, state)
}

// beginTurn starts the project's snapshot, which then runs while the model streams.
func (t *tracker) beginTurn(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turnSeq = 0
	err := t.recordJobs(ctx)
	if t.project != nil && t.project.isBuilt() && t.project.gitErr != nil && len(t.runningCalls) == 0 {
		t.project = nil // The cause may have been fixed.
	}
	return errors.Join(err, t.ensureProject())
}

func (t *tracker) ensureProject() (err error) {
	isInUse := slices.ContainsFunc(t.runningCalls, func(c *trackedCall) bool { return c.ScansProject })
	if t.project == nil || !isInUse && t.project.needsRebuild() {
		err = t.project.stopBuild()
		t.project = t.startProject()
	}
	return err
}

func (t *tracker) endTurn(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.recordJobs(ctx)
	for _, c := range t.runningCalls {
		if c.IsJob {
			c.Ambiguity = ambiguityJob
		}
	}
	if len(t.runningCalls) > 0 {
		return errors.Join(err, t.commitLogs())
	}
	if t.namedSnapshot != nil {
		// The copies of named files that did not change may contain secrets.
		err = errors.Join(err, t.namedSnapshot.close(), os.Remove(t.namedSnapshot.log.Name()),
			os.Remove(t.namedSnapshot.pack.Name()))
		t.namedSnapshot = nil
	}
	return err
}

// lockWithProject acquires t.mu with a project whose build has finished, unless ctx ends first.
func (t *tracker) lockWithProject(ctx context.Context, caller sdk.Session) error {
	t.mu.Lock()
	notifyWarning(t.session, t.ensureProject())
	for !t.project.isBuilt() {
		building := t.project
		t.mu.Unlock()
		if err := building.waitUntilBuilt(ctx, caller); err != nil {
			return err
		}
		t.mu.Lock()
		if t.project == nil {
			t.project = t.startProject()
		}
	}
	return nil
}

// beginCall returns once the state of everything that the call may write is on
// disk. Unless ctx has ended, the call is registered even after an error.
func (t *tracker) beginCall(ctx context.Context, caller sdk.Session, id string, target writeTargets) error {
	if !target.isUnbounded {
		t.mu.Lock()
	} else if err := t.lockWithProject(ctx, caller); err != nil {
		return err
	}
	defer t.mu.Unlock()
	// A scan that stopped halfway would leave the snapshot inconsistent.
	ctx = context.WithoutCancel(ctx)
	state, err := t.session.State()
	if err := errors.Join(err, t.openLedger()); err != nil {
		return err
	}
	if t.namedSnapshot == nil {
		t.namedSnapshot, err = t.createSnapshot(namedSnapshotName)
		if err != nil {
			return err
		}
	}
	notifyWarning(t.session, t.recordRunning(ctx))
	t.turnSeq = cmp.Or(t.turnSeq, state.Generation)
	c := &trackedCall{
		id: id, caller: caller, Seq: state.Generation, Turn: t.turnSeq, StartTime: time.Now(), LastEntry: t.ledger.lastNumber,
	}
	err = t.prepareCall(ctx, c, target)
	c.stopHeartbeat = t.startHeartbeat()
	t.runningCalls = append(t.runningCalls, c)
	return errors.Join(err, t.commitLogs())
}

// prepareCall refreshes the snapshots for c. The changes that it finds were
// made while no call ran, so they are the user's and are not recorded.
func (t *tracker) prepareCall(ctx context.Context, c *trackedCall, target writeTargets) (err error) {
	c.ScansProject = target.isUnbounded && t.project.hasSnapshot()
	if c.ScansProject {
		err = t.refreshProject(ctx, target.mayDeleteObjects)
	}
	c.Roots = target.resolveRoots(t.workspace, t.project)
	packSize := t.namedSnapshot.packSize
	for _, root := range c.Roots {
		_, refreshErr := t.namedSnapshot.refreshTree(ctx, root, t.excludeOversized)
		err = cmp.Or(err, refreshErr)
	}
	if !target.isUnbounded {
		return err
	}
	if t.namedSnapshot.packSize > packSize {
		err = errors.Join(err, t.namedSnapshot.commitLog(), t.namedSnapshot.syncFiles())
	}
	return cmp.Or(err, t.project.buildErr, t.recordGaps(c))
}

func (t *tracker) refreshProject(ctx context.Context, mayDeleteObjects bool) error {
	if mayDeleteObjects {
		t.project.invalidateGitBlobs()
	}
	packSize := t.project.packSize
	_, err := t.project.scanWorkTree(ctx)
	if err == nil {
		err = t.project.includeUnignored(ctx)
	}
	if t.project.packSize > packSize {
		err = errors.Join(err, t.project.commitLog(), t.project.syncFiles())
	}
	return err
}

// recordGaps adds an entry for each limitation of the snapshots of c, once in a turn.
func (t *tracker) recordGaps(c *trackedCall) (err error) {
	gaps := []string{gapIgnored}
	for _, root := range c.Roots {
		switch {
		case !t.namedSnapshot.roots[root].Excluded:
		case root == t.workspace.Dir && t.project.gitErr != nil:
			gaps = append(gaps, fmt.Sprintf("Only files that a command names are recorded: the working directory is "+
				"too large to copy, and %v.", t.project.gitErr))
		default:
			gaps = append(gaps, fmt.Sprintf("Changes in %s are not recorded: it has over %d files or %d MiB.",
				t.workspace.DisplayPath(root), maxNamedEntries, maxNamedBytes>>20))
		}
	}
	for _, gap := range gaps {
		if !slices.ContainsFunc(t.ledger.entries, func(e *entry) bool { return e.Turn == c.Turn && e.Gap == gap }) {
			err = errors.Join(err, t.addEntry(&entry{Seq: c.Seq, Turn: c.Turn, Gap: gap}))
		}
	}
	return err
}

// startHeartbeat updates the log's modification time every heartbeatInterval until stop is called.
func (t *tracker) startHeartbeat() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	logPath := t.namedSnapshot.log.Name()
	t.host.Go(func(pluginCtx context.Context) {
		for ticks := time.Tick(heartbeatInterval); ; {
			select {
			case now := <-ticks:
				_ = os.Chtimes(logPath, now, now) // A missed heartbeat only marks more files in the preview.
			case <-ctx.Done():
				return
			case <-pluginCtx.Done():
				return
			}
		}
	})
	return cancel
}

func (t *tracker) findCall(caller sdk.Session, id string) int {
	return slices.IndexFunc(t.runningCalls, func(c *trackedCall) bool {
		return !c.IsJob && c.id == id && c.caller.ID() == caller.ID()
	})
}

// detachJob adds a job that keeps recording for the call with this id after that call has returned.
func (t *tracker) detachJob(caller sdk.Session, id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.findCall(caller, id); i >= 0 {
		job := *t.runningCalls[i]
		job.IsJob = true
		t.runningCalls = append(t.runningCalls, &job)
	}
}

func (t *tracker) endCall(ctx context.Context, caller sdk.Session, id string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := t.findCall(caller, id)
	if i < 0 {
		return nil
	}
	ended := t.runningCalls[i]
	defer ended.stopHeartbeat()
	err := t.recordRunning(ctx)
	t.runningCalls = slices.DeleteFunc(t.runningCalls, func(c *trackedCall) bool { return c == ended })
	return errors.Join(err, t.commitLogs())
}

// commitLogs writes the scanned states, and then the set of running calls that depends on them.
func (t *tracker) commitLogs() (err error) {
	if t.project.hasSnapshot() {
		err = t.project.commitLog()
	}
	t.namedSnapshot.appendRecord(logRecord{HasCalls: true, Calls: t.runningCalls})
	return errors.Join(err, t.namedSnapshot.commitLog())
}

func (t *tracker) close(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := errors.Join(t.recordRunning(ctx), t.project.stopBuild(), t.namedSnapshot.close())
	if t.project.hasSnapshot() || t.namedSnapshot != nil || t.ledger != nil {
		err = errors.Join(err, t.removeSnapshots())
	}
	t.project, t.namedSnapshot, t.runningCalls = nil, nil, nil
	return err
}
