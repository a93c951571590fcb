package httpstream

import (
	"errors"
	"fmt"
	"testing"

	"weft/kernel/sdk"
)

func TestErrorResponsesMapToSDKErrors(t *testing.T) {
	for _, test := range []struct {
		status        int
		code, message string
		expected      error
	}{
		{400, "invalid_request_error", "Could not process image", sdk.ErrImageRejected},
		{
			400, "invalid_request_error",
			"messages.2.content.0.tool_result.content.1.image.source.base64: exceeds 5 MB", sdk.ErrImageRejected,
		},
		{400, "image_dimensions_too_large", "a side exceeds 8000 pixels", sdk.ErrImageRejected},
		{400, "INVALID_ARGUMENT", "Unable to process input image.", sdk.ErrImageRejected},
		{422, "", "unknown variant `image_url`, expected `text`", sdk.ErrImageRejected},
		{404, "", "No endpoints found that support image input", sdk.ErrImageRejected},
		{400, "sanitizer_server_error", "You uploaded an unsupported image.", sdk.ErrImageRejected},
		{400, "invalid_value", "Invalid input[0].content[1].image_url: expected a data URL", sdk.ErrImageRejected},
		{400, "INVALID_ARGUMENT", "Provided image is not valid", sdk.ErrImageRejected},
		{400, "invalid_request_error", "Failed to pull container image for the deployment; try again", nil},
		{400, "image_pull_failed", "invalid image reference", nil},
		{400, "", "the multimodal deployment is starting", nil},
		{429, "rate_limit_error", "too many input images per minute", nil},
		{400, "", "too many input images per minute", nil},
		{500, "api_error", "the image service is down", nil},
		{503, "image_backend_unavailable", "try later", nil},
		{403, "", "this key may not send images", nil},
		{404, "", "no model named image", nil},
		{400, "", "the model gpt-image-1 does not stream", nil},
		{400, "", "the name generate_image is not unique", nil},
		{400, "", "tools.3.input_schema.properties.image: invalid type", nil},
		{400, "", "prompt is too long, images included", sdk.ErrOverflow},
		{400, "", "Input length 9 exceeds the maximum allowed input length of 8 tokens.", sdk.ErrOverflow},
		{413, "request_too_large", "Request exceeds the maximum size", sdk.ErrOverflow},
		{413, "rate_limit_exceeded", "Request too large for tokens per minute", nil},
	} {
		body := fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, test.code, test.message)
		client := newTestClient(t)
		err := client.mustFail(t, startServer(t, respondWith(test.status, body, "X-Should-Retry", "false")).URL,
			classifyError(test.status, body).Cause)
		for _, candidate := range []error{sdk.ErrImageRejected, sdk.ErrOverflow} {
			if errors.Is(&err, candidate) != errors.Is(test.expected, candidate) {
				t.Errorf("HTTP %d %s has the code %q, expected %v", test.status, body, err.Code, test.expected)
			}
		}
	}
}

func TestErrorParamIdentifiesRejectedImage(t *testing.T) {
	for param, expected := range map[string]Cause{
		"messages[1].content[0].image_url.url":     ImageRejected,
		"tools[0].parameters.properties.image_url": Rejected,
	} {
		actual := classifyError(400, fmt.Sprintf(`{"error":{"message":"invalid value","param":%q}}`, param)).Cause
		if actual != expected {
			t.Errorf("param %s has the cause %q, expected %q", param, actual, expected)
		}
	}
}
