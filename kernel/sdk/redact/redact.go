// Package redact removes known secrets from text.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

const (
	// Placeholder replaces each secret.
	Placeholder = "[redacted]"
	// minSecretLength excludes placeholder values such as "x", which would match ordinary words.
	minSecretLength = 8
)

// Text replaces each of secrets in text. It ignores secrets shorter than 8 bytes.
func Text(text string, secrets ...string) string {
	// Longest first, so that a secret that contains another is removed whole.
	sorted := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range sorted {
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, Placeholder)
		}
	}
	return text
}

// A Set collects secrets as they become known. The zero value is empty and safe for concurrent use.
type Set struct {
	mu      sync.Mutex
	secrets []string
}

// Add includes secrets in every later call of Redact.
func (s *Set) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, secret)
		}
	}
}

// Redact is [Text] with the secrets of the set.
func (s *Set) Redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Text(text, s.secrets...)
}
