package imageutil

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation is the Exif transform for displaying a photo: a transposition, then mirroring. Re-encoding
// drops the Exif tag, so the transform must be applied to the pixels.
type orientation struct{ transpose, mirrorX, mirrorY bool }

var identityOrientation orientation

func (o orientation) orientedSize(stored image.Point) image.Point {
	if o.transpose {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// readOrientation reads the orientation tag from the first IFD of a JPEG's Exif segment.
func readOrientation(jpeg []byte) orientation {
	const orientationTag, entryBytes = 0x0112, 12
	_, tiff, _ := bytes.Cut(jpeg[:min(len(jpeg), 128<<10)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return identityOrientation
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := order.Uint32(tiff[4:])
	if start > uint32(len(tiff)-2) {
		return identityOrientation
	}
	count, entries := order.Uint16(tiff[start:]), tiff[start+2:]
	for ; count > 0 && len(entries) >= entryBytes; count, entries = count-1, entries[entryBytes:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value <= 8 {
			return orientation{
				transpose: value >= 5,
				mirrorX:   value == 2 || value == 3 || value == 6 || value == 7,
				mirrorY:   value == 3 || value == 4 || value == 7 || value == 8,
			}
		}
	}
	return identityOrientation
}
