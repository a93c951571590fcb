package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"weft/kernel/sdk"
)

// describeEnvironment omits volatile state such as the branch. The model can
// query git, and weft avoids running it on every turn.
func describeEnvironment(w sdk.Workspace) string {
	repository := "no"
	if _, err := os.Stat(filepath.Join(w.Root, ".git")); err == nil {
		repository = "yes"
	}
	return fmt.Sprintf("# Environment\nWorking directory: %s\nProject root: %s\nGit repository: %s\nOperating system: %s/%s",
		w.Dir, w.Root, repository, runtime.GOOS, runtime.GOARCH)
}

func formatDate(now time.Time) string { return now.Format("Today is Monday, 2006-01-02.") }
