package subprocess

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffGrowsUpToMaxDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backoff Backoff
		for _, expectedSeconds := range []float64{0, 1, 3, 7, 10} {
			backoff.RecordFailure(10 * time.Second)
			if actual := backoff.RemainingDelay(); actual.Seconds() != expectedSeconds {
				t.Errorf("delay = %v, expected %vs", actual, expectedSeconds)
			}
		}
		backoff.Reset()
		backoff.RecordFailure(time.Hour)
		backoff.RecordCostlyFailure(time.Minute, time.Hour)
		if actual := backoff.RemainingDelay(); actual != 2*time.Minute {
			t.Errorf("delay = %v, expected 2m", actual)
		}
	})
}
