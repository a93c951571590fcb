package httpstream

import (
	"cmp"
	"time"

	"weft/kernel/sdk"
)

const (
	stallTimeoutKey = "stall_timeout_ms"
	maxRetriesKey   = "max_retries"

	defaultStallTimeoutMS = 300_000
	defaultMaxRetries     = 8
)

// Limits configure a client's timeout and retries.
type Limits struct {
	StallTimeout time.Duration // the maximum time without data; zero disables the timeout
	MaxRetries   int
	Backoff      time.Duration // the delay before the first retry
}

// LimitSettingSpecs declares the settings that [ReadLimits] reads. They do not set AllowUntrusted, because
// together they can cause one request to be billed many times.
func LimitSettingSpecs(prefix string) []sdk.SettingSpec {
	return []sdk.SettingSpec{
		{
			Key: prefix + stallTimeoutKey, Type: sdk.Int,
			Summary: "Milliseconds without data before a request is retried; 0 for no limit",
		},
		{Key: prefix + maxRetriesKey, Type: sdk.Int, Summary: "The maximum number of retries of a failed request"},
	}
}

// ReadLimits reads the limits in a provider's settings.
func ReadLimits(settings sdk.Settings, prefix string) (Limits, error) {
	stall, stallErr := ReadNonNegativeInt(settings, prefix+stallTimeoutKey, defaultStallTimeoutMS)
	retryCount, retriesErr := ReadNonNegativeInt(settings, prefix+maxRetriesKey, defaultMaxRetries)
	return Limits{
		StallTimeout: time.Duration(stall) * time.Millisecond,
		MaxRetries:   retryCount,
		Backoff:      500 * time.Millisecond,
	}, cmp.Or(stallErr, retriesErr)
}
