package checkpoints

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

// unconvertedFiles is a pathspec for the files to which no content conversion applies
// other than that of line endings, which always changes a file's size.
const unconvertedFiles = ":(attr:!filter !ident !working-tree-encoding)."

func openRepository(ctx context.Context, workspace sdk.Workspace, root string) (git.Repo, error) {
	workspace.Root = root
	repository, err := git.Open(ctx, workspace)
	repository.Env = append(repository.Env, "GIT_LITERAL_PATHSPECS=0")
	return repository, err
}

func isRepositoryRoot(path string) bool {
	_, err := os.Lstat(filepath.Join(path, ".git"))
	return err == nil
}

type gitBlob struct {
	repository, object string
	size               int64
}

// A baseline is what git reports about a work tree and its submodules. Its keys are absolute paths.
type baseline struct {
	startTime  time.Time
	ignored    map[string]bool // includes nested repositories that are not submodules
	clean      map[string]gitBlob
	inputs     ignoreInputs
	submodules []string
}

// findBlob returns the committed blob whose bytes equal those of the file at path, if that is certain.
func (b *baseline) findBlob(path string, stat fileStat) (gitBlob, bool) {
	if b == nil {
		return gitBlob{}, false
	}
	blob, ok := b.clean[path]
	return blob, ok && stat.getKind() == kindRegular && stat.Size == blob.size && isBefore(stat.ChangeTime, b.startTime)
}

func (b *baseline) loadRepository(ctx context.Context, workspace sdk.Workspace, repository git.Repo) error {
	if err := b.inputs.addRepository(ctx, workspace, repository); err != nil {
		return err
	}
	dirty, err := b.loadStatus(ctx, repository)
	if err != nil {
		return err
	}
	// Either fails before the first commit or on missing objects. The files are then copied.
	committed, _ := repository.RunAndSplit(ctx, "", "ls-tree", "-r", "-l", "-z", "HEAD")
	indexed, _ := repository.RunAndSplit(ctx, "", "ls-files", "-v", "-z", "--", unconvertedFiles)
	verified := make(map[string]bool, len(indexed))
	for _, line := range indexed {
		// Other tags mark skip-worktree and assume-unchanged entries, which git status does not check.
		if name, ok := strings.CutPrefix(line, "H "); ok && !dirty[name] {
			verified[name] = true
		}
	}
	for _, line := range committed {
		metadata, name, _ := strings.Cut(line, "\t")
		fields, path := strings.Fields(metadata), filepath.Join(repository.Root, name) // mode, type, object, size
		if len(fields) != 4 {
			continue
		}
		if fields[1] == "commit" && isRepositoryRoot(path) {
			submodule, err := openRepository(ctx, workspace, path)
			b.ignored[path] = err != nil || b.loadRepository(ctx, workspace, submodule) != nil
			b.submodules = append(b.submodules, path)
		} else if size, err := strconv.ParseInt(fields[3], 10, 64); err == nil && verified[name] {
			b.clean[path] = gitBlob{repository.Root, strings.Clone(fields[2]), size}
		}
	}
	return ctx.Err()
}

// loadStatus adds to b.ignored, and returns the relative paths that differ from HEAD.
func (b *baseline) loadStatus(ctx context.Context, repository git.Repo) (map[string]bool, error) {
	lines, err := repository.RunAndSplit(ctx, "", "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	dirty := map[string]bool{}
	for _, line := range lines {
		if len(line) < len("XY p") {
			continue
		}
		// An untracked directory in this listing is a nested repository.
		if name, isDirectory := strings.CutSuffix(line[len("XY "):], "/"); line[0] == '!' || isDirectory {
			b.ignored[filepath.Join(repository.Root, name)] = true
		} else {
			dirty[name] = true
		}
	}
	return dirty, err
}

// readBlobs calls handleBlob with the content of each of states that repository still has.
// It holds about maxFileBytes in memory at a time.
func readBlobs(
	ctx context.Context, repository git.Repo, states []*fileState, handleBlob func(*fileState, []byte) error,
) error {
	for len(states) > 0 {
		var request strings.Builder
		count := 0
		for size := int64(0); count < len(states) && size < maxFileBytes; count++ {
			size += states[count].Stat.Size
			request.WriteString(states[count].Object + "\n")
		}
		output, err := repository.Run(ctx, request.String(), "cat-file", "--batch=%(objectsize)")
		if err != nil {
			return err
		}
		reader := bufio.NewReader(bytes.NewReader(output))
		for _, state := range states[:count] {
			if header, _ := reader.ReadString('\n'); header != fmt.Sprintln(state.Stat.Size) {
				continue // "OBJECT missing", without content
			}
			data := make([]byte, state.Stat.Size+1) // with a trailing line feed
			if _, err := io.ReadFull(reader, data); err != nil {
				return fmt.Errorf("read git object %s: %w", state.Object, err)
			}
			if err := handleBlob(state, data[:state.Stat.Size]); err != nil {
				return err
			}
		}
		states = states[count:]
	}
	return nil
}
