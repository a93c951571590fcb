// Package imageutil validates images and scales them to the limits of every model API. An image that an API
// rejects would fail every later request of its session.
package imageutil

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	_ "golang.org/x/image/webp" // for image.Decode

	"weft/kernel/sdk"
)

const (
	// maxSidePixels is the lowest limit of any API for a request with many images.
	maxSidePixels = 2000
	// maxPixels allows a 64-megapixel photo. It bounds memory use, because a small file can declare far
	// larger dimensions.
	maxPixels = 70_000_000
)

// decodeMu serializes decoding, so that only one large image is in memory at a time.
var decodeMu sync.Mutex

// An Image is a validated image that can be sent to a model.
type Image struct {
	sdk.Image
	Size         image.Point
	OriginalSize image.Point // the size before scaling
}

// String describes the image, as in "image/png, 2000×500, scaled from 4000×1000".
func (p Image) String() string {
	text := fmt.Sprintf("%s, %d×%d", p.MediaType, p.Size.X, p.Size.Y)
	if p.Size != p.OriginalSize {
		text += fmt.Sprintf(", scaled from %d×%d", p.OriginalSize.X, p.OriginalSize.Y)
	}
	return text
}

// ToToolResult returns a tool result with the image, labeled with name, its file path or URL.
func (p Image) ToToolResult(name string) sdk.ToolResult {
	return sdk.ToolResult{Text: fmt.Sprintf("%s (%s)", name, p), Summary: p.String(), Images: []sdk.Image{p.Image}}
}

// DetectMediaType returns the image media type that the signature of data indicates, or "" if there is none.
func DetectMediaType(data []byte) string {
	head := data[:min(len(data), 512)]
	mediaType := http.DetectContentType(head)
	// Some signatures are ASCII letters, such as "BM", so also require a binary byte.
	if strings.HasPrefix(mediaType, "image/") && (head[0] >= utf8.RuneSelf || bytes.IndexByte(head, 0) >= 0) {
		return mediaType
	}
	return ""
}

// Prepare validates a complete JPEG, PNG, GIF or WebP file. An image within the limits is not re-encoded,
// and a larger one is scaled down. An animation is reduced to its first frame.
func Prepare(data []byte) (Image, error) {
	const convertHint = "Convert it to a PNG or JPEG with a shell command."
	mediaType := DetectMediaType(data)
	switch mediaType {
	case "image/png":
		data = dropCorruptChunks(data)
	case "image/jpeg", "image/gif", "image/webp":
	default:
		return Image{}, sdk.WithHint(
			fmt.Errorf("the data is %s, not a JPEG, PNG, GIF or WebP image", http.DetectContentType(data)), convertHint,
		)
	}
	wrapDecodeError := func(err error) error {
		return sdk.WithHint(fmt.Errorf("the image is broken, or is an unsupported variant of %s (%w)", mediaType, err),
			"If other programs open it: "+convertHint)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Image{}, wrapDecodeError(err)
	}
	if pixels := int64(config.Width) * int64(config.Height); pixels == 0 || pixels > maxPixels {
		err := fmt.Errorf("the image has %d×%d pixels, and the limit is %d million",
			config.Width, config.Height, maxPixels/1_000_000)
		return Image{}, sdk.WithHint(err, "Crop or shrink it with a shell command.")
	}

	decodeMu.Lock()
	defer decodeMu.Unlock()
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Image{}, wrapDecodeError(err)
	}
	size := image.Pt(config.Width, config.Height)
	if len(data) <= sdk.MaxImageBytes && max(size.X, size.Y) <= maxSidePixels &&
		(mediaType != "image/gif" || isSingleFrame(data)) {
		return Image{MediaType: mediaType, Data: data, Size: size, OriginalSize: size}, nil
	}
	if mediaType == "image/jpeg" {
		return scaleToLimits(source, readOrientation(data), true)
	}
	return scaleToLimits(source, identityOrientation, false)
}

// isSingleFrame reports whether gif has one frame, without decoding the frames. A false negative only
// causes an unnecessary conversion.
func isSingleFrame(gif []byte) bool {
	const frameControl, trailer = "\x21\xf9\x04", ";"
	return bytes.Count(gif, []byte(frameControl)) <= 1 && bytes.HasSuffix(gif, []byte(trailer))
}
