package httpstream

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// applyGoogleDetails reclassifies f from error.details in body. The HTTP status is ambiguous: Google
// returns 400 for an invalid key, and 429 for both daily and per-minute limits.
func (f *Failure) applyGoogleDetails(body string) {
	if !gjson.Valid(body) {
		return
	}
	for _, detail := range gjson.Get(body, "error.details").Array() {
		switch {
		case detail.Get("reason").Str == "API_KEY_INVALID":
			f.Cause, f.isRetryable, f.retryAt = InvalidKey, false, time.Time{}
			return
		case strings.Contains(detail.Get("violations.#.quotaId").Raw, "PerDay"):
			f.Cause, f.isRetryable, f.retryAt = QuotaExhausted, false, time.Time{}
			f.Detail = "the daily quota is exhausted. " + f.Detail
			return
		}
		if wait, ok := parseDelay(strings.TrimSuffix(detail.Get("retryDelay").Str, "s"), time.Second); ok {
			f.retryAt = time.Now().Add(wait)
		}
	}
}
