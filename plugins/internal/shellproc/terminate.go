package shellproc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Terminate ends the [Identity.RunningPIDs] of a command that another process started, and waits until
// they have exited.
func (id Identity) Terminate() error {
	if len(id.RunningPIDs()) == 0 {
		return nil
	}
	// The session is verified, so its members remain valid targets after the process that matched has
	// exited.
	isEmpty := func() bool { return len(listSessionMembers(id.Session)) == 0 }
	signalSession(id.Session, unix.SIGTERM)
	signalSession(id.Session, unix.SIGCONT)
	if pollUntil(killDelay, isEmpty) {
		return nil
	}
	killed := pollUntil(killDelay, func() bool {
		signalSession(id.Session, unix.SIGKILL)
		return isEmpty()
	})
	if killed {
		return nil
	}
	return fmt.Errorf("the processes %v are still running after SIGKILL", listSessionMembers(id.Session))
}

func signalSession(session int, sig unix.Signal) { signalGroups(listSessionMembers(session), sig) }
