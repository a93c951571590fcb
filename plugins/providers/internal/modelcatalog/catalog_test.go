package modelcatalog

import (
	"reflect"
	"testing"

	"weft/kernel/sdk"
)

func TestFindReturnsValidEntryForEveryRow(t *testing.T) {
	for _, provider := range []string{
		"anthropic", "openai", "azure", "gemini", "openrouter", "groq", "deepseek", "xai", "zai",
	} {
		models := List(provider)
		if len(models) == 0 {
			t.Errorf("%s has no models", provider)
		}
		for _, m := range models {
			if found, _ := Find(provider, m.ID); !reflect.DeepEqual(found, m) {
				t.Errorf("%s: found %+v, listed %+v", provider, found, m)
			}
			if p := m.Price; m.ContextWindow <= 0 || p.CacheRead > p.Input || p.CacheWrite < p.Input {
				t.Errorf("%s: %+v", provider, m)
			}
		}
	}
}

func TestFindMatchesOtherSnapshotDates(t *testing.T) {
	for _, c := range []struct{ provider, id, expected string }{
		{"openai", "gpt-5.5-2026-04-23", "gpt-5.5"},
		{"anthropic", "claude-sonnet-4-6-20260217", "claude-sonnet-4-6"},
		{"anthropic", "claude-haiku-4-5", "claude-haiku-4-5-20251001"},
		{"anthropic", "claude-opus-4", ""},
		{"anthropic", "gpt-5.5", ""},
		{"openai", "gpt-5.5\tGPT", ""},
		{"openai", "", ""},
	} {
		if m, ok := Find(c.provider, c.id); m.ID != c.expected || ok != (c.expected != "") {
			t.Errorf("%s/%s found %q, %v", c.provider, c.id, m.ID, ok)
		}
	}
}

func TestCachePricesAreNormalizedAcrossVendors(t *testing.T) {
	for _, c := range []struct {
		provider, id string
		expected     sdk.Price
	}{
		{"anthropic", "claude-sonnet-4-6", sdk.Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75}},
		{"openai", "gpt-5.2", sdk.Price{Input: 1.75, Output: 14, CacheRead: 0.175, CacheWrite: 1.75}},
		{"zai", "glm-5.1", sdk.Price{Input: 1.4, Output: 4.4, CacheRead: 0.26, CacheWrite: 1.4}},
	} {
		if m, _ := Find(c.provider, c.id); m.Price != c.expected {
			t.Errorf("%s costs %+v, expected %+v", c.id, m.Price, c.expected)
		}
	}
}

func BenchmarkFindUnknown(b *testing.B) {
	for b.Loop() {
		Find("openrouter", "acme/unknown-2027-01-01")
	}
}
