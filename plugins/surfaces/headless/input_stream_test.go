package headless

import "testing"

func FuzzParseInputLine(f *testing.F) {
	f.Add(`{"type":"user","message":{"role":"user","content":"see @secret"}}`)
	f.Add(`{"type":"user","message":{"content":[{"type":"text","text":" "},{"type":"image","source":{"data":"AAAA"}}]}}`)
	f.Add(`{"type":"user","message":{"content":null}}`)
	f.Fuzz(func(t *testing.T, line string) {
		in, err := parseInputLine([]byte(line))
		if err == nil && (in.UserText() != "" || in.Text == "" && in.Images == nil) {
			t.Errorf("parseInputLine(%q) = %+v, expected non-empty input with no user text", line, in)
		}
	})
}
