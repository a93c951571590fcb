// Package weft imports weft's own JSONL export. The file is untrusted, so only the conversation and
// the board are imported, and nothing that grants a permission or triggers an action.
package weft

import (
	"cmp"
	"context"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
	"weft/plugins/sessions/internal/journalfmt"
	"weft/plugins/sessions/internal/sessionlist"
)

// maxSeq leaves enough sequence numbers to continue the session within the integer range that every
// JSON parser represents exactly.
const maxSeq = 1 << 40

// New returns the plugin.
func New() sdk.Plugin { return &sessionimport.Plugin{ID: "weft", Program: "weft", Read: readSession} }

func readSession(ctx context.Context, w sdk.Workspace, path string) (sdk.Conversation, error) {
	log, err := sessionimport.Open(ctx, w.Abs(path))
	if err != nil {
		return sdk.Conversation{}, err
	}
	defer log.Close()
	line := log.NextRecord()
	first, err := journalfmt.DecodeHeader([]byte(line.Raw))
	if first.Version < 1 || first.ID == "" || !line.Get("root").Exists() {
		return sdk.Conversation{}, cmp.Or(log.Err(), error(sdk.ErrDeclined))
	}
	if err := cmp.Or(first.CheckVersion(first.ID), err); err != nil {
		return sdk.Conversation{}, err
	}
	c := sdk.Conversation{ID: first.ID, Created: sessionimport.ParseTime(line.Get("created"))}
	var frames []sdk.Frame
	last := int64(0)
	for line := range log.Records() {
		f, err := journalfmt.DecodeFrame([]byte(line.Raw))
		if err != nil || f.Unknown != nil || f.Seq <= last || f.Seq > maxSeq {
			c.Skipped++
			continue
		}
		f.At = sessionimport.ParseTime(line.Get("at"))
		frames, last = append(frames, f), f.Seq
	}
	for _, f := range sdk.Branch(frames) {
		if sanitized := sanitizeFrame(f); !sanitized.Empty() {
			sanitized.Seq, sanitized.At = f.Seq, f.At
			c.Frames = append(c.Frames, sanitized)
		}
	}
	if title := sessionlist.FormatLine(sessionlist.ResolveTitle(frames), sessionlist.MaxTitleRunes); title != "" {
		c.Frames = append(c.Frames, sdk.Frame{Title: &sdk.Title{Text: title}})
	}
	c.Skipped += log.Skipped
	c.Omitted = sessionimport.ListOmissions(c.Frames)
	return c, log.Err()
}
