package registry

import (
	"errors"

	"weft/kernel/sdk"
)

// Store returns the first store, wrapped to recover panics. Every call fails if there is no store or its
// plugin is disabled.
func (r *Registry) Store() sdk.Store {
	stores := collectRegistered(r, func(c *sdk.Contributions) []sdk.Store { return c.Stores })
	first, _ := Find(stores, func(sdk.Store) bool { return true })
	return recoveringStore(first)
}

type recoveringStore Owned[sdk.Store]

func callRecovering[T any](p *Instance, f func() (T, error)) (value T, err error) {
	if p == nil {
		return value, sdk.WithHint(errors.New("no plugin stores sessions"), "enable one under [plugins] in the settings")
	}
	err = p.Do(func() (err error) { value, err = f(); return err })
	return value, err
}

func (s recoveringStore) Create(header sdk.Header, frames []sdk.Frame) (sdk.Journal, error) {
	return s.openJournal(func() (sdk.Journal, error) { return s.Value.Create(header, frames) })
}

func (s recoveringStore) Acquire(id string) (sdk.Journal, error) {
	return s.openJournal(func() (sdk.Journal, error) { return s.Value.Acquire(id) })
}

func (s recoveringStore) openJournal(open func() (sdk.Journal, error)) (sdk.Journal, error) {
	j, err := callRecovering(s.Owner, open)
	if err != nil {
		return nil, err
	}
	return recoveringJournal{s.Owner, j}, nil
}

func (s recoveringStore) Replay(id string, onFrame func(sdk.Frame)) (sdk.ReplayResult, error) {
	return callRecovering(s.Owner, func() (sdk.ReplayResult, error) { return s.Value.Replay(id, onFrame) })
}

func (s recoveringStore) List(query sdk.SessionQuery) ([]sdk.SessionListing, error) {
	return callRecovering(s.Owner, func() ([]sdk.SessionListing, error) { return s.Value.List(query) })
}

func (s recoveringStore) Delete(id string) error {
	_, err := callRecovering(s.Owner, func() (struct{}, error) { return struct{}{}, s.Value.Delete(id) })
	return err
}

func (s recoveringStore) ArtifactDir(id string) string {
	dir, _ := callRecovering(s.Owner, func() (string, error) { return s.Value.ArtifactDir(id), nil })
	return dir
}

func (s recoveringStore) FindProjectRoot(id string) string {
	root, _ := callRecovering(s.Owner, func() (string, error) { return s.Value.FindProjectRoot(id), nil })
	return root
}

type recoveringJournal Owned[sdk.Journal]

func (j recoveringJournal) Append(frames ...sdk.Frame) error {
	return j.Owner.Do(func() error { return j.Value.Append(frames...) })
}

func (j recoveringJournal) RecordArtifact(path string, seq int64) error {
	return j.Owner.Do(func() error { return j.Value.RecordArtifact(path, seq) })
}

func (j recoveringJournal) SetUnseen(unseen bool) error {
	return j.Owner.Do(func() error { return j.Value.SetUnseen(unseen) })
}

// Release runs even if the store's plugin is disabled, since the session would otherwise remain locked.
func (j recoveringJournal) Release() error { return j.Owner.recoverPanic(j.Value.Release) }
