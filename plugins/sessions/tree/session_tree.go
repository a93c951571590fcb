package tree

import (
	"cmp"
	"slices"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/sessions/internal/sessionlist"
)

// maxDepth bounds the indentation of forks, so that a long chain stays readable and within the size
// limits of a view.
const maxDepth = 10

// A sessionTree lists related sessions in preorder: each session precedes its forks.
type sessionTree []treeEntry

type treeEntry struct {
	sdk.SessionListing
	depth            int
	current, deleted bool
}

func (p *Plugin) loadSessionTree(s sdk.Session) (sessionTree, error) {
	state, err := s.State()
	if err != nil {
		return nil, err
	}
	stored, err := p.repository.List(sdk.SessionQuery{Root: state.Header.Root})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(stored, func(l sdk.SessionListing) bool { return l.ID == s.ID() }) {
		stored = append(stored, sdk.SessionListing{Header: state.Header, Title: state.Title})
	}
	return buildSessionTree(stored, s.ID()), nil
}

// buildSessionTree returns the tree in stored that contains current. It inserts a placeholder for a
// deleted parent, because that parent's forks are still related.
func buildSessionTree(stored []sdk.SessionListing, current string) (f sessionTree) {
	slices.SortFunc(stored, func(a, b sdk.SessionListing) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	byID, forks := map[string]sdk.SessionListing{}, map[string][]string{}
	for _, l := range stored {
		byID[l.ID], forks[l.Parent] = l, append(forks[l.Parent], l.ID)
	}
	root := current
	for visited := map[string]bool{}; byID[root].Parent != "" && !visited[root]; root = byID[root].Parent {
		visited[root] = true
	}
	var appendSubtree func(id string, depth int)
	appendSubtree = func(id string, depth int) {
		l, ok := byID[id]
		l.ID = id
		f = append(f, treeEntry{SessionListing: l, depth: min(depth, maxDepth), current: id == current, deleted: !ok})
		for _, fork := range forks[id] {
			// Each session has one parent, so a cycle can only lead back to the root.
			if fork != root {
				appendSubtree(fork, depth+1)
			}
		}
	}
	appendSubtree(root, 0)
	return f
}

// renderView returns the tree view, and calls decorateItem for each entry's item.
func (f sessionTree) renderView(decorateItem func(treeEntry, *view.Item)) view.View {
	return view.View{Tree: &view.Tree{Nodes: f.buildNodes(decorateItem)}}
}

func (f sessionTree) buildNodes(decorateItem func(treeEntry, *view.Item)) (nodes []view.Node) {
	for len(f) > 0 {
		end := 1
		for end < len(f) && f[end].depth > f[0].depth {
			end++
		}
		node := view.Node{Item: f[0].buildItem(), Children: f[1:end].buildNodes(decorateItem)}
		decorateItem(f[0], &node.Item)
		nodes, f = append(nodes, node), f[end:]
	}
	return nodes
}

func (m treeEntry) buildItem() view.Item {
	switch {
	case m.deleted:
		return view.Item{Mark: "×", Text: "An earlier session", Detail: "deleted", Role: view.RoleMuted}
	case m.current:
		return view.Item{Mark: "●", Text: sessionlist.FormatTitle(m.SessionListing), Detail: "current", Role: view.RoleAccent}
	}
	return view.Item{
		Mark:   "○",
		Text:   sessionlist.FormatTitle(m.SessionListing),
		Detail: sessionlist.FormatAge(m.UpdatedAt, time.Now()),
	}
}
