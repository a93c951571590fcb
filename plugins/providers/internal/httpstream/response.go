package httpstream

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"weft/kernel/sdk"
)

const (
	maxEventBytes = 32 << 20 // one event may repeat a whole reply
	maxErrorBytes = 64 << 10
	// drainTimeout bounds the wait for a body's end after its last event.
	drainTimeout = 200 * time.Millisecond
)

func readResponse(resp *http.Response, watchdog *stallWatchdog, decoder Decoder) (sdk.Reply, *Failure) {
	body := bufio.NewReader(&batchReader{Reader: watchdogReader{resp.Body, watchdog}})
	if resp.StatusCode != http.StatusOK || !isEventStream(body) {
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // a partial body is enough to classify the error
		return sdk.Reply{}, classifyResponse(resp, string(text))
	}
	reply, err := Decode(body, decoder)
	if err != nil {
		if failure, ok := errors.AsType[*Failure](err); ok {
			return sdk.Reply{}, failure
		}
		return sdk.Reply{}, NewIncompleteError(err.Error())
	}

	// net/http reuses a connection only if the body was read to EOF.
	defer time.AfterFunc(drainTimeout, watchdog.cancelRequest).Stop()
	_, _ = io.Copy(io.Discard, body)
	return reply, nil
}

// isEventStream reports whether body starts with a field name, a comment, a blank line or a byte order
// mark. It ignores Content-Type, which some servers set incorrectly.
func isEventStream(body *bufio.Reader) bool {
	first, err := body.Peek(1)
	return err != nil || strings.IndexByte("deir:\r\n\xef", first[0]) >= 0
}

// Decode passes each server-sent event in events to decoder, and returns the reply.
func Decode(events io.Reader, decoder Decoder) (sdk.Reply, error) {
	var tail tailBuffer
	// Some servers omit the blank line that ends the last event.
	events = io.MultiReader(io.TeeReader(events, &tail), strings.NewReader("\n\n"))
	for event, err := range sse.Read(events, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return sdk.Reply{}, NewIncompleteError(err.Error())
		}
		if event.Data == "" {
			continue
		}
		last, err := decoder.DecodeEvent(event.Data)
		if err != nil {
			return sdk.Reply{}, err
		}
		if last {
			break
		}
	}
	if body, ok := tail.findTrailingError(); ok {
		return sdk.Reply{}, ParseStreamError(body)
	}
	return decoder.BuildReply()
}
