package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// sortByDependency places each plugin after its requirements, and otherwise preserves the order. It also
// returns an error for each plugin that cannot be loaded.
func sortByDependency(plugins []*Instance) (ordered []*Instance, loadErrors map[*Instance]error) {
	loadErrors = map[*Instance]error{}
	var visit func(p *Instance, path []*Instance)
	visit = func(p *Instance, path []*Instance) {
		if i := slices.Index(path, p); i >= 0 {
			for _, member := range path[i:] {
				loadErrors[member] = fmt.Errorf("plugin requirements form a cycle: %s → %s", formatChain(path[i:]), p.ID)
			}
			return
		}
		if slices.Contains(ordered, p) {
			return
		}
		for _, requirement := range p.Requires {
			if key, ok := strings.CutPrefix(requirement, "service:"); ok && slices.Contains(sdk.HostServices(), key) {
				continue
			}
			i := slices.IndexFunc(plugins, func(other *Instance) bool { return slices.Contains(other.Provides, requirement) })
			if i < 0 {
				loadErrors[p] = fmt.Errorf("plugin requires %s, which no enabled plugin provides", requirement)
				continue
			}
			if !p.started {
				p.dependencies = append(p.dependencies, plugins[i])
			}
			visit(plugins[i], append(slices.Clip(path), p))
		}
		ordered = append(ordered, p)
	}
	for i, p := range plugins {
		if slices.ContainsFunc(plugins[:i], func(other *Instance) bool { return other.ID == p.ID }) {
			loadErrors[p] = errors.New("an earlier plugin has the same id")
		}
		visit(p, nil)
	}
	return ordered, loadErrors
}

func formatChain(plugins []*Instance) string {
	ids := make([]string, len(plugins))
	for i, p := range plugins {
		ids[i] = p.ID
	}
	return strings.Join(ids, " → ")
}
