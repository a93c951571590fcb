package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"weft/plugins/internal/git"
)

// listIndex maps each path in the index to its "MODE OBJECT STAGE".
func listIndex(ctx context.Context, repo git.Repo) (map[string]string, error) {
	lines, err := repo.RunAndSplit(ctx, "", "ls-files", "-z", "--stage")
	index := map[string]string{}
	for _, line := range lines {
		entry, path, _ := strings.Cut(line, "\t")
		index[path] = entry
	}
	return index, err
}

// listFilteredFiles returns the checked-out regular files that have a filter attribute.
func listFilteredFiles(ctx context.Context, repo git.Repo) (paths []string, _ error) {
	tracked, err := repo.Run(ctx, "", "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	out, err := repo.Run(ctx, string(tracked), "check-attr", "-z", "--stdin", "filter")
	fields := strings.Split(string(out), "\x00") // path, attribute, value
	for i := 0; i+2 < len(fields); i += 3 {
		path, driver := fields[i], fields[i+2]
		if driver == "unspecified" || driver == "unset" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(repo.Root, path)); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// copyFilteredFiles replaces the stored form of each filtered file, such as an LFS
// pointer, with the working copy in source, so that no filter has to run. It returns
// the paths for which source has no unmodified copy, or that exceed maxCopiedBytes.
func copyFilteredFiles(ctx context.Context, worktree, source git.Repo, modified []fileChange) (unfiltered []string, _ error) {
	paths, err := listFilteredFiles(ctx, worktree)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	index, indexErr := listIndex(ctx, worktree)
	sourceIndex, err := listIndex(ctx, source)
	if err := errors.Join(indexErr, err); err != nil {
		return nil, err
	}
	for _, c := range modified {
		delete(sourceIndex, c.path)
	}
	var copies []fileChange
	var entries strings.Builder
	var totalBytes int64
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(source.Root, path))
		if err == nil && sourceIndex[path] == index[path] && totalBytes+info.Size() <= maxCopiedBytes {
			totalBytes += info.Size()
			copies = append(copies, fileChange{" M", path})
		} else {
			unfiltered = append(unfiltered, path)
		}
		fmt.Fprintf(&entries, "%s\t%s\x00", index[path], path)
	}
	// Rewriting an entry clears its cached size. Git reports a file of another size as modified without running its clean filter.
	if _, err := worktree.Run(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	return unfiltered, copyUncommittedFiles(ctx, source.Root, worktree.Root, copies)
}

// describeUnfiltered returns a warning about the files that are in their stored form, or "".
func describeUnfiltered(paths []string) string {
	const maxListed = 10
	if len(paths) == 0 {
		return ""
	}
	list := strings.Join(paths[:min(len(paths), maxListed)], ", ")
	if len(paths) > maxListed {
		list += fmt.Sprintf(" and %d more", len(paths)-maxListed)
	}
	return "These files were checked out in their stored form, such as an LFS pointer or ciphertext, because no git filter ran: " + list +
		". To get a file's content, delete it and run git checkout -- PATH."
}
