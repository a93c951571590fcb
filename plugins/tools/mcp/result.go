package mcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	imageutil "weft/plugins/internal/imageutil"
	"weft/plugins/internal/jsonutil"
)

const (
	defaultMaxOutputTokens = 25_000
	bytesPerToken          = 3 // JSON has fewer bytes per token than prose
	maxImages              = 8
)

// A resultBuilder converts a server's content blocks to text and images for the model.
type resultBuilder struct {
	session    sdk.Session
	maxBytes   int
	imageLimit int // the maximum length of images
	parts      []string
	images     []sdk.Image
}

func (s *server) newResultBuilder(session sdk.Session) *resultBuilder {
	const noteBytes = 1000 // reserved for the truncation note
	tokens := cmp.Or(max(0, s.plugin.settings.Get(outputKey, 0)), defaultMaxOutputTokens)
	return &resultBuilder{
		session:    session,
		imageLimit: maxImages,
		maxBytes:   min(tokens, (sdk.MaxResultBytes-noteBytes)/bytesPerToken) * bytesPerToken,
	}
}

func (o *resultBuilder) addFormatted(format string, args ...any) {
	o.parts = append(o.parts, fmt.Sprintf(format, args...))
}

func (o *resultBuilder) addContent(content mcp.Content) {
	switch c := content.(type) {
	case nil:
	case *mcp.TextContent:
		if c.Meta[undecodableKey] == true {
			o.addUnsupported([]byte(c.Text))
		} else {
			o.parts = append(o.parts, c.Text)
		}
	case *mcp.ImageContent:
		o.addBinary(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		o.addBinary(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		o.addFormatted("[Resource %s]", joinDetails(c.URI, c.Name, c.Description))
	case *mcp.EmbeddedResource:
		o.addResource(c.Resource)
	default:
		block, _ := content.MarshalJSON() // it was decoded from JSON
		o.addUnsupported(block)
	}
}

// addUnsupported adds the JSON of a content block, or the path of a file with it.
func (o *resultBuilder) addUnsupported(block []byte) {
	const maxInlineBytes, maxTypeBytes = 2000, 100
	detail := string(block)
	if len(block) > maxInlineBytes {
		detail = o.saveArtifact(block, ".json")
	}
	o.addFormatted(
		"[Unsupported or malformed content block of type %q: %s]",
		truncateBytes(gjson.GetBytes(block, "type").String(), maxTypeBytes),
		detail,
	)
}

func (o *resultBuilder) addResource(r *mcp.ResourceContents) {
	if r == nil {
		return
	}
	o.addFormatted("[Resource %s]", r.URI)
	switch {
	case len(r.Blob) == 0:
		o.parts = append(o.parts, r.Text)
	case strings.HasPrefix(r.MIMEType, "text/"):
		o.parts = append(o.parts, string(r.Blob))
	default:
		o.addBinary(r.MIMEType, r.Blob)
	}
}

// addBinary adds data as an image if possible, and otherwise saves it as an artifact.
func (o *resultBuilder) addBinary(mediaType string, data []byte) {
	failureNote := ""
	if len(o.images) < o.imageLimit && (strings.HasPrefix(mediaType, "image/") || imageutil.DetectMediaType(data) != "") {
		p, err := imageutil.Prepare(data)
		if err == nil {
			o.images = append(o.images, p.Image)
			o.addFormatted("[Image: %s]", p)
			return
		}
		failureNote = fmt.Sprintf(", not shown since %v", err)
	}
	o.addFormatted("[%s, %d bytes%s: %s]", cmp.Or(mediaType, "Data"), len(data), failureNote, o.saveArtifact(data, ".bin"))
}

// addStructured adds value as JSON, unless a text block already contains the same JSON.
func (o *resultBuilder) addStructured(value any) {
	isDuplicate := func(part string) bool {
		parsed, err := decodeExactJSON(part)
		return err == nil && reflect.DeepEqual(parsed, value)
	}
	encoded, _ := jsonutil.Marshal(value) // it was decoded from JSON
	if string(encoded) != "null" && !slices.ContainsFunc(o.parts, isDuplicate) {
		o.parts = append(o.parts, string(encoded))
	}
}

// decodeExactJSON decodes numbers as [json.Number], which keeps every digit.
func decodeExactJSON(text string) (value any, _ error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

// saveArtifact writes data to the session's artifact directory, and returns a clause with its path.
// The file name is a hash of data, so that the loop guard sees identical results as identical text.
func (o *resultBuilder) saveArtifact(data []byte, extension string) string {
	dir, err := o.session.ArtifactDir()
	path := filepath.Join(dir, fmt.Sprintf("mcp-%.16x%s", sha256.Sum256(data), extension))
	if err == nil {
		err = renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // omit the random name of the temporary file
	}
	if err != nil {
		return fmt.Sprintf("it could not be saved (%v)", err)
	}
	return "it is saved in " + path
}

// buildText returns the joined text. If that exceeds maxBytes, it returns the start, the end, and the path of an
// artifact with the full text.
func (o *resultBuilder) buildText() string {
	fullText := strings.ToValidUTF8(strings.Join(o.parts, "\n"), "\ufffd")
	if len(fullText) <= o.maxBytes {
		return fullText
	}
	note := fmt.Sprintf(
		"\n[%d bytes omitted. The whole result is too long to show; %s]\n",
		len(fullText)-o.maxBytes,
		o.saveArtifact([]byte(fullText), ".txt"),
	)
	tailBytes := o.maxBytes / 4
	return strings.ToValidUTF8(fullText[:o.maxBytes-tailBytes]+note+fullText[len(fullText)-tailBytes:], "")
}

func (o *resultBuilder) buildResult() sdk.ToolResult {
	text := cmp.Or(o.buildText(), "(no output)")
	return sdk.ToolResult{Text: text, Images: o.images, Display: view.View{Code: &view.Code{Source: text}}}
}

func joinDetails(label string, details ...string) string {
	return strings.Join(slices.DeleteFunc(append([]string{label}, details...), func(s string) bool { return s == "" }), " · ")
}

func truncateBytes(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
