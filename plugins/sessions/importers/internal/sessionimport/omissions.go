package sessionimport

import (
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

// OmittedDocument replaces a document, such as a PDF, that cannot be imported.
const OmittedDocument = "[A document here was not imported.]"

var (
	// subAgentTools are the tools whose transcripts the other programs store separately, in lower case.
	subAgentTools = []string{"task", "agent", "spawn_agent"}
	// externalOutputMarkers appear in a result whose full text is in a separate file.
	externalOutputMarkers = []string{"<persisted-output>", "Full output saved to:", "Full output: /", "The whole output is in /"}
)

// ListOmissions returns a value for [sdk.Conversation.Omitted]: the content that frames refer to and lack.
func ListOmissions(frames []sdk.Frame) (omitted []string) {
	var imageCount, documentCount, outputCount, transcriptCount int
	countPlaceholders := func(text string) {
		imageCount += strings.Count(text, OmittedImage)
		documentCount += strings.Count(text, OmittedDocument)
	}
	for _, f := range frames {
		switch {
		case f.Prompt != nil:
			countPlaceholders(f.Prompt.Text)
		case f.ContextMessage != nil:
			countPlaceholders(f.ContextMessage.Text)
		case f.CallEnd != nil:
			countPlaceholders(f.CallEnd.Text)
			if slices.ContainsFunc(externalOutputMarkers, func(marker string) bool { return strings.Contains(f.CallEnd.Text, marker) }) {
				outputCount++
			}
		case f.Reply != nil:
			for _, block := range f.Reply.Blocks {
				countPlaceholders(block.Text)
				if slices.Contains(subAgentTools, strings.ToLower(block.Tool)) {
					transcriptCount++
				}
			}
		}
	}
	addCount := func(count int, noun string) {
		if count > 0 {
			omitted = append(omitted, textutil.FormatCount(count, noun))
		}
	}
	addCount(imageCount, "image")
	addCount(documentCount, "document")
	addCount(outputCount, "tool output file")
	addCount(transcriptCount, "sub-agent transcript")
	return omitted
}
