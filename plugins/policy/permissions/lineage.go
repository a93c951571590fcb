package permissions

import (
	"weft/kernel/sdk"
	"weft/plugins/internal/lineage"
	"weft/plugins/internal/services"
)

// A managedSession is an open session and the plugin instance that stores its mode and rules. Each
// worktree has its own instance.
type managedSession struct {
	instance *Plugin
	session  sdk.Session
}

func (p *Plugin) findSession(id string) (managedSession, error) {
	instance := p
	if sessions, err := sdk.SessionsService.Lookup(p.host); err == nil {
		found, _ := services.PermissionsKey.LookupForSession(sessions, id) // nil if the session is closed
		if other, ok := found.(service); ok {
			instance = other.plugin
		}
	}
	s, err := instance.host.Session(id)
	return managedSession{instance, s}, err
}

// listLineage returns s and its open ancestors, nearest first.
func (p *Plugin) listLineage(s sdk.Session) []managedSession {
	all := []managedSession{{p, s}}
	var parent managedSession
	findParent := func(id string) (_ sdk.Session, err error) {
		parent, err = p.findSession(id)
		return parent.session, err
	}
	for range lineage.Ancestors(s, findParent) {
		all = append(all, parent)
	}
	return all
}

// findRootSession returns the session whose mode and rules apply to s, and the instance that manages
// it.
func (p *Plugin) findRootSession(s sdk.Session) (*Plugin, sdk.Session) {
	all := p.listLineage(s)
	root := all[len(all)-1]
	return root.instance, root.session
}
