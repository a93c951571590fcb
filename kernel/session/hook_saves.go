package session

import (
	"encoding/json"
	"maps"
	"slices"

	"weft/kernel/sdk"
)

// A saveTracker collects the sequence numbers of Save frames that are not local.
type saveTracker struct {
	ignoredPlugins []string
	seqs           []int64
}

// TrackSaves collects the sequence numbers of the Save frames that are appended until stop is
// called, except local frames and those of ignoredPlugins. See [sdk.Input.HookSaveSeqs].
func (s *Session) TrackSaves(ignoredPlugins []string) (stop func() []int64) {
	tracker := &saveTracker{ignoredPlugins: ignoredPlugins}
	s.runAsync(func() { s.saveTrackers = append(s.saveTrackers, tracker) })
	return func() []int64 {
		_ = s.runSync(func() error { // a closed session no longer writes to tracker
			s.saveTrackers = slices.DeleteFunc(s.saveTrackers, func(other *saveTracker) bool { return other == tracker })
			return nil
		})
		return tracker.seqs
	}
}

func (t *saveTracker) observeFrame(f sdk.Frame) {
	if f.Save != nil && !f.Local() && !slices.Contains(t.ignoredPlugins, f.Save.Plugin) {
		t.seqs = append(t.seqs, f.Seq)
	}
}

// RevertSaves undoes the Save frames with the sequence numbers seqs.
func (s *Session) RevertSaves(seqs []int64) error {
	return s.runSync(func() error { return s.revertSaves(seqs) })
}

func (s *Session) revertSaves(seqs []int64) error {
	if len(seqs) == 0 {
		return nil
	}
	frames, err := s.readJournal()
	if err != nil {
		return err
	}
	reverts := buildRevertFrames(frames, seqs)
	if len(reverts) == 0 {
		return nil
	}
	return s.appendFrames(reverts...)
}

// buildRevertFrames returns a Save frame with the previous value for each key whose current value
// comes from a frame in seqs. The journal has no deletion, so a key without a previous value gets
// JSON null, which [sdk.Load] decodes as the zero value.
func buildRevertFrames(frames []sdk.Frame, seqs []int64) (reverts []sdk.Frame) {
	previous, restored := map[string]*sdk.SaveState{}, map[string]*sdk.SaveState{}
	for _, f := range sdk.Branch(frames) {
		if f.Save == nil {
			continue
		}
		key := sdk.SavedKey(f.Save.Plugin, f.Save.Key)
		switch {
		case !slices.Contains(seqs, f.Seq):
			previous[key] = f.Save
			delete(restored, key)
		case previous[key] != nil:
			restored[key] = previous[key]
		default:
			restored[key] = new(*f.Save)
			restored[key].Data = json.RawMessage("null")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(restored)) {
		reverts = append(reverts, sdk.Frame{Save: restored[key]})
	}
	return reverts
}
