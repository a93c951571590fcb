// Package repositorytest provides an in-memory [sdk.SessionRepository] for tests.
package repositorytest

import (
	"slices"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
)

// A Repository lists sessions in insertion order. Add must not be called concurrently with other
// methods.
type Repository struct {
	sdk.SessionRepository
	ReadCount atomic.Int64

	listings []sdk.SessionListing
	frames   map[string][]sdk.Frame
}

// Add stores a session with a title and prompts.
func (l *Repository) Add(id, parent, title string, prompts ...string) {
	if l.frames == nil {
		l.frames = map[string][]sdk.Frame{}
	}
	l.listings = append(
		l.listings,
		sdk.SessionListing{ID: id, Parent: parent, Title: title, UpdatedAt: time.Now()},
	)
	l.frames[id] = []sdk.Frame{{Seq: 1, Title: &sdk.Title{Text: title}}}
	for i, text := range prompts {
		l.frames[id] = append(l.frames[id], sdk.Frame{Seq: int64(i + 2), Prompt: &sdk.Prompt{Text: text}})
	}
}

// List implements [sdk.SessionRepository].
func (l *Repository) List(query sdk.SessionQuery) ([]sdk.SessionListing, error) {
	found := slices.Clone(l.listings)
	if query.Limit > 0 {
		found = found[:min(query.Limit, len(found))]
	}
	return found, nil
}

// Read implements [sdk.SessionRepository].
func (l *Repository) Read(id string) ([]sdk.Frame, sdk.ReplayResult, error) {
	l.ReadCount.Add(1)
	frames, ok := l.frames[id]
	if !ok {
		return nil, sdk.ReplayResult{}, sdk.ErrNotFound
	}
	return frames, sdk.ReplayResult{Header: sdk.Header{ID: id}}, nil
}
