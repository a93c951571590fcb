package httpstream

import (
	"net/http"
	"testing"
	"time"
)

func TestGoogleErrorDetailsDetermineCause(t *testing.T) {
	const delay = `{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"37s"}`
	for _, test := range []struct {
		status      int
		fields      string
		cause       Cause
		isRetryable bool
	}{
		{429, `"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},` + delay + `]`, RateLimited, true},
		{429, `"details":[` + delay + `,{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}]`, QuotaExhausted, false},
		{400, `"details":[{"reason":"API_KEY_INVALID"}]`, InvalidKey, false},
		{
			400, `"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."`,
			ContextOverflow, false,
		},
	} {
		earliest := time.Now().Add(37 * time.Second)
		f := classifyResponse(&http.Response{StatusCode: test.status}, `{"error":{`+test.fields+`}}`)
		if f.Cause != test.cause || f.isRetryable != test.isRetryable || f.retryAt.Before(earliest) == test.isRetryable {
			t.Errorf("%s: got %+v", test.fields, *f)
		}
	}
}
