package chatcompletions

import (
	"context"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

// completionsAPI implements [provider.APIFormat] for the Chat Completions API.
type completionsAPI struct {
	streamOptionsUnsupported sync.Map // the IDs of the servers that rejected stream_options
}

// Stream implements [provider.APIFormat]. If the server rejects stream_options or reasoning, it retries
// without them and omits them from later requests.
func (c *completionsAPI) Stream(ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	reply, err := c.sendRequest(ctx, t, req, out)
	if isRejectionWith(err, "stream_options", "include_usage") {
		c.streamOptionsUnsupported.Store(t.ID, true)
		reply, err = c.sendRequest(ctx, t, req, out)
	}
	if isRejectionWith(err, "signature", "encrypted", "reasoning_details", "reasoning_content", "'reasoning'") &&
		!isRejectionWith(err, "passed back", "missing") {
		t.Cache.DropReasoning(req)
		reply, err = c.sendRequest(ctx, t, req, out)
	}
	return reply, err
}

func (c *completionsAPI) sendRequest(
	ctx context.Context, t provider.Target, req sdk.Request, out sdk.Stream,
) (sdk.Reply, error) {
	q := lookupQuirks(t.Server)
	if _, refused := c.streamOptionsUnsupported.Load(t.ID); refused {
		q.omitStreamOptions = true
	}
	body, err := encoder{quirks: q, target: t, req: req}.encodeRequest()
	if err != nil {
		return sdk.Reply{}, err
	}
	header := t.BearerHeader()
	if q.sessionHeader != "" && req.Session != "" {
		header.Set(q.sessionHeader, req.Session)
	}
	return t.Client.Stream(ctx, t.NewRequest("/chat/completions", header, body), out, func() httpstream.Decoder {
		return &decoder{out: out, req: req}
	})
}

// isRejectionWith reports whether err is an HTTP rejection whose message contains one of fragments.
func isRejectionWith(err error, fragments ...string) bool {
	detail := strings.ToLower(httpstream.RejectionDetail(err))
	return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(detail, fragment) })
}
