package sdk

import "strings"

// SavedPaths declares which of a plugin's saved state holds absolute paths. The
// host rewrites those inside the project when the project moves, and when a
// session is forked into a worktree. It rewrites no other state.
type SavedPaths struct {
	// KeyPrefixes lists prefixes of keys whose remainder is a path, as "seen:" in "seen:/src/a.go".
	KeyPrefixes []string `json:"key_prefixes,omitempty"`
	// ValueKeys lists keys whose value is a path, as a JSON string.
	ValueKeys []string `json:"value_keys,omitempty"`
}

// A Move records that the project's root has changed. It applies to all earlier frames.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// SavedPaths holds the declarations at the time of the move, by plugin ID.
	SavedPaths map[string]SavedPaths `json:"saved_paths,omitempty"`
}

// RelocatePath returns path under To if it is inside From, and otherwise unchanged.
func (m Move) RelocatePath(path string) string {
	if !isInside(m.From, path) {
		return path
	}
	return m.To + path[len(m.From):]
}

// RelocatePath maps a path under one of the FormerRoots to the project's current
// root. It is for paths that a plugin keeps in artifacts, which the host cannot rewrite.
func (s *State) RelocatePath(path string) string {
	move := Move{To: s.Header.Root}
	for _, root := range append([]string{s.Header.Root}, s.FormerRoots...) {
		if isInside(root, path) && len(root) > len(move.From) {
			move.From = root
		}
	}
	return move.RelocatePath(path)
}

func isInside(root, path string) bool {
	rest, found := strings.CutPrefix(path, root)
	return root != "" && found && (rest == "" || rest[0] == '/')
}
