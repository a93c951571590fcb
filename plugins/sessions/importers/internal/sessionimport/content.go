package sessionimport

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/internal/imageutil"
)

// OmittedImage replaces an image that cannot be imported.
const OmittedImage = "[An image here was not imported.]"

// Content is the text and images of a user message or a tool result.
type Content struct {
	Text   string
	Images []sdk.Image
}

// ParseContent reads a string, or a list of blocks in any of the programs' shapes.
func ParseContent(value gjson.Result) (c Content) {
	for _, block := range value.Array() {
		c.Add(block)
	}
	return c
}

// Add appends block, which is a string, a text block or an image block.
func (c *Content) Add(block gjson.Result) {
	switch kind := block.Get("type").Str; {
	case block.Type == gjson.String:
		c.AddText(block.Str)
	case kind == "image", kind == "input_image":
		c.AddImage(cmp.Or(block.Get("source.data").Str, block.Get("data").Str, block.Get("image_url").Str))
	case kind == "document", kind == "input_file":
		c.AddText(OmittedDocument)
	default:
		c.AddText(block.Get("text").Str)
	}
}

// AddText adds a paragraph.
func (c *Content) AddText(text string) {
	if c.Text != "" && text != "" {
		c.Text += "\n\n"
	}
	c.Text += text
}

// AddImage appends encoded, which is base64 data or a data URL. It never fetches a URL.
func (c *Content) AddImage(encoded string) {
	data, err := base64.StdEncoding.DecodeString(encoded[strings.IndexByte(encoded, ',')+1:])
	image := sdk.Image{MediaType: imageutil.DetectMediaType(data), Data: data}
	if err == nil && len(data) > sdk.MaxImageBytes {
		var scaled imageutil.Image
		scaled, err = imageutil.Prepare(data)
		image = scaled.Image
	}
	if err != nil || image.MediaType == "" {
		c.AddText(OmittedImage)
		return
	}
	c.Images = append(c.Images, image)
}

// ExtractTagContent returns the part of text between <tag> and </tag>.
func ExtractTagContent(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inner)
}

// ParseOpeningTag returns the name of the tag that text begins with, if it does.
func ParseOpeningTag(text string) string {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "<")
	if end := strings.IndexAny(rest, "> "); ok && end > 0 {
		return rest[:end]
	}
	return ""
}

// ParseTime parses value as RFC 3339 or Unix milliseconds. It returns the zero time for a year outside
// 1970 to 9999.
func ParseTime(value gjson.Result) time.Time {
	at, _ := time.Parse(time.RFC3339, value.Str)
	if value.Type == gjson.Number {
		at = time.UnixMilli(value.Int())
	}
	at = at.UTC()
	if at.Year() < 1970 || at.Year() > 9999 {
		return time.Time{}
	}
	return at
}
