package sessionimport

import "slices"

// A Tree stores records that refer to their parents by ID, in file order.
type Tree[T any] struct {
	nodes  []node[T]
	latest map[string]int
}

type node[T any] struct {
	value       T
	parent      string
	parentIndex int // index of the latest record with the parent's ID when this one was added, or -1
}

// Add appends a record and returns its index. parent is "" for a root.
func (t *Tree[T]) Add(id, parent string, value T) int {
	if t.latest == nil {
		t.latest = map[string]int{}
	}
	parentIndex, ok := t.latest[parent]
	if !ok {
		parentIndex = -1
	}
	t.latest[id] = len(t.nodes)
	t.nodes = append(t.nodes, node[T]{value, parent, parentIndex})
	return len(t.nodes) - 1
}

// Find returns the latest record of an id.
func (t *Tree[T]) Find(id string) (value T, ok bool) {
	if i, ok := t.latest[id]; ok {
		return t.nodes[i].value, true
	}
	return value, false
}

// Path returns the records from the root to the index leaf, and stops at a cycle. If a parent is
// missing because of a damaged line, the preceding record is used instead.
func (t *Tree[T]) Path(leaf int) (path []T) {
	seen := make([]bool, len(t.nodes))
	for i := leaf; i >= 0 && !seen[i]; {
		n := t.nodes[i]
		path, seen[i] = append(path, n.value), true
		switch latestIndex, known := t.latest[n.parent]; {
		case n.parent == "":
			i = -1
		case n.parentIndex >= 0:
			i = n.parentIndex
		case known:
			i = latestIndex
		default:
			i--
		}
	}
	slices.Reverse(path)
	return path
}
