package session

import (
	"errors"
	"slices"

	"weft/kernel/sdk"
)

// CreateFromFrames stores frames as a new session, terminates any turn, question or queue entry that they
// leave open, and appends last.
func CreateFromFrames(store sdk.Store, header sdk.Header, frames []sdk.Frame, last ...sdk.Frame) error {
	var images []sdk.Image
	var imageSeqs []int64
	seq, at := int64(0), header.Created
	extractImages := func(attached *[]sdk.Image) {
		*attached = slices.DeleteFunc(*attached, func(image sdk.Image) bool { return checkImage(image) != nil })
		for i, image := range *attached {
			images, (*attached)[i] = append(images, image), newImageReference(image)
			imageSeqs = append(imageSeqs, seq)
		}
	}
	assignSeqs := func(frames []sdk.Frame) {
		for i := range frames {
			f := &frames[i]
			seq = max(seq+1, f.Seq)
			if !f.At.IsZero() {
				at = f.At
			}
			f.Seq, f.At = seq, at
			if f.Prompt != nil {
				extractImages(&f.Prompt.Images)
			} else if f.CallEnd != nil {
				extractImages(&f.CallEnd.Images)
			}
		}
	}
	assignSeqs(frames)
	state := sdk.Fold(frames)
	last = append(state.TerminationFrames(true), last...)
	if len(last) > 0 {
		last[len(last)-1].At = currentTime() // lists order sessions by the time of their last frame
	}
	assignSeqs(last)
	journal, err := store.Create(header, append(frames, last...))
	if err != nil {
		return err
	}
	err = writeImages(store.ArtifactDir(header.ID), images)
	for i, image := range images {
		err = errors.Join(err, journal.RecordArtifact(newImageReference(image).Artifact, imageSeqs[i]))
	}
	return errors.Join(err, journal.Release())
}
