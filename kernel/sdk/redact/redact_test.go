package redact

import "testing"

func TestSetRedactsLongestSecretFirstAndIgnoresShortOnes(t *testing.T) {
	var secrets Set
	secrets.Add("sk-12345", "x", "sk-12345-suffix")
	const expected = "x [redacted] [redacted]"
	if actual := secrets.Redact("x sk-12345-suffix sk-12345"); actual != expected {
		t.Errorf("Redact = %q, expected %q", actual, expected)
	}
}
