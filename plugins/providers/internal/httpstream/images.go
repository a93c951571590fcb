package httpstream

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// imageErrorCodes are the error codes that reject an input image.
var imageErrorCodes = []string{
	"invalid_image", "invalid_image_format", "invalid_image_mode", "invalid_image_url", "invalid_base64_image",
	"image_parse_error", "image_too_large", "image_too_small", "image_file_too_large", "image_dimensions_too_large",
	"image_content_policy_violation", "empty_image_file", "unsupported_image_media_type",
}

// imageErrorMessages are lowercase fragments of the messages that reject an input image without such a code.
var imageErrorMessages = []string{
	// Anthropic
	"could not process image", "image does not match the provided media type", "image dimensions exceed",
	// OpenAI
	"you uploaded an unsupported image", "does not represent a valid image", "image_url is only supported by",
	// Gemini
	"unable to process input image", "provided image is not valid", "image input modality is not enabled",
	// Other Chat Completions servers
	"unknown variant `image_url`", "does not support images", "not support image input", "image input is not supported",
	"is not a multimodal model", "cannot decode or download image", "cannot preprocess image",
}

// imageFieldPath matches the path of an image in a request's messages, such as
// "messages.2.content.0.image.source" or "input[0].content[1].image_url".
var imageFieldPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(messages|input)[.\[][\w.\[\]]*\.(image\.source|image_url)\b`)
})

// isImageRejection reports whether the error response body, whose HTTP status gave cause, rejects an input image.
// It matches only known codes, field paths and messages, because the kernel then drops the session's images.
func isImageRejection(cause Cause, body string) bool {
	message, codes := parseErrorBody(body)
	message = strings.ToLower(message)
	if cause == NotFound {
		return strings.Contains(message, "no endpoints found that support image input") // OpenRouter
	}
	if cause != Rejected {
		return false
	}
	isImageCode := func(code string) bool { return slices.Contains(imageErrorCodes, code) }
	isInMessage := func(fragment string) bool { return strings.Contains(message, fragment) }
	return slices.ContainsFunc(strings.Fields(codes), isImageCode) ||
		slices.ContainsFunc(imageErrorMessages, isInMessage) ||
		imageFieldPath().MatchString(message) ||
		gjson.Valid(body) && imageFieldPath().MatchString(gjson.Get(body, "error.param").Str)
}
