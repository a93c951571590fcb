package imageutil

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"weft/kernel/sdk"
)

const jpegQuality = 85

// scaleToLimits scales source until it is within maxSidePixels and sdk.MaxImageBytes. Unless isPhoto is set
// it tries PNG first, which keeps text sharp.
func scaleToLimits(source image.Image, orient orientation, isPhoto bool) (Image, error) {
	original := orient.orientedSize(source.Bounds().Size())
	longerSide := max(original.X, original.Y)
	if longerSide == 0 {
		return Image{}, errors.New("the first frame of the image is empty")
	}
	for side := min(longerSide, maxSidePixels); ; side = side * 3 / 4 {
		size := image.Pt(max(original.X*side/longerSide, 1), max(original.Y*side/longerSide, 1))
		canvas := image.NewRGBA(image.Rectangle{Max: size})
		// draw.BiLinear.Scale is faster, but allocates 32 bytes per pixel of an intermediate image.
		draw.BiLinear.Transform(canvas, orient.buildTransform(source.Bounds(), size), source, source.Bounds(), draw.Src, nil)
		encoded, err := encodeImage(canvas, isPhoto)
		if err != nil || len(encoded.Data) <= sdk.MaxImageBytes {
			return Image{Image: encoded, Size: size, OriginalSize: original}, err
		}
	}
}

func encodeImage(canvas *image.RGBA, isPhoto bool) (sdk.Image, error) {
	var out bytes.Buffer
	if !isPhoto {
		err := png.Encode(&out, canvas)
		// JPEG has no transparency.
		if err != nil || out.Len() <= sdk.MaxImageBytes || !canvas.Opaque() {
			return sdk.Image{MediaType: "image/png", Data: out.Bytes()}, err
		}
		out.Reset()
	}
	err := jpeg.Encode(&out, canvas, &jpeg.Options{Quality: jpegQuality})
	return sdk.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
}

// buildTransform returns the matrix that applies o to source and scales it to size.
func (o orientation) buildTransform(source image.Rectangle, size image.Point) f64.Aff3 {
	// Each row maps a source point to a fraction of the source's width or height.
	x := [3]float64{1 / float64(source.Dx()), 0, -float64(source.Min.X) / float64(source.Dx())}
	y := [3]float64{0, 1 / float64(source.Dy()), -float64(source.Min.Y) / float64(source.Dy())}
	if o.transpose {
		x, y = y, x
	}
	if o.mirrorX {
		x = [3]float64{-x[0], -x[1], 1 - x[2]}
	}
	if o.mirrorY {
		y = [3]float64{-y[0], -y[1], 1 - y[2]}
	}
	w, h := float64(size.X), float64(size.Y)
	return f64.Aff3{x[0] * w, x[1] * w, x[2] * w, y[0] * h, y[1] * h, y[2] * h}
}
