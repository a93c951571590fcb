package chatcompletions

import (
	"encoding/json"

	"weft/plugins/providers/internal/provider"
	"weft/plugins/providers/internal/vendorauth"
)

// A service is a preset and its deviations from the standard API.
type service struct {
	provider.Preset
	quirks
}

// quirks are a server's deviations from the standard API. The zero value is used for unknown servers.
type quirks struct {
	efforts      []string // the efforts of a model that is not in the catalog
	keyCheckPath string   // a path that requires the key, if the model list does not

	completionTokens  bool            // the output limit field is max_completion_tokens
	omitStreamOptions bool            // the server reports usage without stream_options, or rejects that field
	nestedEffort      bool            // the effort goes in a reasoning object
	thinking          json.RawMessage // sent to a model that reasons
	toolStream        bool            // arguments stream only on request

	// These route a session's requests to the machine that has its prompt cache.
	sessionField     bool
	sessionHeader    string
	cacheOptInPrefix string // the prefix of the models that cache only on request

	requiresReasoningContent bool // every assistant message needs reasoning_content
	shortCallIDs             bool // exactly nine letters or digits
	noUserAfterTool          bool
}

var services = []service{
	{provider.Preset{
		ID: "openrouter", Title: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1",
		DefaultModel: "anthropic/claude-sonnet-5.5",
		KeyVars:      []string{"OPENROUTER_API_KEY"}, KeysURL: "https://openrouter.ai/keys",
		AddSignInMethods: vendorauth.AddOpenRouterMethod,
	}, quirks{
		efforts: []string{"low", "medium", "high"}, keyCheckPath: "/key",
		omitStreamOptions: true, nestedEffort: true, sessionField: true, cacheOptInPrefix: "anthropic/",
	}},
	{provider.Preset{
		ID: "groq", Title: "Groq", BaseURL: "https://api.groq.com/openai/v1", DefaultModel: "openai/gpt-oss-120b",
		KeyVars: []string{"GROQ_API_KEY"}, KeysURL: "https://console.groq.com/keys",
	}, quirks{efforts: []string{"low", "medium", "high"}, completionTokens: true}},
	{provider.Preset{
		ID: "deepseek", Title: "DeepSeek", BaseURL: "https://api.deepseek.com", DefaultModel: "deepseek-v4-pro",
		KeyVars: []string{"DEEPSEEK_API_KEY"}, KeysURL: "https://platform.deepseek.com/api_keys",
	}, quirks{efforts: []string{"low", "high", "max"}, requiresReasoningContent: true}},
	{provider.Preset{
		ID: "mistral", Title: "Mistral", BaseURL: "https://api.mistral.ai/v1", DefaultModel: "mistral-medium-latest",
		KeyVars: []string{"MISTRAL_API_KEY"}, KeysURL: "https://console.mistral.ai/api-keys",
	}, quirks{efforts: []string{"none", "high"}, omitStreamOptions: true, shortCallIDs: true, noUserAfterTool: true}},
	{provider.Preset{
		ID: "xai", Title: "xAI", BaseURL: "https://api.x.ai/v1", DefaultModel: "grok-4.5",
		KeyVars: []string{"XAI_API_KEY"}, KeysURL: "https://console.x.ai",
	}, quirks{completionTokens: true, sessionHeader: "X-Grok-Conv-Id"}},
	{provider.Preset{
		ID: "zai", Title: "Z.ai", BaseURL: "https://api.z.ai/api/paas/v4", DefaultModel: "glm-5.3",
		KeyVars: []string{"ZAI_API_KEY"}, KeysURL: "https://z.ai/manage-apikey/apikey-list",
	}, quirks{
		efforts: []string{"low", "high", "max"}, omitStreamOptions: true, toolStream: true,
		thinking: json.RawMessage(`{"type":"enabled","clear_thinking":false}`),
	}},
	{
		provider.Preset{ID: "ollama", Title: "Ollama", BaseURL: "http://localhost:11434/v1", Local: true},
		quirks{efforts: []string{"none", "low", "medium", "high"}},
	},
	{ID: "lmstudio", Title: "LM Studio", BaseURL: "http://localhost:1234/v1", Local: true},
	{ID: "llamacpp", Title: "llama.cpp", BaseURL: "http://localhost:8080/v1", Local: true},
	{ID: "vllm", Title: "vLLM", BaseURL: "http://localhost:8000/v1", Local: true},
}

func listPresets() []provider.Preset {
	list := make([]provider.Preset, len(services))
	for i, s := range services {
		list[i] = s.Preset
	}
	return list
}

func lookupQuirks(server *provider.Server) quirks {
	for _, s := range services {
		if s.ID == server.ID {
			return s.quirks
		}
	}
	return quirks{}
}
