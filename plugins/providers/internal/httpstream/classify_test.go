package httpstream

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzErrorDetailIsOneBoundedLine(f *testing.F) {
	f.Add(429, `{"error":{"code":null,"message":"a\nb"}}`)
	f.Add(200, "<html><title>\xff</title>")
	f.Add(500, `[{"error":7}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		failure := classifyResponse(&http.Response{StatusCode: status}, body)
		line := Request{}.sanitizeErrorText(failure.Detail)
		if failure.Cause == "" || !utf8.ValidString(line) || utf8.RuneCountInString(line) > maxDetailRunes ||
			strings.ContainsAny(line, "\r\n\x1b") {
			t.Errorf("got %q: %q", failure.Cause, line)
		}
	})
}
