package sdk

// EstimateTokens estimates the token count of byteCount bytes of text. It overestimates prose, because code and
// most non-Latin scripts have more tokens per byte.
func EstimateTokens(byteCount int) int { return (2*byteCount + 6) / 7 }

// EstimateTokens estimates the token count of the message.
func (m Message) EstimateTokens() int {
	const tokensPerBlock, tokensPerImage = 4, 1600
	tokens := 0
	for _, b := range m.Blocks {
		tokens += tokensPerBlock + EstimateTokens(len(b.Text)+len(b.Input)) + tokensPerImage*len(b.Images)
	}
	return tokens
}

// EstimateTokens estimates the token count of the whole request, and of its system prompt and tools.
func (r Request) EstimateTokens() (all, preamble int) {
	for _, text := range r.System {
		preamble += EstimateTokens(len(text))
	}
	for _, spec := range r.Tools {
		preamble += EstimateTokens(len(spec.Name) + len(spec.Description) + len(spec.Schema))
	}
	all = preamble
	for _, m := range r.Messages {
		all += m.EstimateTokens()
	}
	return all, preamble
}
