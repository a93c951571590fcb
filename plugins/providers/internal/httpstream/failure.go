package httpstream

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
)

// A Cause is the user-facing category of a request failure.
type Cause string

// The values of [Cause].
const (
	Rejected             Cause = "the request was rejected"
	InvalidKey           Cause = "the API key was rejected"
	Forbidden            Cause = "access was denied"
	QuotaExhausted       Cause = "the account has no credit or quota left"
	RateLimited          Cause = "the rate limit was reached"
	Overloaded           Cause = "the service is overloaded"
	ServerError          Cause = "the service failed"
	NotFound             Cause = "the model or the URL was not found"
	ContextOverflow      Cause = "the conversation is too long for the model"
	TooLarge             Cause = "the request is too large"
	ImageRejected        Cause = "an image was rejected"
	UnexpectedResponse   Cause = "the response is not from a model API"
	Redirected           Cause = "a redirect was not followed"
	Unreachable          Cause = "the service cannot be reached"
	ProxyFailed          Cause = "the service cannot be reached through the proxy"
	UntrustedCertificate Cause = "the server's certificate is not trusted"
	Stalled              Cause = "the reply stalled"
	IncompleteReply      Cause = "the reply broke off"
)

// A Failure is the error of one request attempt.
type Failure struct {
	Cause  Cause
	Status int    // the HTTP error status, or 0
	Detail string // the error message of the server or the network

	isRetryable bool
	retryAt     time.Time // zero unless the server specified a retry time
}

// NewIncompleteError returns a retryable failure for a truncated or malformed reply.
func NewIncompleteError(detail string) *Failure {
	return &Failure{Cause: IncompleteReply, Detail: detail, isRetryable: true}
}

// RejectionDetail returns the server's message if err is a rejection with an HTTP error status, and ""
// otherwise.
func RejectionDetail(err error) string {
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Cause == Rejected && failure.Status != 0 {
		return failure.Detail
	}
	return ""
}

func (f *Failure) Error() string {
	text := string(f.Cause)
	if f.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", f.Status)
	}
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	return text
}

// Unwrap returns the SDK error from which the kernel can recover, if the cause has one.
func (f *Failure) Unwrap() error {
	switch f.Cause {
	case ContextOverflow, TooLarge:
		return sdk.ErrOverflow
	case ImageRejected:
		return sdk.ErrImageRejected
	default:
		return nil
	}
}

func (f *Failure) buildHint(service Service) string {
	baseURLKey := service.SettingsPrefix + "base_url"
	switch f.Cause {
	case InvalidKey:
		return service.KeyHint
	case Forbidden:
		return "check that the key's account may use this model, or choose another with --model"
	case QuotaExhausted:
		return "add credit or raise the spending limit with the provider"
	case RateLimited, Overloaded, ServerError:
		return "try again later, or choose another model with --model"
	case NotFound:
		return "check the model ID, and " + baseURLKey
	case ContextOverflow, TooLarge:
		return "start a new session, or reduce the size of the prompt and its attachments"
	case UnexpectedResponse:
		return "check " + baseURLKey + ", and any proxy or sign-in page on this network"
	case Redirected:
		return "if you trust the new URL, set " + baseURLKey + " to it"
	case Unreachable:
		return "check the network, and " + baseURLKey
	case ProxyFailed:
		return "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
	case UntrustedCertificate:
		return "check " + baseURLKey + ", or add the certificate authority to the system trust store"
	case Stalled:
		return "try again; for a slow server, raise " + service.SettingsPrefix + stallTimeoutKey
	case IncompleteReply:
		return "check the network, and try again"
	default:
		table := strings.TrimSuffix(service.SettingsPrefix, ".")
		return "check the model ID and the settings in [" + table + "], or start a new session"
	}
}
