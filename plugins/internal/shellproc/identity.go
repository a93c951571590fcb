package shellproc

import (
	"slices"
	"strings"
	"time"
)

// markerVariable is the environment variable that contains [Identity.EnvMarker].
const markerVariable = "WEFT_PROCESS"

// An Identity identifies a command's process session, even after weft has exited.
type Identity struct {
	Session int `json:"session"`
	// Start is the shell's start time, as the operating system reports it.
	Start time.Duration `json:"start"`
	Boot  string        `json:"boot"`
	// EnvMarker is a random word that the command's processes inherit.
	EnvMarker string `json:"mark"`
}

// Identity returns what [Identity.RunningPIDs] needs.
func (p *Process) Identity() Identity { return p.identity }

// newIdentity must run before the shell is reaped.
func newIdentity(pid int, marker string) Identity {
	start, _ := readStartTime(pid)
	return Identity{Session: pid, Start: start, Boot: readBootID(), EnvMarker: marker}
}

// RunningPIDs lists the live processes of the session, in order. It lists none
// unless it can verify that the session is the same one.
func (id Identity) RunningPIDs() []int {
	if id.Session <= 0 || id.Boot != readBootID() {
		return nil
	}
	if start, ok := readStartTime(id.Session); ok && start != id.Start {
		return nil
	}
	// The session ID may have been reused by another leader that has also exited, as a daemon's does. One
	// verified process identifies the whole session.
	pids := listSessionMembers(id.Session)
	if !slices.ContainsFunc(pids, id.matchesProcess) {
		return nil
	}
	slices.Sort(pids)
	return pids
}

func (id Identity) matchesProcess(pid int) bool {
	start, ok := readStartTime(pid)
	if !ok || start < id.Start {
		return false
	}
	// PIDs do not wrap around within one second.
	return start-id.Start < time.Second || strings.Contains(readEnvironment(pid), markerVariable+"="+id.EnvMarker+"\x00")
}
