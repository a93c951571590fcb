package httpstream

import (
	"cmp"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const statusOverloaded = 529

// The APIs have no common error codes for an exhausted quota or a context overflow, so these lowercase
// fragments are matched against the codes and the message.
var (
	quotaErrorFragments = []string{
		"billing_error", "spend_limit", "usage_limit", "insufficient_quota", "credit balance", "credit_balance",
	}
	overflowErrorFragments = []string{
		"prompt is too long", "prompt too long", "exceed context limit", "exceed_context_size", "context_length_exceeded",
		"exceeds the context", "exceeds the available context", "maximum context length", "maximum prompt length",
		"longer than the context length", "reduce the length of the messages", "too large for model with",
		"exceeds the maximum number of tokens", "maximum allowed input length",
	}
)

// Z.ai reports an empty balance or an exhausted plan as HTTP 429 with these codes.
var quotaCodes = []string{"1113", "1308"}

// ParseStreamError classifies body, an error object that a server sent inside a stream.
func ParseStreamError(body string) *Failure { return classifyError(0, body) }

// classifyResponse classifies a response that is not an event stream.
func classifyResponse(resp *http.Response, body string) *Failure {
	status := resp.StatusCode
	if target, err := resp.Location(); err == nil && status/100 == 3 {
		return &Failure{
			Cause: Redirected, Status: status,
			Detail: "the redirect target is " + target.Scheme + "://" + target.Host + target.Path,
		}
	}
	if status == http.StatusOK {
		if gjson.Valid(body) && gjson.Get(body, "error").Type != gjson.Null {
			return ParseStreamError(body)
		}
		return &Failure{
			Cause: UnexpectedResponse, Detail: cmp.Or(describeHTMLPage(body), "the response is not an event stream"),
		}
	}
	failure := classifyError(status, body)
	if retryAt := parseRetryTime(resp.Header, time.Now()); !retryAt.IsZero() {
		failure.retryAt = retryAt
	}
	switch resp.Header.Get("X-Should-Retry") {
	case "true":
		failure.isRetryable = failure.Cause != QuotaExhausted && failure.Cause != ContextOverflow
	case "false":
		failure.isRetryable = false
	}
	return failure
}

func classifyError(status int, body string) *Failure {
	message, codes := parseErrorBody(body)
	failure := &Failure{Status: status, Detail: message}
	if status == 0 {
		status = inferStatus(body, codes)
	}
	searchText := strings.ToLower(codes + " " + message)
	containsFragment := func(fragment string) bool { return strings.Contains(searchText, fragment) }

	failure.Cause, failure.isRetryable = classifyStatus(status)
	page := describeHTMLPage(body)
	switch {
	case page != "":
		failure.Detail = page
		if !failure.isRetryable && failure.Cause != TooLarge && failure.Cause != ProxyFailed {
			failure.Cause = UnexpectedResponse
		}
	case slices.ContainsFunc(quotaErrorFragments, containsFragment),
		slices.Contains(quotaCodes, gjson.Get(body, "error.code").String()):
		failure.Cause, failure.isRetryable = QuotaExhausted, false
	case failure.Cause == TooLarge && strings.Contains(codes, "rate_limit"):
		failure.Cause = RateLimited // Groq: the request exceeds the tokens of one minute, so a retry fails too
	case failure.Cause != RateLimited && slices.ContainsFunc(overflowErrorFragments, containsFragment):
		failure.Cause, failure.isRetryable = ContextOverflow, false
	case isImageRejection(failure.Cause, body):
		failure.Cause = ImageRejected
	}
	failure.applyGoogleDetails(body)
	return failure
}

func classifyStatus(status int) (cause Cause, retry bool) {
	switch status {
	case http.StatusUnauthorized:
		return InvalidKey, false
	case http.StatusPaymentRequired:
		return QuotaExhausted, false
	case http.StatusForbidden:
		return Forbidden, false
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return NotFound, false
	case http.StatusProxyAuthRequired:
		return ProxyFailed, false
	case http.StatusRequestEntityTooLarge:
		return TooLarge, false
	case http.StatusTooManyRequests:
		return RateLimited, true
	case http.StatusServiceUnavailable, statusOverloaded:
		return Overloaded, true
	case http.StatusRequestTimeout, http.StatusConflict:
		return ServerError, true
	}
	if status >= http.StatusInternalServerError {
		return ServerError, true
	}
	return Rejected, false
}

// inferStatus returns the HTTP status that corresponds to an error received inside a stream.
func inferStatus(body, codes string) int {
	if code := int(gjson.Get(body, "error.code").Int()); code >= 400 && code < 600 {
		return code
	}
	for _, known := range []struct {
		code   string
		status int
	}{
		{"overloaded", statusOverloaded},
		{"rate_limit", http.StatusTooManyRequests},
		{"authentication", http.StatusUnauthorized},
		{"permission", http.StatusForbidden},
		{"not_found", http.StatusNotFound},
		{"too_large", http.StatusRequestEntityTooLarge},
		{"invalid_request", http.StatusBadRequest},
		{"invalid_prompt", http.StatusBadRequest},
		{"image", http.StatusBadRequest},
		{"policy", http.StatusBadRequest},
	} {
		if strings.Contains(codes, known.code) {
			return known.status
		}
	}
	return http.StatusInternalServerError
}

// parseErrorBody extracts the message and the space-separated error codes from any API's error body.
func parseErrorBody(body string) (message, codes string) {
	if !gjson.Valid(body) {
		return body, ""
	}
	object := gjson.Get(body, "error")
	if !object.IsObject() {
		message, object = object.Str, gjson.Parse(body)
	}
	for _, path := range []string{"type", "code", "status", "details.error_code"} {
		codes += object.Get(path).String() + " "
	}
	return cmp.Or(object.Get("message").String(), message, body), codes
}

// describeHTMLPage returns a short description of body if it is an HTML page, and "" otherwise.
func describeHTMLPage(body string) string {
	if !strings.HasPrefix(strings.TrimLeft(body, " \t\r\n\ufeff"), "<") {
		return ""
	}
	for _, tag := range []string{"<title>", "<TITLE>"} {
		_, rest, _ := strings.Cut(body, tag)
		if title, _, found := strings.Cut(rest, "<"); found {
			return "a web page titled “" + strings.TrimSpace(html.UnescapeString(title)) + "”"
		}
	}
	return "a web page"
}
