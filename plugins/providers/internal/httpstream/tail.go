package httpstream

import (
	"bytes"

	"github.com/tidwall/gjson"
)

const tailBytes = 8 << 10

// A tailBuffer retains the last bytes of a stream, where Gemini may write an error object outside any
// event.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	if len(*t) > 2*tailBytes {
		*t = append((*t)[:0], (*t)[len(*t)-tailBytes:]...)
	}
	return len(p), nil
}

// findTrailingError returns the error object at the end of the stream, if there is one.
func (t tailBuffer) findTrailingError() (body string, ok bool) {
	body = string(t[bytes.LastIndex(t, []byte("\n{"))+1:])
	return body, gjson.Valid(body) && gjson.Get(body, "error").IsObject()
}
