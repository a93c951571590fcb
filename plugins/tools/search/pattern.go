package search

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"weft/kernel/sdk"
)

// bracketPattern matches an escape, or a group such as [id] or [[...slug]].
var bracketPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[\[?[^\]/,{}\\*?]+\]\]?`)
})

func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return sdk.WithHint(fmt.Errorf("%q is not a valid glob", pattern), `Close each [ and {, or escape it with \.`)
	}
	return nil
}

// normalizeGlob prepares a valid glob for [matchGlob]. Each bracket group then
// matches as a character class or literally, as in the route directory app/[lang].
func normalizeGlob(pattern string) string {
	escaper := strings.NewReplacer("[", `\[`, "]", `\]`)
	return bracketPattern().ReplaceAllStringFunc(norm.NFC.String(pattern), func(group string) string {
		if group[0] != '[' {
			return group
		}
		return "{" + group + "," + escaper.Replace(group) + "}"
	})
}

// matchGlob matches a path in either Unicode normal form.
func matchGlob(normalizedPattern, path string) bool {
	return doublestar.MatchUnvalidated(normalizedPattern, norm.NFC.String(path))
}
