package headless

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"io"
	"time"
)

// A cancelableWriter retains its first error. After canceled is closed, it abandons a blocked write, so that weft
// can terminate running commands before it exits.
type cancelableWriter struct {
	writer   io.Writer
	canceled <-chan struct{}
	err      error
}

func (w *cancelableWriter) Write(p []byte) (int, error) {
	const gracePeriod = 100 * time.Millisecond
	if w.err != nil {
		return 0, w.err
	}
	done, data := make(chan error, 1), string(p)
	go func() {
		_, err := io.WriteString(w.writer, data)
		done <- err
	}()
	select {
	case w.err = <-done:
	case <-w.canceled:
		select {
		case w.err = <-done:
		case <-time.After(gracePeriod):
			w.err = errors.New("write output: timed out waiting for the reader")
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// writeJSON writes value and a newline in one call to out, without escaping HTML characters.
func writeJSON[T any](out io.Writer, value T) error {
	data, err := jsonv2.Marshal(value, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	if err != nil {
		return err
	}
	_, err = out.Write(append(data, '\n'))
	return err
}
