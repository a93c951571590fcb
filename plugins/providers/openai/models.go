package openai

import (
	"cmp"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

// ResolveModel implements [provider.APIFormat].
func (responsesAPI) ResolveModel(s *provider.Server, id string, known sdk.Model) sdk.Model {
	name := strings.ToLower(id[strings.LastIndexByte(id, '/')+1:]) // gateways prefix the ID with the vendor
	inferred := inferModel(name, s.Official)
	if known.ContextWindow == 0 {
		return inferred
	}
	known.MaxOutput, known.Patches = cmp.Or(known.MaxOutput, inferred.MaxOutput), known.Patches || inferred.Patches
	if known.Reasoning && len(known.Efforts) == 0 {
		known.Efforts = inferred.Efforts
	}
	return known
}

// inferModel derives a model's properties from name. An unrecognized name gets those of the newest family
// if official is set, and otherwise those of a small model.
func inferModel(name string, official bool) sdk.Model {
	// ContextWindow is the input limit, which is less than the advertised total.
	m := sdk.Model{
		ContextWindow: 272_000, MaxOutput: 128_000, Reasoning: true, Images: true, Patches: true, Caching: true,
		Efforts: []string{"low", "medium", "high", "xhigh"},
	}
	generation := byte(0)
	if rest, ok := strings.CutPrefix(name, "gpt-"); ok && rest != "" && isDigit(rest[0]) {
		generation = rest[0]
	}
	switch {
	case generation == '3', generation == '4', generation != 0 && strings.Contains(name, "-chat"):
		return sdk.Model{ContextWindow: 128_000, MaxOutput: 16_384, Images: generation != '3', Caching: true}
	case len(name) > 1 && name[0] == 'o' && isDigit(name[1]):
		m.ContextWindow, m.MaxOutput, m.Patches, m.Efforts = 200_000, 100_000, false, m.Efforts[:3]
	case generation == 0 && !official && !strings.Contains(name, "codex"):
		return sdk.Model{ContextWindow: 32_768, MaxOutput: 8192}
	case strings.Contains(name, "-pro"):
		m.Efforts = []string{"high"}
	case name == "gpt-5", strings.HasPrefix(name, "gpt-5-"), strings.HasPrefix(name, "gpt-5.1"):
		m.Efforts = m.Efforts[:3]
	}
	return m
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// isChatModel reports whether id, from OpenAI's model list, is a model that an agent can use.
func isChatModel(id string) bool {
	nonChatKeywords := []string{
		"audio", "babbage", "dall-e", "davinci", "embedding", "image", "instruct", "moderation", "realtime",
		"search", "sora", "transcribe", "tts", "whisper",
	}
	return !slices.ContainsFunc(nonChatKeywords, func(word string) bool { return strings.Contains(id, word) })
}
