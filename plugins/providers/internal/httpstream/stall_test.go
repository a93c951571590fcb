package httpstream

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatchdogFiresOnlyAfterTimeoutWithoutData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const text = "slowly"
		ctx, watchdog := startStallWatchdog(t.Context(), time.Minute)
		defer watchdog.cancelRequest()
		body := watchdogReader{strings.NewReader(text), watchdog}
		for range len(text) {
			time.Sleep(59 * time.Second) // on synctest's clock
			if _, err := body.Read(make([]byte, 1)); err != nil || ctx.Err() != nil {
				t.Fatalf("a slow stream was canceled: %v, %v", err, ctx.Err())
			}
		}
		lastByte := time.Now()
		<-ctx.Done()
		if silence := time.Since(lastByte); silence != time.Minute || !errors.Is(context.Cause(ctx), errStalled) {
			t.Errorf("canceled after %v: %v", silence, context.Cause(ctx))
		}
	})
}
