package imageutil

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func FuzzDropCorruptChunks(f *testing.F) {
	var valid bytes.Buffer
	if err := png.Encode(&valid, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
		f.Fatal(err)
	}
	const header = 33
	corrupt := slices.Concat(valid.Bytes()[:header], []byte("\x00\x00\x00\x01iCCPx0000"), valid.Bytes()[header:])
	if p, err := Prepare(corrupt); err != nil || !bytes.Equal(p.Data, valid.Bytes()) {
		f.Errorf("Prepare did not remove exactly the corrupt chunk: %v", err)
	}
	f.Add(corrupt)
	f.Fuzz(func(t *testing.T, data []byte) {
		if once := dropCorruptChunks(data); !bytes.Equal(dropCorruptChunks(once), once) {
			t.Error("dropCorruptChunks is not idempotent")
		}
	})
}
