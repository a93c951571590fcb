// Package lexers forwards to the lexer registry of chroma v3.
package lexers

import (
	"github.com/alecthomas/chroma/v2"
	v3 "github.com/alecthomas/chroma/v3/lexers"
)

// Fallback is the plain-text lexer.
var Fallback = chroma.AdaptLexer(v3.Fallback)

// Get returns the lexer for a language name or a filename, or nil.
func Get(name string) *chroma.Lexer { return chroma.AdaptLexer(v3.Get(name)) }

// Analyse returns the lexer that best matches text, or nil.
func Analyse(text string) *chroma.Lexer { return chroma.AdaptLexer(v3.Analyse(text)) }
