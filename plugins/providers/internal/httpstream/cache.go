package httpstream

import (
	"bytes"
	"slices"
	"sync"

	"weft/kernel/sdk"
)

const (
	maxCachedSessions = 32
	maxCachedBytes    = 32 << 20
)

// An Encoder encodes the parts of a request in one API format. For one model, the same input must produce
// the same bytes.
type Encoder interface {
	EncodePreamble(system []string, tools []sdk.ToolSpec) ([]byte, error)
	// EncodeMessage omits the reasoning in m unless withReasoning is set. The result may be empty.
	EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error)
}

// An EncodedRequest contains the encoded parts of one request. The cache shares them, so callers must not
// modify them.
type EncodedRequest struct {
	Preamble []byte
	Messages []EncodedMessage
}

// An EncodedMessage is the output of an [Encoder] for one message.
type EncodedMessage struct {
	Role sdk.Role
	JSON []byte
	seq  int64
}

// A Cache stores the encoded messages of recent sessions, so that a round encodes only its new messages. It
// is safe for concurrent use.
type Cache struct {
	Family string // only this family's reasoning is sent back

	mu       sync.Mutex
	sessions []*sessionCache // the most recently used first
}

type sessionCache struct {
	id                     string
	dropReasoningBeforeSeq int64 // set by DropReasoning

	// The inputs from which encoded was built.
	model           string
	historyResetSeq int64
	system          []string
	tools           []sdk.ToolSpec

	encoded EncodedRequest
}

// Encode returns the encoded parts of req. It calls encoder only for the parts that are not cached.
func (c *Cache) Encode(req sdk.Request, encoder Encoder) (EncodedRequest, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.evictOldest()

	s := c.touchSession(req.Session)
	req.HistoryResetSeq = max(req.HistoryResetSeq, s.dropReasoningBeforeSeq)
	if !s.isValidFor(req) {
		preamble, err := encoder.EncodePreamble(req.System, req.Tools)
		if err != nil {
			return EncodedRequest{}, err
		}
		s.model, s.historyResetSeq, s.system, s.tools = req.Model, req.HistoryResetSeq, req.System, req.Tools
		s.encoded = EncodedRequest{Preamble: preamble}
	}
	s.truncateToCommonPrefix(req.Messages)
	for _, m := range req.Messages[len(s.encoded.Messages):] {
		data, err := encoder.EncodeMessage(m, m.Family == c.Family && m.Seq >= req.HistoryResetSeq)
		if err != nil {
			return EncodedRequest{}, err
		}
		s.encoded.Messages = append(s.encoded.Messages, EncodedMessage{Role: m.Role, JSON: data, seq: m.Seq})
	}
	return s.encoded, nil
}

// DropReasoning omits the reasoning in req from all later requests of its session. Call it when a server
// has rejected that reasoning.
func (c *Cache) DropReasoning(req sdk.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(req.Messages) > 0 {
		c.touchSession(req.Session).dropReasoningBeforeSeq = req.Messages[len(req.Messages)-1].Seq + 1
	}
}

func (c *Cache) touchSession(id string) *sessionCache {
	s := &sessionCache{id: id}
	if id == "" {
		return s // not cached: Seq is unique only within a session
	}
	if i := slices.IndexFunc(c.sessions, func(s *sessionCache) bool { return s.id == id }); i >= 0 {
		s = c.sessions[i]
		c.sessions = slices.Delete(c.sessions, i, i+1)
	}
	c.sessions = slices.Insert(c.sessions, 0, s)
	return s
}

// evictOldest removes the sessions that exceed maxCachedSessions or maxCachedBytes, except the most
// recently used one.
func (c *Cache) evictOldest() {
	size := 0
	for i, s := range c.sessions {
		size += len(s.encoded.Preamble)
		for _, m := range s.encoded.Messages {
			size += len(m.JSON)
		}
		if i > 0 && (i >= maxCachedSessions || size > maxCachedBytes) {
			c.sessions = slices.Delete(c.sessions, i, len(c.sessions))
			return
		}
	}
}

func (s *sessionCache) isValidFor(req sdk.Request) bool {
	sameTool := func(a, b sdk.ToolSpec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	return s.encoded.Preamble != nil && s.model == req.Model && s.historyResetSeq == req.HistoryResetSeq &&
		slices.Equal(s.system, req.System) && slices.EqualFunc(s.tools, req.Tools, sameTool)
}

func (s *sessionCache) truncateToCommonPrefix(messages []sdk.Message) {
	for i, cached := range s.encoded.Messages {
		if i == len(messages) || cached.seq != messages[i].Seq || cached.Role != messages[i].Role {
			// Clip, so that append does not overwrite elements that an earlier request is still reading.
			s.encoded.Messages = slices.Clip(s.encoded.Messages[:i])
			return
		}
	}
}
