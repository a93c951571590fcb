package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/git"
	"weft/plugins/internal/textutil"
)

const (
	// prefetchDelay prevents the snapshot from competing for the CPU with a turn's first request.
	prefetchDelay    = 50 * time.Millisecond
	progressInterval = 200 * time.Millisecond
	progressKey      = "snapshot"
)

var (
	errNotRepository  = errors.New("the project is not a git repository")
	errHomeRepository = errors.New("the repository root is the home directory")
)

// A project is the snapshot of a git work tree, without its ignored files. It is
// built in the background; until done is closed, only fileCount may be read.
type project struct {
	*snapshot
	workspace  sdk.Workspace
	repository git.Repo
	// gitErr is why there is no snapshot. buildErr is why it is incomplete.
	gitErr, buildErr error
	initialPackSize  int64
	// isOutdated is set once the ignore rules have changed.
	isOutdated   bool
	ignoreInputs ignoreInputs
	submodules   []string // absolute paths

	published atomic.Pointer[snapshot]
	skipDelay func()
	cancel    context.CancelFunc
	done      chan struct{}
}

func (t *tracker) startProject() *project {
	ctx, cancel := context.WithCancel(context.Background())
	delaySkipped := make(chan struct{})
	p := &project{
		workspace: t.workspace, cancel: cancel, done: make(chan struct{}),
		skipDelay: sync.OnceFunc(func() { close(delaySkipped) }),
	}
	t.host.Go(func(pluginCtx context.Context) {
		defer close(p.done)
		defer context.AfterFunc(pluginCtx, cancel)()
		select {
		case <-delaySkipped:
		case <-time.After(prefetchDelay):
		case <-ctx.Done():
		}
		p.buildErr = p.buildSnapshot(ctx, t)
	})
	return p
}

func (p *project) buildSnapshot(ctx context.Context, t *tracker) (err error) {
	root := p.workspace.Root
	if !isRepositoryRoot(root) {
		p.gitErr = errNotRepository
		return nil
	}
	if root == p.workspace.Home { // A dotfiles repository: every other file of the user is untracked in it.
		p.gitErr = errHomeRepository
		return nil
	}
	base := &baseline{
		startTime: time.Now(), ignored: map[string]bool{p.workspace.DataDir: true},
		clean: map[string]gitBlob{}, inputs: ignoreInputs{},
	}
	p.repository, p.gitErr = openRepository(ctx, p.workspace, root)
	if p.gitErr == nil {
		p.gitErr = base.loadRepository(ctx, p.workspace, p.repository)
	}
	if p.gitErr != nil {
		t.logger.Warn("read git repository for the project snapshot", "error", p.gitErr)
		return ctx.Err()
	}
	p.snapshot, err = t.createSnapshot(projectSnapshotName)
	if err != nil {
		return err
	}
	p.published.Store(p.snapshot)
	p.baseline, p.ignoreInputs, p.submodules = base, base.inputs, base.submodules
	// Hard links fail across file systems. The snapshot then depends on the repository's own object files.
	if err := p.createObjectBackup(ctx, base.clean); err != nil {
		t.logger.Warn("hard-link git objects", "error", err)
	}
	excludeIgnored := func(context.Context, []string) (map[string]bool, error) { return base.ignored, nil }
	transitions, err := p.refreshTree(ctx, root, excludeIgnored)
	p.baseline, p.initialPackSize = nil, p.packSize
	if err := errors.Join(err, p.commitLog(), p.syncFiles()); err != nil {
		return err
	}
	if p.packSize > maxPackBytes {
		t.session.Notify(sdk.Notification{
			Level: sdk.LevelWarning, Hint: "commit the large files, or add them to .gitignore",
			Text: fmt.Sprintf("checkpoints: uncommitted files exceed %d MiB, so /undo cannot restore the largest %s",
				maxPackBytes>>20, textutil.FormatCount(countUncopied(transitions), "file")),
		})
	}
	return nil
}

func countUncopied(transitions []transition) (count int) {
	for _, item := range transitions {
		if item.node.Stat.getKind() == kindRegular && item.node.Hash == "" && item.node.Object == "" {
			count++
		}
	}
	return count
}

func (p *project) isBuilt() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// needsRebuild reports whether the snapshot must be recreated. It returns false while the build runs.
func (p *project) needsRebuild() bool {
	switch {
	case !p.isBuilt():
		return false
	case p.buildErr != nil, p.isOutdated:
		return true
	case p.snapshot == nil:
		return errors.Is(p.gitErr, errNotRepository) && isRepositoryRoot(p.workspace.Root)
	}
	return p.packSize-p.initialPackSize > maxPackBytes/4
}

// waitUntilBuilt shows progress in session while it waits.
func (p *project) waitUntilBuilt(ctx context.Context, session sdk.Session) error {
	p.skipDelay()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	clearProgress := func() {}
	defer func() { clearProgress() }()
	for {
		select {
		case <-p.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		text := "Saving a checkpoint before the command runs…"
		if s := p.published.Load(); s != nil && s.fileCount.Load() > 0 {
			text += " " + textutil.FormatCount(int(s.fileCount.Load()), "file")
		}
		session.SetLiveView(progressKey, view.NewText(view.RoleMuted, text))
		clearProgress = func() { session.SetLiveView(progressKey, view.View{}) }
	}
}

// hasSnapshot reports whether the build has finished with a snapshot. It returns false if p is nil.
func (p *project) hasSnapshot() bool { return p != nil && p.isBuilt() && p.snapshot != nil }

// scanWorkTree refreshes the snapshot of the whole work tree, and sets isOutdated if a .gitignore file
// has changed.
func (p *project) scanWorkTree(ctx context.Context) ([]transition, error) {
	root := p.workspace.Root
	if err := checkRootExists(root); err != nil {
		return nil, err
	}
	transitions, err := p.refreshTree(ctx, root, p.classifyPaths)
	for _, item := range transitions {
		if filepath.Base(item.path) == ".gitignore" && item.before.Stat != item.node.Stat {
			p.isOutdated = true
		}
	}
	return transitions, err
}

// invalidateGitBlobs makes the next scan copy the files whose content only git stores.
func (p *project) invalidateGitBlobs() {
	p.roots[p.workspace.Root].walkTree(p.workspace.Root, func(_ string, n *node) { n.Racy = n.Racy || n.Object != "" })
}

// findUncovered returns the paths at path that the snapshot excludes: path itself or,
// if isRecursive, its excluded descendants.
func (p *project) findUncovered(path string, isRecursive bool) (uncovered []string) {
	var n *node
	if p.hasSnapshot() {
		n = p.findNode(p.workspace.Root, path, false)
	}
	if n == nil || n.Excluded {
		return []string{path}
	}
	if isRecursive {
		n.walkTree(path, func(path string, n *node) {
			if n.Excluded {
				uncovered = append(uncovered, path)
			}
		})
	}
	return uncovered
}

// stopBuild cancels the build and closes the snapshot's files. It does nothing if p is nil.
func (p *project) stopBuild() error {
	if p == nil {
		return nil
	}
	p.cancel()
	select {
	case <-p.done:
		return p.close()
	case <-time.After(5 * time.Second): // Host.Go starts no goroutine once the plugin is stopping.
		return nil
	}
}

func checkRootExists(root string) error {
	if stat, _ := statPath(root); stat.getKind() == kindAbsent {
		return sdk.WithHint(fmt.Errorf("the project root %s was moved or deleted", root), "start weft in its new location")
	}
	return nil
}
