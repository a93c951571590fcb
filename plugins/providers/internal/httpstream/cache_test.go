package httpstream

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

// A tracingEncoder records what it encodes: "P" for a preamble, and a message's Seq, followed by "r" if
// withReasoning is set.
type tracingEncoder struct {
	trace   []string
	padding int
}

func (e *tracingEncoder) EncodePreamble([]string, []sdk.ToolSpec) ([]byte, error) {
	e.trace = append(e.trace, "P")
	return make([]byte, e.padding+1), nil
}

func (e *tracingEncoder) EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error) {
	text := fmt.Sprint(m.Seq)
	if withReasoning {
		text += "r"
	}
	e.trace = append(e.trace, text)
	return []byte(text), nil
}

func (e *tracingEncoder) assertEncodes(t *testing.T, c *Cache, req sdk.Request, expected string) EncodedRequest {
	t.Helper()
	e.trace = nil
	encoded, err := c.Encode(req, e)
	if actual := strings.Join(e.trace, " "); actual != expected || err != nil || len(encoded.Messages) != len(req.Messages) {
		t.Fatalf("encoded %q into %d messages (%v), expected %q", actual, len(encoded.Messages), err, expected)
	}
	return encoded
}

func newAssistantMessages(seqs ...int64) (messages []sdk.Message) {
	for _, seq := range seqs {
		messages = append(messages, sdk.Message{Seq: seq, Role: sdk.RoleAssistant, Family: "acme"})
	}
	return messages
}

func TestCacheEncodesOnlyChangedParts(t *testing.T) {
	c, e := &Cache{Family: "acme"}, &tracingEncoder{}
	req := sdk.Request{Session: "s", Messages: newAssistantMessages(1, 2)}
	e.assertEncodes(t, c, req, "P 1r 2r")

	req.Messages = append(req.Messages, sdk.Message{Seq: 3, Role: sdk.RoleAssistant, Family: "other"})
	earlier := e.assertEncodes(t, c, req, "3")

	req.Messages = newAssistantMessages(1, 4)
	e.assertEncodes(t, c, req, "4r")
	if actual := string(earlier.Messages[1].JSON); actual != "2r" {
		t.Errorf("an earlier request now contains %q", actual)
	}

	req.HistoryResetSeq = 2
	e.assertEncodes(t, c, req, "P 1 4r")
	req.Model = "larger"
	e.assertEncodes(t, c, req, "P 1 4r")
	req.Tools = []sdk.ToolSpec{{Name: "new"}}
	e.assertEncodes(t, c, req, "P 1 4r")

	c.DropReasoning(req)
	req.Messages = newAssistantMessages(1, 4, 5)
	e.assertEncodes(t, c, req, "P 1 4 5r")
	e.assertEncodes(t, c, req, "")

	req.Session = ""
	e.assertEncodes(t, c, req, "P 1 4r 5r")
	e.assertEncodes(t, c, req, "P 1 4r 5r")
}

func TestCacheEvictsSessionsBeyondLimits(t *testing.T) {
	for padding, capacity := range map[int]int{0: maxCachedSessions, maxCachedBytes / 3: 2, maxCachedBytes: 1} {
		c, e := &Cache{}, &tracingEncoder{padding: padding}
		for i := range capacity + 1 {
			e.assertEncodes(t, c, sdk.Request{Session: strconv.Itoa(i)}, "P")
		}
		e.assertEncodes(t, c, sdk.Request{Session: "1"}, "")
		e.assertEncodes(t, c, sdk.Request{Session: "0"}, "P")
	}
}
