package httpstream

import (
	"fmt"
	"math"

	"weft/kernel/sdk"
)

// ReadNonNegativeInt returns the integer setting key. If the value is negative, it returns fallback and an
// error.
func ReadNonNegativeInt(settings sdk.Settings, key string, fallback int) (int, error) {
	count := settings.Get(key, fallback)
	if count < 0 {
		return fallback, NewSettingError(settings, key, "is negative", "set it to 0 or more")
	}
	return min(count, math.MaxInt32), nil
}

// NewSettingError returns an error that names key, its origin and the problem. It omits the value, which
// may contain a password.
func NewSettingError(settings sdk.Settings, key, problem, hint string) error {
	if entries := settings.Entries(key); len(entries) > 0 {
		key += " (from " + entries[len(entries)-1].Origin + ")"
	}
	return sdk.WithHint(fmt.Errorf("%s %s", key, problem), hint)
}
