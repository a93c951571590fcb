// Package chroma implements the part of the chroma v2 API that Glamour 2.1 uses,
// on top of chroma v3. Chroma v2 parses all its lexers and styles during package
// initialization, which would double weft's startup time; v3 loads them on demand.
//
// Delete this module and its replace directive once Glamour imports chroma v3.
package chroma

import (
	"iter"

	v3 "github.com/alecthomas/chroma/v3"
)

// These types are unchanged in v3.
type (
	Style        = v3.Style
	StyleEntries = v3.StyleEntries
)

// The token types that a Glamour style can set.
const (
	Text                = v3.Text
	Error               = v3.Error
	Comment             = v3.Comment
	CommentPreproc      = v3.CommentPreproc
	Keyword             = v3.Keyword
	KeywordReserved     = v3.KeywordReserved
	KeywordNamespace    = v3.KeywordNamespace
	KeywordType         = v3.KeywordType
	Operator            = v3.Operator
	Punctuation         = v3.Punctuation
	Name                = v3.Name
	NameBuiltin         = v3.NameBuiltin
	NameTag             = v3.NameTag
	NameAttribute       = v3.NameAttribute
	NameClass           = v3.NameClass
	NameConstant        = v3.NameConstant
	NameDecorator       = v3.NameDecorator
	NameException       = v3.NameException
	NameFunction        = v3.NameFunction
	NameOther           = v3.NameOther
	Literal             = v3.Literal
	LiteralNumber       = v3.LiteralNumber
	LiteralDate         = v3.LiteralDate
	LiteralString       = v3.LiteralString
	LiteralStringEscape = v3.LiteralStringEscape
	GenericDeleted      = v3.GenericDeleted
	GenericEmph         = v3.GenericEmph
	GenericInserted     = v3.GenericInserted
	GenericStrong       = v3.GenericStrong
	GenericSubheading   = v3.GenericSubheading
	Background          = v3.Background
)

// NewStyle builds a style from entries.
func NewStyle(name string, entries StyleEntries) (*Style, error) { return v3.NewStyle(name, entries) }

// A Lexer adapts a v3 lexer to the v2 signature of Tokenise.
type Lexer struct{ lexer v3.Lexer }

// AdaptLexer wraps lexer. It returns nil if lexer is nil.
func AdaptLexer(lexer v3.Lexer) *Lexer {
	if lexer == nil {
		return nil
	}
	return &Lexer{lexer}
}

// TokeniseOptions has no fields, because Glamour always passes nil.
type TokeniseOptions struct{}

// Tokenise splits text into tokens.
func (l *Lexer) Tokenise(_ *TokeniseOptions, text string) (iter.Seq[v3.Token], error) {
	return l.lexer.Tokenise(text)
}

// Coalesce returns a lexer that merges adjacent tokens of the same type.
func Coalesce(l *Lexer) *Lexer { return AdaptLexer(v3.Coalesce(l.lexer)) }
