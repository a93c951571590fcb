// Package bluemonday replaces the HTML sanitizer that Glamour imports, whose
// package initialization compiles hundreds of regular expressions at every start.
// Glamour calls it only for HTML nodes. weft displays HTML as literal text and
// never passes such a node, so escaping is sufficient.
package bluemonday

import "html"

// A Policy escapes all markup.
type Policy struct{}

// StrictPolicy returns the only policy that Glamour uses.
func StrictPolicy() *Policy { return &Policy{} }

// Sanitize returns text with its markup escaped.
func (*Policy) Sanitize(text string) string { return html.EscapeString(text) }
