package checkpoints

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/plugins/internal/git"
)

const sha256HexLength = 64

// getObjectBackupDir returns the path of a bare repository of hard links to the object files
// that the snapshot refers to. The links remain valid if a command deletes or prunes the originals.
func (p *project) getObjectBackupDir() string {
	return filepath.Join(filepath.Dir(p.log.Name()), "objects.git")
}

// createObjectBackup links the pack files of each repository, and the loose objects among blobs.
func (p *project) createObjectBackup(ctx context.Context, blobs map[string]gitBlob) error {
	backupDir := p.getObjectBackupDir()
	if err := os.RemoveAll(backupDir); err != nil {
		return err
	}
	objectsByRepository, config := map[string]map[string]bool{}, ""
	for _, blob := range blobs {
		if objectsByRepository[blob.repository] == nil {
			objectsByRepository[blob.repository] = map[string]bool{}
		}
		objectsByRepository[blob.repository][blob.object] = true
		if len(blob.object) == sha256HexLength {
			config = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
		}
	}
	if err := os.MkdirAll(filepath.Join(backupDir, "refs"), 0o700); err != nil {
		return err
	}
	for name, content := range map[string]string{"HEAD": "ref: refs/heads/main\n", "config": config} {
		if err := os.WriteFile(filepath.Join(backupDir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	for root, objects := range objectsByRepository {
		repository := p.repository
		repository.Root = root
		if err := linkObjects(ctx, repository, objects, filepath.Join(backupDir, "objects")); err != nil {
			return err
		}
	}
	return nil
}

func linkObjects(ctx context.Context, repository git.Repo, objects map[string]bool, targetDir string) error {
	output, err := repository.Run(ctx, "", "rev-parse", "--git-path", "objects")
	if err != nil {
		return err
	}
	sourceDir := strings.TrimSuffix(string(output), "\n")
	if !filepath.IsAbs(sourceDir) {
		sourceDir = filepath.Join(repository.Root, sourceDir)
	}
	return fs.WalkDir(os.DirFS(sourceDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, ctx.Err())
		}
		isPackFile := strings.HasSuffix(name, ".pack") || strings.HasSuffix(name, ".idx")
		if !isPackFile && !objects[strings.Replace(name, "/", "", 1)] {
			return nil
		}
		target := filepath.Join(targetDir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.Link(filepath.Join(sourceDir, name), target); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// storeBlobs writes the content of states to store and sets their Hash. It reads from
// the repository at root, and from the backup whatever that repository no longer has.
func (p *project) storeBlobs(ctx context.Context, root string, states []*fileState, store *blobStore) error {
	storeContent := func(state *fileState, data []byte) error {
		hash := computeHash(data)
		if err := store.writeContent(hash, data); err != nil {
			return err
		}
		state.Hash = hash
		return nil
	}
	repository := p.repository
	repository.Root = root
	err := readBlobs(ctx, repository, states, storeContent)
	missing := slices.DeleteFunc(slices.Clone(states), func(state *fileState) bool { return state.Hash != "" })
	repository.Root = p.getObjectBackupDir()
	repository.Env = append(slices.Clip(repository.Env), "GIT_DIR=.")
	if readBlobs(ctx, repository, missing, storeContent) == nil {
		return nil
	}
	return err // Without a backup, the preview marks the missing files as not restorable.
}
