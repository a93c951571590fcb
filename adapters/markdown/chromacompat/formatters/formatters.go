// Package formatters forwards to the formatter registry of chroma v3.
package formatters

import (
	"github.com/alecthomas/chroma/v3"
	v3 "github.com/alecthomas/chroma/v3/formatters"
)

// Fallback writes tokens without styles.
var Fallback = v3.Fallback

// Get returns the named formatter, or Fallback.
func Get(name string) chroma.Formatter { return v3.Get(name) }
