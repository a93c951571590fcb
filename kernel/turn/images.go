package turn

import (
	"slices"

	"weft/kernel/sdk"
)

// attachImages loads the data of each image in req, and reports whether req has any. Each artifact is read once
// per turn.
func (t *turn) attachImages(req *sdk.Request) (attached bool) {
	for i, m := range req.Messages {
		for j, b := range m.Blocks {
			if len(b.Images) == 0 {
				continue
			}
			req.Messages[i].Blocks = slices.Clone(req.Messages[i].Blocks)
			req.Messages[i].Blocks[j], attached = t.loadBlockImages(b), true
		}
	}
	return attached
}

func (t *turn) loadBlockImages(b sdk.ContentBlock) sdk.ContentBlock {
	refs := b.Images
	b.Images = nil
	for _, image := range refs {
		if _, isCached := t.images[image.Artifact]; !isCached {
			t.images[image.Artifact] = t.session.ReadImage(image.Artifact)
		}
		image.Data = t.images[image.Artifact]
		if image.Data == nil {
			b.Text += "\n[An image here is no longer stored.]"
		} else {
			b.Images = append(b.Images, image)
		}
	}
	return b
}
