package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

// The title file caches the journal's last title, so that List does not have to scan the journal. It
// is corrected whenever the session is opened.
const (
	titleName     = "title"
	newTitleName  = "title.new"
	maxTitleBytes = 1024
)

func findLastTitle(frames []sdk.Frame) (string, bool) {
	for _, f := range slices.Backward(frames) {
		if f.Title != nil {
			return f.Title.Text, true
		}
	}
	return "", false
}

func truncateTitle(title string) string {
	return strings.ToValidUTF8(title[:min(len(title), maxTitleBytes)], "")
}

// writeTitle replaces the title file in dir. It does not sync and ignores errors, because the journal
// already contains title.
func writeTitle(dir, title string) {
	next := filepath.Join(dir, newTitleName)
	if os.WriteFile(next, []byte(truncateTitle(title)), fileMode) == nil {
		_ = os.Rename(next, filepath.Join(dir, titleName))
	}
}

func readTitle(dir string) string {
	title, _ := textfile.Read(filepath.Join(dir, titleName), maxTitleBytes)
	return title
}
