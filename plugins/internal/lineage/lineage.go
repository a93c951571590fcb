// Package lineage finds the ancestors of a child session, such as a sub-agent's.
package lineage

import (
	"iter"

	"weft/kernel/sdk"
)

// maxDepth bounds the traversal, because corrupt journals can form a cycle of parents.
const maxDepth = 32

// GetParentID returns the ID of the session that started s, or "" if s is a user
// session. The source of a fork is not a parent in this sense.
func GetParentID(s sdk.Session) string {
	header := s.Header()
	if header.Kind == sdk.KindUser {
		return ""
	}
	return header.Parent
}

// Ancestors yields the ancestors of s, nearest first, until findSession returns an error for one.
func Ancestors(s sdk.Session, findSession func(id string) (sdk.Session, error)) iter.Seq[sdk.Session] {
	return func(yield func(sdk.Session) bool) {
		parentID := GetParentID(s)
		for depth := 0; parentID != "" && depth < maxDepth; depth++ {
			parent, err := findSession(parentID)
			if err != nil || !yield(parent) {
				return
			}
			parentID = GetParentID(parent)
		}
	}
}

// FindRootSession returns the session to which the file changes of s are attributed:
// its topmost open ancestor in the same worktree, or else s itself.
func FindRootSession(host sdk.Host, s sdk.Session) sdk.Session {
	root, worktree := s, s.Header().Worktree
	for ancestor := range Ancestors(s, host.Session) {
		if ancestor.Header().Worktree != worktree {
			break
		}
		root = ancestor
	}
	return root
}
