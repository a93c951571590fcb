package provider

import (
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
)

// The values of a provider's "api".
const (
	Anthropic = "anthropic"
	Responses = "responses"
	Chat      = "chat"
	Gemini    = "gemini"
)

// Manifest returns m with the settings, providers and secret variables of presets and of the tables under
// [providers].
func Manifest(m sdk.Manifest, presets []Preset) sdk.Manifest {
	const providerPrefix, modelPrefix = "providers.*.", "providers.*.models.*."
	m.Settings = slices.Concat(m.Settings, httpstream.LimitSettingSpecs(providerPrefix), []sdk.SettingSpec{
		{
			Key: providerPrefix + "api", Type: sdk.String, OneOf: []string{Chat, Responses, Anthropic, Gemini},
			Summary: "The API format of the server",
		},
		{Key: providerPrefix + "base_url", Type: sdk.String, Summary: "The server's base URL"},
		{
			Key: providerPrefix + "api_key_env", Type: sdk.String, NamesSecretVar: true,
			Summary: "The environment variable that contains the API key",
		},
		{Key: providerPrefix + "api_key_command", Type: sdk.String, Summary: "A command that prints the key"},
		{Key: providerPrefix + "headers.*", Type: sdk.String, Summary: "A header for every request"},
		{Key: providerPrefix + "default_model", Type: sdk.String, Summary: "The model to use when none is chosen"},
		{
			Key: providerPrefix + "max_output_tokens", Type: sdk.Int,
			Summary: "The maximum number of tokens in one reply, reasoning included",
		},
		{Key: modelPrefix + "context_window", Type: sdk.Int, Summary: "The model's context window, in tokens"},
		{Key: modelPrefix + "max_output_tokens", Type: sdk.Int, Summary: "The maximum number of tokens in one reply"},
		{Key: modelPrefix + "images", Type: sdk.Bool, Summary: "Whether the model accepts images"},
		{Key: modelPrefix + "efforts", Type: sdk.Strings, Summary: "The reasoning efforts that the model supports"},
		{Key: modelPrefix + "price.input", Type: sdk.Float, Summary: "US dollars per million tokens"},
		{Key: modelPrefix + "price.output", Type: sdk.Float, Summary: "US dollars per million tokens"},
		{Key: modelPrefix + "price.cache_read", Type: sdk.Float, Summary: "US dollars per million tokens"},
		{Key: modelPrefix + "price.cache_write", Type: sdk.Float, Summary: "US dollars per million tokens"},
	}, oauthSettingSpecs(providerPrefix))
	for _, p := range presets {
		m.Provides, m.SecretVars = append(m.Provides, "provider:"+p.ID), append(m.SecretVars, p.KeyVars...)
		if p.BaseURLVar != "" {
			m.Settings = append(m.Settings, sdk.SettingSpec{
				Key: "providers." + p.ID + ".base_url", Type: sdk.String, Env: p.BaseURLVar, Summary: "The server's base URL",
			})
		}
	}
	return m
}

// mergeCustomPresets returns presets with the configured servers that use api, and without the presets that
// are configured to use another API.
func mergeCustomPresets(settings sdk.Settings, api string, presets []Preset) []Preset {
	presets = slices.Clone(presets)
	for _, setting := range settings {
		if len(setting.Path) != 3 || setting.Path[0] != "providers" || setting.Path[2] != "api" {
			continue
		}
		id := setting.Path[1]
		i := slices.IndexFunc(presets, func(p Preset) bool { return p.ID == id })
		usesAPI := setting.Decode[string]() == api
		switch {
		case usesAPI && i < 0:
			presets = append(presets, Preset{ID: id, Title: id})
		case !usesAPI && i >= 0:
			presets = slices.Delete(presets, i, i+1)
		}
	}
	return presets
}

// listConfiguredModels returns the IDs of the models that have settings.
func (s *Server) listConfiguredModels() (ids []string) {
	for _, setting := range s.Settings {
		if strings.HasPrefix(setting.Key, s.Prefix+"models.") && !slices.Contains(ids, setting.Path[3]) {
			ids = append(ids, setting.Path[3])
		}
	}
	return ids
}

func (s *Server) applyModelSettings(id string, m sdk.Model) sdk.Model {
	prefix := s.Prefix + "models." + id + "."
	readPositive := func(key string, fallback int) int {
		if n := s.Settings.Get(key, 0); n > 0 {
			return n
		}
		return fallback
	}
	m.ContextWindow = readPositive(prefix+"context_window", m.ContextWindow)
	m.MaxOutput = readPositive(prefix+"max_output_tokens", readPositive(s.Prefix+"max_output_tokens", m.MaxOutput))
	m.Images = s.Settings.Get(prefix+"images", m.Images)
	if efforts := s.Settings.List(prefix + "efforts"); len(efforts) > 0 {
		m.Efforts, m.Reasoning = efforts, true
	}
	for name, price := range map[string]*float64{
		"input": &m.Price.Input, "output": &m.Price.Output, "cache_read": &m.Price.CacheRead,
		"cache_write": &m.Price.CacheWrite,
	} {
		*price = s.Settings.Get(prefix+"price."+name, *price)
	}
	return m
}
