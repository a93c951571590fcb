package gemini

// nativeMetadata is the [sdk.ContentBlock.Native] of a block, and contains its signatures.
type nativeMetadata struct {
	Signature string `json:"signature,omitempty"` // the signature of a call
	// Spans are the signed ranges of a text, which is stored as one block so that it is displayed as one.
	Spans []span `json:"spans,omitempty"`
	// Before and After contain adjacent signed parts that are blank, and would be discarded as separate
	// blocks.
	Before []part `json:"before,omitempty"`
	After  []part `json:"after,omitempty"`
}

// A span is a range of bytes, which may be empty.
type span struct {
	From      int    `json:"from"`
	To        int    `json:"to"`
	Signature string `json:"signature"`
}

func (s nativeMetadata) isEmpty() bool {
	return s.Signature == "" && len(s.Spans)+len(s.Before)+len(s.After) == 0
}

// splitIntoParts splits text at the span boundaries, so that each signature is on its original part.
func (s nativeMetadata) splitIntoParts(text string, thought bool) (parts []part) {
	offset := 0
	appendPart := func(end int, signature string) {
		if end > offset || signature != "" {
			parts = append(parts, part{Text: new(text[offset:end]), Thought: thought, Signature: signature})
		}
		offset = end
	}
	for _, signed := range s.Spans {
		if offset <= signed.From && signed.From <= signed.To && signed.To <= len(text) {
			appendPart(signed.From, "")
			appendPart(signed.To, signed.Signature)
		}
	}
	appendPart(len(text), "")
	return parts
}
