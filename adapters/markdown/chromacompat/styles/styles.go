// Package styles forwards to the style registry of chroma v3.
package styles

import (
	"github.com/alecthomas/chroma/v2"
	v3 "github.com/alecthomas/chroma/v3/styles"
)

// Get returns the named style, or the fallback style.
func Get(name string) *chroma.Style { return v3.Get(name) }
