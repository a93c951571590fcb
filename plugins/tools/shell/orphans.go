package shell

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
	"weft/plugins/internal/shellproc"
)

// A commandRecord is the file of a workflow's running command. The weft that runs
// the command holds an exclusive lock on it, so an unlocked record marks an orphan.
type commandRecord struct {
	Scope    string             `json:"scope"`
	Command  string             `json:"command"`
	Identity shellproc.Identity `json:"identity"`
}

func (p *Plugin) commandRecordDir() string { return filepath.Join(p.workspace.DataDir, "commands") }

func (p *Plugin) commandRecordPath(inv *invocation) string {
	return filepath.Join(p.commandRecordDir(), inv.id+".json")
}

// delayUntilRecorded makes the shell wait for the file at recordPath before it runs spec.Command, and exit if
// weft dies first. The record needs the shell's process ID, so it cannot be written before the shell starts.
func delayUntilRecorded(spec *shellproc.Spec, recordPath string) {
	const prefix = `until [ -s "$WEFT_RECORD" ]; do kill -0 %d 2>/dev/null || exit 1; sleep 0.01; done; unset WEFT_RECORD; `
	spec.Command = fmt.Sprintf(prefix, os.Getpid()) + spec.Command
	spec.Env = append(slices.Clip(spec.Env), "WEFT_RECORD="+recordPath)
}

// findWorkflowScope returns a session ID that s shares with the session that
// replaces it when its workflow resumes, or "" if s is not part of a workflow.
func (p *Plugin) findWorkflowScope(s sdk.Session) string {
	const maxDepth = 32
	for range maxDepth {
		header := s.Header()
		switch header.Kind {
		case sdk.KindUser:
			return ""
		case sdk.KindWorkflow:
			return header.ID
		case sdk.KindStep:
			return header.Parent
		}
		parent, err := p.host.Session(header.Parent)
		if err != nil {
			break
		}
		s = parent
	}
	return ""
}

// recordCommand writes the record of inv, and returns the function that removes it.
func (p *Plugin) recordCommand(scope string, inv *invocation) (removeRecord func()) {
	if scope == "" {
		return func() {}
	}
	lock := flock.New(p.commandRecordPath(inv), flock.SetPermissions(0o600))
	data, err := json.Marshal(
		commandRecord{Scope: scope, Command: abbreviateCommand(inv.command), Identity: inv.process.Identity()},
	)

	if err == nil {
		err = writeLockedFile(lock, data)
	}
	if err != nil {
		err = fmt.Errorf("the command was not run, because its process ID could not be recorded: %w", err)
		inv.session.Notify(sdk.NewErrorNotification(sdk.LevelError, err))
		inv.process.Terminate()
	}
	return func() {
		_ = os.Remove(lock.Path()) // terminateOrphan removes a stale record
		_ = lock.Close()
	}
}

// writeLockedFile acquires lock and writes data to its file. It needs no fsync, because the recorded
// processes do not survive a reboot.
func writeLockedFile(lock *flock.Flock, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return err
	}
	if err := lock.Lock(); err != nil {
		return err
	}
	return os.WriteFile(lock.Path(), data, 0o600)
}

// terminateOrphans ends the commands in scope that outlived the weft that started them.
func (p *Plugin) terminateOrphans(s sdk.Session, scope string) error {
	if scope == "" {
		return nil
	}
	entries, _ := os.ReadDir(p.commandRecordDir()) // the directory is created with the first record
	for _, entry := range entries {
		if err := terminateOrphan(s, scope, filepath.Join(p.commandRecordDir(), entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func terminateOrphan(s sdk.Session, scope, recordPath string) error {
	// The lock is shared, so that parallel steps do not mistake each other for the command's owner.
	lock := flock.New(recordPath, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isOrphan, _ := lock.TryRLock()
	if !isOrphan {
		return nil
	}
	var record commandRecord
	data, _ := os.ReadFile(recordPath)
	if err := json.Unmarshal(data, &record); err != nil {
		return nil // The record is incomplete, so it identifies no process.
	}
	if len(record.Identity.RunningPIDs()) > 0 {
		if record.Scope != scope {
			return nil
		}
		if err := record.Identity.Terminate(); err != nil {
			return sdk.WithHint(
				fmt.Errorf("the command was not run, because %q outlived an earlier weft: %w", record.Command, err),
				"kill them and resume the run",
			)
		}
		s.Notify(sdk.Notification{
			Level: sdk.LevelWarning,
			Text:  fmt.Sprintf("Terminated %q, which had outlived an earlier weft.", record.Command),
		})
	}
	_ = os.Remove(recordPath) // a parallel step may have removed it
	return nil
}
