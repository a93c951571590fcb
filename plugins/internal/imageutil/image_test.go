package imageutil

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

// newMarkedImage returns a black image with a white top left quarter.
func newMarkedImage(w, h int) *image.Gray {
	m := image.NewGray(image.Rect(0, 0, w, h))
	draw.Draw(m, image.Rect(0, 0, w/2, h/2), image.White, image.Point{}, draw.Src)
	return m
}

func encodeJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }

func encodeGIF(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }

func mustEncode(t testing.TB, write func(io.Writer, image.Image) error, m image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, m); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// mustPrepare calls Prepare, and checks the result's metadata against the decoded image.
func mustPrepare(t *testing.T, data []byte) (Image, image.Image) {
	t.Helper()
	p, err := Prepare(data)
	if err != nil {
		t.Fatal(err)
	}
	m, format, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil || "image/"+format != p.MediaType || m.Bounds().Size() != p.Size || len(p.Data) > sdk.MaxImageBytes {
		t.Fatalf("%v contains %d bytes of %s: %v", p, len(p.Data), format, err)
	}
	return p, m
}

func TestPreparePreservesImageWithinLimits(t *testing.T) {
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	m := newMarkedImage(30, 20)
	for expected, data := range map[string][]byte{
		"image/png, 30×20": mustEncode(t, png.Encode, m), "image/jpeg, 30×20": mustEncode(t, encodeJPEG, m),
		"image/gif, 30×20": mustEncode(t, encodeGIF, m), "image/webp, 1×1": webp,
	} {
		if p, _ := mustPrepare(t, data); p.String() != expected || !bytes.Equal(p.Data, data) {
			t.Errorf("got %v, expected %s unchanged", p, expected)
		}
	}
}

func TestPrepareScalesOversizedImage(t *testing.T) {
	noise := func(opaque bool) []byte {
		m := image.NewNRGBA(image.Rect(0, 0, 1200, 1200))
		_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
		for i := 3; opaque && i < len(m.Pix); i += 4 {
			m.Pix[i] = 255
		}
		return mustEncode(t, png.Encode, m)
	}
	for expected, data := range map[string][]byte{
		"image/png, 2000×50, scaled from 4000×100":  mustEncode(t, png.Encode, newMarkedImage(4000, 100)),
		"image/jpeg, 1×2000, scaled from 1×9000":    mustEncode(t, encodeJPEG, newMarkedImage(1, 9000)),
		"image/jpeg, 1200×1200":                     noise(true),
		"image/png, 900×900, scaled from 1200×1200": noise(false),
	} {
		if p, _ := mustPrepare(t, data); p.String() != expected {
			t.Errorf("got %v, expected %s", p, expected)
		}
	}
}

func TestPrepareReducesAnimationToFirstFrame(t *testing.T) {
	frame := image.NewPaletted(image.Rect(0, 0, 8, 8), palette.Plan9)
	data := mustEncode(t, func(w io.Writer, _ image.Image) error {
		return gif.EncodeAll(w, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{5, 5}})
	}, nil)
	if p, _ := mustPrepare(t, data); p.String() != "image/png, 8×8" {
		t.Errorf("got %v", p)
	}
}

func newExifSegment(orientation byte) []byte {
	return append(
		[]byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"),
		orientation, 0, 0, 0, 0, 0, 0,
	)
}

func TestPrepareAppliesExifOrientation(t *testing.T) {
	jpegData := mustEncode(t, encodeJPEG, newMarkedImage(4000, 80))
	// The expected position of the stored top left corner, in quarters of each side.
	for i, corner := range []image.Point{{1, 1}, {3, 1}, {3, 3}, {1, 3}, {1, 1}, {3, 1}, {3, 3}, {1, 3}} {
		p, m := mustPrepare(t, slices.Concat(jpegData[:2], newExifSegment(byte(i+1)), jpegData[2:]))
		shade := color.GrayModel.Convert(m.At(p.Size.X*corner.X/4, p.Size.Y*corner.Y/4)).(color.Gray)
		if tall := p.Size.Y > p.Size.X; shade.Y < 200 || tall != (i >= 4) {
			t.Errorf("orientation %d gives %v, with %v in the corner", i+1, p, shade)
		}
	}
}

func TestPrepareRejectsInvalidImages(t *testing.T) {
	pngData := mustEncode(t, png.Encode, newMarkedImage(300, 300))
	jpegData := mustEncode(t, encodeJPEG, newMarkedImage(300, 300))
	oversized := slices.Clone(pngData)
	binary.BigEndian.PutUint64(oversized[16:], 50_000<<32|50_000)
	binary.BigEndian.PutUint32(oversized[29:], crc32.ChecksumIEEE(oversized[12:29]))
	for _, c := range []struct {
		data     []byte
		expected string
	}{
		{pngData[:len(pngData)/2], "broken"}, {pngData[:10], "broken"}, {jpegData[:len(jpegData)/2], "broken"},
		{oversized, "50000×50000"},
		{[]byte("<html>"), "text/html"}, {[]byte("BM\x00\x00"), "image/bmp"}, {nil, "not a JPEG"},
	} {
		if _, err := Prepare(c.data); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(newExifSegment(6))
	f.Add([]byte("Exif\x00\x00II*\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if readOrientation(data) != identityOrientation && !bytes.Contains(data, []byte("Exif")) {
			t.Error("found an orientation in data without an Exif segment")
		}
	})
}
