package sdk

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// ClosestMatch returns the entry of known with the smallest edit distance to name, ignoring case, or "" if every
// distance exceeds half the length of name.
func ClosestMatch(name string, known []string) string {
	const maxNameBytes = 200 // computing a distance takes quadratic time
	if len(name) > maxNameBytes {
		return ""
	}
	best, limit := "", len(name)/2+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}
