package sessionlist

import (
	"slices"

	"weft/kernel/sdk"
)

// MaxAutomaticTitleRunes bounds the length of a title that is derived from a prompt.
const MaxAutomaticTitleRunes = 60

// AutomaticTitle returns the title derived from p, a session's first prompt.
func AutomaticTitle(p *sdk.Prompt) string {
	return FormatLine(GetPromptText(p), MaxAutomaticTitleRunes)
}

// ResolveTitle returns the title in frames. If that title was derived from a rewound prompt, it
// returns the automatic title of the first remaining prompt, or "".
func ResolveTitle(frames []sdk.Frame) string {
	title, branch := sdk.Fold(frames).Title, sdk.Branch(frames)
	isTitleSource := func(f sdk.Frame) bool { return f.Prompt != nil && AutomaticTitle(f.Prompt) == title }
	if !slices.ContainsFunc(frames, isTitleSource) || slices.ContainsFunc(branch, isTitleSource) {
		return title
	}
	for _, f := range branch {
		if f.Prompt != nil {
			return AutomaticTitle(f.Prompt)
		}
	}
	return ""
}
