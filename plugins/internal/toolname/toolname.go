// Package toolname sanitizes tool names for model APIs, and splits lists of tool rules.
package toolname

import "strings"

// MaxBytes is the maximum length of a tool name that model APIs accept.
const MaxBytes = 64

// Sanitize replaces each character of name that model APIs reject with "_".
func Sanitize(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}
