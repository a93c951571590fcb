package review

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/textutil"
)

const (
	// maxDiffBytes prevents one large diff, such as that of a lock
	// file, from using all of maxTotalDiffBytes.
	maxDiffBytes = 40 << 10
	maxFileBytes = 4 << 20
)

// formatDiffs returns the diffs that are within the size limits, followed by the names of the other files.
func (s *reviewTarget) formatDiffs(ctx context.Context, changes []change) (string, error) {
	var text strings.Builder
	var omitted []string
	for i, c := range changes {
		diff := ""
		if i < maxDiffFiles {
			var err error
			diff, err = s.formatDiff(ctx, c)
			if err != nil {
				return "", err
			}
		}
		if diff == "" || len(diff) > min(maxDiffBytes, maxTotalDiffBytes-text.Len()) {
			omitted = append(omitted, fmt.Sprintf("%q", c.path))
		} else {
			fmt.Fprintf(
				&text, "\n<change path=%q>\n%s\n</change>\n", c.path,
				strings.ToValidUTF8(strings.TrimSuffix(diff, "\n"), "\ufffd"),
			)
		}
	}
	if len(omitted) > 0 {
		fmt.Fprintf(&text, "\nThese changed too, and are not shown. Look at those that matter with `git diff %.12s -- PATH`, or Read if they are new:\n%s\n",
			s.baseCommit, strings.Join(omitted[:min(len(omitted), maxNamedFiles)], "\n"))
	}
	if len(omitted) > maxNamedFiles {
		text.WriteString("and " + textutil.FormatCount(len(omitted)-maxNamedFiles, "more file") + "\n")
	}
	return text.String(), nil
}

// formatDiff returns "" for a change that cannot be shown.
func (s *reviewTarget) formatDiff(ctx context.Context, c change) (string, error) {
	path := filepath.Join(s.repo.Root, c.path)
	info, err := os.Lstat(path)
	switch {
	case c.untracked && err == nil && info.Mode().IsRegular():
		return formatUntrackedFile(path), nil
	case c.untracked, err == nil && info.Size() > maxFileBytes:
		return "", nil
	// If a directory replaced a file, git would show all of its files without a permission check.
	case slices.ContainsFunc(s.changes, func(other change) bool { return strings.HasPrefix(other.path, c.path+"/") }):
		return "", nil
	case c.stagedOnly:
		out, err := s.repo.Run(ctx, "", s.diffArgs("--cached", "--", c.path)...)
		return "Staged, but undone in the working tree:\n" + string(out), err
	}
	out, err := s.repo.Run(ctx, "", s.diffArgs("--", c.path)...)
	return string(out), err
}

func formatUntrackedFile(path string) string {
	text, err := textfile.Read(path, maxDiffBytes)
	if err != nil || strings.ContainsRune(text, 0) {
		return ""
	}
	return "A new file, which git does not track yet:\n" + text
}
