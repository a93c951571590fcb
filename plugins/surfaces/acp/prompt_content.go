package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/plugins/internal/imageutil"
	"weft/plugins/internal/mention"
)

// A parsedPrompt is an editor's prompt converted to weft's input.
type parsedPrompt struct {
	sdk.Input
	// commandText has a mention in place of each embedded file, since a command accepts only a line of text.
	commandText string
}

// A promptBuilder accumulates the content blocks of a prompt.
type promptBuilder struct {
	userText, commandText, embeddedText strings.Builder
	images                              []sdk.Image
}

func parsePrompt(blocks []acpsdk.ContentBlock) (parsedPrompt, error) {
	var builder promptBuilder
	for i, block := range blocks {
		if err := builder.addBlock(block); err != nil {
			return parsedPrompt{}, newInvalidParamsError("read block %d of the prompt: %w", i+1, err)
		}
	}
	// Embedded text is marked as piped input, so that an "@" in it does not attach a file.
	embedded := strings.ToValidUTF8(builder.embeddedText.String(), "\uFFFD")
	input := sdk.Input{
		Text:           strings.TrimSpace(builder.userText.String()) + embedded,
		PipedByteCount: len(embedded),
		Images:         builder.images,
	}
	if input.Text == "" && input.Images == nil {
		return parsedPrompt{}, newInvalidParamsError("the prompt is empty")
	}
	return parsedPrompt{Input: input, commandText: builder.commandText.String()}, nil
}

func (b *promptBuilder) addBlock(block acpsdk.ContentBlock) error {
	switch {
	case block.Text != nil:
		b.addText(block.Text.Text, block.Text.Text)
	case block.ResourceLink != nil:
		b.addLink(block.ResourceLink.Uri)
	case block.Resource != nil:
		return b.addResource(block.Resource.Resource)
	case block.Image != nil:
		data, err := base64.StdEncoding.DecodeString(block.Image.Data)
		if err != nil {
			return fmt.Errorf("decode image data: %w", err)
		}
		return b.addImage(data)
	default: // the decoder rejects every other type
		return errors.New(`type "audio" is not supported; weft accepts text, images and resources`)
	}
	return nil
}

func (b *promptBuilder) addResource(resource acpsdk.EmbeddedResourceResource) error {
	if text := resource.TextResourceContents; text != nil {
		b.addText(text.Uri, uriToMention(text.Uri))
		fmt.Fprintf(&b.embeddedText, "\n\n<context source=%q>\n%s\n</context>", text.Uri, text.Text)
		return nil
	}
	blob := resource.BlobResourceContents
	if blob == nil {
		return errors.New(`resource has neither "text" nor "blob"`)
	}
	data, err := base64.StdEncoding.DecodeString(blob.Blob)
	if err != nil {
		return fmt.Errorf("decode resource blob: %w", err)
	}
	if imageutil.DetectMediaType(data) != "" {
		return b.addImage(data)
	}
	b.addLink(blob.Uri)
	return nil
}

func (b *promptBuilder) addImage(data []byte) error {
	prepared, err := imageutil.Prepare(data)
	if err != nil {
		return fmt.Errorf("prepare image: %w", err)
	}
	b.images = append(b.images, prepared.Image)
	return nil
}

func (b *promptBuilder) addLink(uri string) {
	link := uriToMention(uri)
	b.addText(link, link)
}

func (b *promptBuilder) addText(userText, commandText string) {
	appendSeparated(&b.userText, userText)
	appendSeparated(&b.commandText, commandText)
}

// appendSeparated appends text to builder, with a space if the two would otherwise form one word.
func appendSeparated(builder *strings.Builder, text string) {
	previous := builder.String()
	if previous != "" && text != "" && previous[len(previous)-1] > ' ' && text[0] > ' ' {
		builder.WriteByte(' ')
	}
	builder.WriteString(text)
}

// uriToMention converts a local file URI to a mention, so that the session's permission rules apply when the
// file is attached. It returns any other URI unchanged.
func uriToMention(uri string) string {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme != "file" || u.Path == "" || u.Host != "" && u.Host != "localhost":
		return uri
	case u.Fragment != "":
		return mention.Write(u.Path) + " (" + u.Fragment + ")"
	}
	return mention.Write(u.Path)
}
