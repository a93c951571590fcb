package httpstream

import (
	"net/http"
	"testing"
	"time"
)

func TestParseRetryTimeReadsRetryAfterHeaders(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		ms, after string
		expected  time.Time
	}{
		{"250", "9", now.Add(250 * time.Millisecond)},
		{"soon", "1.5", now.Add(1500 * time.Millisecond)},
		{"", "Sat, 02 Jan 2027 12:01:00 GMT", now.Add(time.Minute)},
		{"", "1e300", now.AddDate(1, 0, 0)},
		{"", "Sat, 02 Jan 2027 11:00:00 GMT", time.Time{}},
		{"NaN", "-3", time.Time{}},
	} {
		header := http.Header{"Retry-After-Ms": {test.ms}, "Retry-After": {test.after}}
		if actual := parseRetryTime(header, now); !actual.Equal(test.expected) {
			t.Errorf("%v gives %v, expected %v", header, actual, test.expected)
		}
	}
}

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	for retryCount, maxDelay := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 1000: maxBackoff} {
		if actual := computeBackoff(time.Second, retryCount); actual > maxDelay || actual < maxDelay*3/4 {
			t.Errorf("after %d retries the pause is %v", retryCount, actual)
		}
	}
}
