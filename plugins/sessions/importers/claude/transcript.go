package claude

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"weft/plugins/sessions/importers/internal/sessionimport"
)

// A record is one node of a session's tree.
type record struct {
	kind, subtype, id string
	parent, dir       string
	session           string
	at                time.Time

	sidechain, meta, summary, apiError bool
	// body is the message, the attachment or a compaction's metadata.
	body   gjson.Result
	blocks []gjson.Result
	reply  *reply
}

// A reply groups the records of one assistant message and of its tool results, which may be on
// different branches.
type reply struct {
	id        string
	parts     []*record
	results   []toolResult
	converted bool
}

type toolResult struct {
	source *record
	block  gjson.Result
}

// parseRecord iterates over line once, because the message precedes most other fields and may be very
// large.
func parseRecord(line gjson.Result) *record {
	r := &record{}
	for key, value := range line.ForEach {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "subtype":
			r.subtype = value.Str
		case "uuid":
			r.id = value.Str
		case "parentUuid", "logicalParentUuid":
			r.parent = cmp.Or(r.parent, value.Str)
		case "cwd":
			r.dir = value.Str
		case "sessionId":
			r.session = value.Str
		case "timestamp":
			r.at = sessionimport.ParseTime(value)
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta":
			r.meta = value.Bool()
		case "isCompactSummary":
			r.summary = value.Bool()
		case "isApiErrorMessage":
			r.apiError = value.Bool()
		case "message", "attachment", "compactMetadata":
			r.body = value
		}
	}
	return r
}

// A transcript is a session's file, with all of its branches.
type transcript struct {
	tree         sessionimport.Tree[*record]
	leaf         int
	session, dir string
	unknownCount int

	customTitle, aiTitle, summary string

	currentReply    *reply            // later records may still extend it
	repliesByCallID map[string]*reply // indexed by tool call ID
}

func newTranscript() *transcript { return &transcript{leaf: -1, repliesByCallID: map[string]*reply{}} }

func (t *transcript) title() string { return cmp.Or(t.customTitle, t.aiTitle, t.summary) }

// addRecord returns the record if it is part of the main conversation.
func (t *transcript) addRecord(line gjson.Result) *record {
	r := parseRecord(line)
	t.session, t.dir = cmp.Or(t.session, r.session), cmp.Or(t.dir, r.dir)
	switch r.kind {
	case "custom-title":
		t.customTitle = line.Get("customTitle").Str
	case "ai-title":
		t.aiTitle = line.Get("aiTitle").Str
	case "summary":
		t.summary = line.Get("summary").Str
	case "user", "assistant":
		if r.id == "" && !r.sidechain {
			t.unknownCount++
		}
	case "system", "attachment", "progress",
		"last-prompt", "tag", "file-history-snapshot", "file-history-delta", "queue-operation", "permission-mode", "mode",
		"agent-name", "agent-color", "agent-setting", "pr-link", "worktree-state", "attribution-snapshot", "content-replacement",
		"api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch", "cost-state", "tools-used":
	default:
		t.unknownCount++
	}
	if r.id == "" || r.sidechain {
		return nil
	}
	if first, repeated := t.tree.Find(r.id); repeated {
		t.tree.Add(r.id, r.parent, first)
		return nil
	}
	index := t.tree.Add(r.id, r.parent, r)
	if r.kind == "user" || r.kind == "assistant" {
		t.groupBlocks(r)
		if !r.meta {
			t.leaf = index
		}
	}
	return r
}

// groupBlocks associates the blocks of r with the reply to which they belong.
func (t *transcript) groupBlocks(r *record) {
	r.blocks = r.body.Get("content").Array()
	if r.kind == "assistant" {
		if id := r.body.Get("id").Str; t.currentReply == nil || id == "" || id != t.currentReply.id {
			t.currentReply = &reply{id: id}
		}
		r.reply, t.currentReply.parts = t.currentReply, append(t.currentReply.parts, r)
	}
	hasToolResult := false
	for _, block := range r.blocks {
		switch kind := block.Get("type").Str; {
		case kind == "tool_use" && r.reply != nil:
			t.repliesByCallID[block.Get("id").Str] = r.reply
		case kind == "tool_result":
			hasToolResult = true
			if caller := t.repliesByCallID[block.Get("tool_use_id").Str]; caller != nil {
				caller.results = append(caller.results, toolResult{r, block})
			}
		}
	}
	if r.kind == "user" && !r.meta && !hasToolResult {
		t.currentReply = nil
	}
}
