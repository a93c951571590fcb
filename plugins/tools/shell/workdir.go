package shell

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
)

const (
	dirKey     = "dir"
	dirVersion = 1
)

// A workdir is the directory that a session's commands run in.
type workdir struct {
	session sdk.Session
	saved   string
	start   string // where the command starts: saved, or a fallback if saved is inaccessible
}

func (p *Plugin) loadWorkdir(session sdk.Session) (workdir, error) {
	saved, err := sdk.Load[string](session, dirKey, dirVersion)
	if err != nil {
		return workdir{}, err
	}
	w := workdir{session: session, saved: cmp.Or(saved, p.workspace.Dir)}
	for _, candidate := range []string{w.saved, p.workspace.Dir, p.workspace.Root} {
		// The "/." suffix makes Stat fail unless candidate is a directory with search permission.
		_, err = os.Stat(candidate + "/.")
		if err == nil {
			w.start = candidate
			return w, nil
		}
	}
	return workdir{}, fmt.Errorf("enter the project directory: %w", err)
}

// WorkingDir implements [sdk.WorkingDirs].
func (p *Plugin) WorkingDir(s sdk.Session) string {
	// s may be another plugin's handle, which cannot load this plugin's state.
	session, err := p.host.Session(s.ID())
	if err != nil {
		return p.workspace.Dir
	}
	dir, _ := p.loadWorkdir(session) // a command reports the error when it starts
	return cmp.Or(dir.start, p.workspace.Dir)
}

// describeFallback returns a message for the model if the saved directory no longer exists.
func (w workdir) describeFallback() string {
	if w.start == w.saved {
		return ""
	}
	return fmt.Sprintf("The working directory %s is gone, so this ran in %s.", w.saved, w.start)
}

// saveDir stores dir as the working directory, or w.start if the shell reported none.
func (w workdir) saveDir(dir string) error {
	if !filepath.IsAbs(dir) {
		dir = w.start
	}
	if dir == w.saved {
		return nil
	}
	return sdk.Save(w.session, dirKey, dirVersion, dir)
}
