package weft

import (
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/imageutil"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

const boardPlugin = "weft.board"

// sanitizeFrame returns the importable part of f, which is empty for most frame kinds. It builds a new
// frame, because one line can contain several kinds.
func sanitizeFrame(f sdk.Frame) sdk.Frame {
	switch {
	case f.TurnStart != nil:
		return sdk.Frame{TurnStart: f.TurnStart}
	case f.TurnEnd != nil:
		return sdk.Frame{TurnEnd: f.TurnEnd}
	case f.Prompt != nil:
		in := f.Prompt.Input
		if removeInvalidImages(&in.Images) {
			in.Text = sessionimport.OmittedImage + "\n" + in.Text // prepended, because the text may end with piped input
		}
		return sdk.Frame{Prompt: &sdk.Prompt{Input: in}}
	case f.ContextMessage != nil:
		return sdk.Frame{ContextMessage: f.ContextMessage}
	case f.Notification != nil:
		return sdk.Frame{Notification: f.Notification}
	case f.Reply != nil:
		return sdk.Frame{Reply: sanitizeReply(f.Reply)}
	case f.CallStart != nil:
		return sdk.Frame{CallStart: f.CallStart}
	case f.CallEnd != nil:
		if removeInvalidImages(&f.CallEnd.Images) {
			f.CallEnd.Text += "\n" + sessionimport.OmittedImage
		}
		f.CallEnd.Display, f.CallEnd.Cost = sanitizeView(f.CallEnd.Display), 0
		return sdk.Frame{CallEnd: f.CallEnd}
	case f.Record != nil:
		f.Record.Display, f.Record.Cost = sanitizeView(f.Record.Display), 0
		return sdk.Frame{Record: f.Record}
	case f.Compaction != nil && max(f.Compaction.SummarizedSeq, f.Compaction.ClearedSeq) < f.Seq:
		f.Compaction.Cost = 0
		return sdk.Frame{Compaction: f.Compaction}
	case f.Save != nil && f.Save.Plugin == boardPlugin:
		return sdk.Frame{Save: f.Save}
	case f.Panel != nil && f.Panel.Plugin == boardPlugin:
		f.Panel.View = sanitizeView(f.Panel.View)
		return sdk.Frame{Panel: f.Panel}
	}
	return sdk.Frame{}
}

// removeInvalidImages removes the images without valid inline data, and reports whether it removed
// any. An export contains no artifacts.
func removeInvalidImages(images *[]sdk.Image) (removed bool) {
	before := len(*images)
	*images = slices.DeleteFunc(*images, func(image sdk.Image) bool {
		return image.MediaType == "" || imageutil.DetectMediaType(image.Data) != image.MediaType
	})
	return len(*images) < before
}

// sanitizeReply returns r without the data that only the original provider and account accept.
func sanitizeReply(r *sdk.Reply) *sdk.Reply {
	out := &sdk.Reply{Model: r.Model, Family: sessionimport.Family, Stop: r.Stop, Usage: r.Usage}
	for _, b := range r.Blocks {
		if b.Kind == sdk.BlockText || b.Kind == sdk.BlockThinking || b.Kind == sdk.BlockCall {
			out.Blocks = append(
				out.Blocks,
				sdk.ContentBlock{Kind: b.Kind, Text: b.Text, CallID: b.CallID, Tool: b.Tool, Input: b.Input},
			)
		}
	}
	return out
}

// sanitizeView returns a display-only form of v, with no actions and no references to recordings.
func sanitizeView(v view.View) view.View {
	if v.Validate() != nil {
		return view.View{}
	}
	return removeActions(v)
}

func removeActions(v view.View) view.View {
	switch {
	case v.Custom != nil:
		return removeActions(v.Custom.Fallback)
	case v.Stack != nil:
		for i, child := range v.Stack.Children {
			v.Stack.Children[i] = removeActions(child)
		}
		v.Stack.Children = slices.DeleteFunc(v.Stack.Children, view.View.IsZero)
	case v.Panel != nil:
		v.Panel.Body = removeActions(v.Panel.Body)
	case v.List != nil:
		for i := range v.List.Items {
			v.List.Items[i].Action = nil
		}
	case v.Actions != nil, v.Input != nil, v.Picker != nil, v.Tree != nil, v.Columns != nil:
		return view.NewText(view.RoleMuted, v.PlainText())
	}
	return v
}
