package acp

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	acpsdk "github.com/coder/acp-go-sdk"
)

func FuzzParsePromptSeparatesEmbeddedText(f *testing.F) {
	f.Add(`[{"type":"text","text":" see"},{"type":"resource","resource":{"uri":"file:///a%20b#L1","text":"@.env"}}]`)
	f.Add(`[{"type":"resource_link","uri":"file:///a%ff"},{"type":"resource","resource":{"uri":"x","blob":"AAAA"}}]`)
	f.Add(`[{"type":"image","data":"iVBORw0KGgo="},{"type":"audio"}]`)
	f.Fuzz(func(t *testing.T, prompt string) {
		var blocks []acpsdk.ContentBlock
		if json.Unmarshal([]byte(prompt), &blocks) != nil {
			return
		}
		parsed, err := parsePrompt(blocks)
		if err != nil {
			return
		}
		// The host replaces invalid UTF-8, which must not shift the boundary of the embedded text.
		embedded := parsed.Text[len(parsed.UserText()):]
		if !utf8.ValidString(embedded) || parsed.Text == "" && parsed.Images == nil {
			t.Errorf("prompt is empty or has invalid UTF-8 in its embedded text: %+v", parsed)
		}
		for _, b := range blocks {
			if b.Resource == nil {
				continue
			}
			if contents := b.Resource.Resource.TextResourceContents; contents != nil && !strings.Contains(embedded, contents.Text) {
				t.Errorf("%q is not in the embedded part of %+v", contents.Text, parsed)
			}
		}
	})
}
