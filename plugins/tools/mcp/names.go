package mcp

import (
	"crypto/sha256"
	"fmt"

	"weft/plugins/internal/toolname"
)

// sanitizeName replaces the characters that providers reject in a tool name. If that changes name and the result
// is taken, it appends a hash.
func sanitizeName(name string, isTaken func(string) bool) string {
	cleaned := toolname.Sanitize(name)
	if cleaned != name && isTaken(cleaned) {
		return cleaned + hashSuffix(name)
	}
	return cleaned
}

func hashSuffix(name string) string { return fmt.Sprintf("_%.4x", sha256.Sum256([]byte(name))) }

func qualifyName(server, name string) string { return "mcp__" + server + "__" + name }

// assignToolNames maps a server's names to unique, valid tool names. The result does not depend on the order of
// names.
func assignToolNames(server string, names []string) map[string]string {
	assigned, nameCounts := map[string]string{}, map[string]int{}
	for _, name := range names {
		if _, isDuplicate := assigned[name]; !isDuplicate {
			assigned[name] = ""
			nameCounts[toolname.Sanitize(name)]++
		}
	}
	for name := range assigned {
		full := qualifyName(server, sanitizeName(name, func(cleaned string) bool { return nameCounts[cleaned] > 1 }))
		if len(full) > toolname.MaxBytes {
			hash := hashSuffix(full)
			full = full[:toolname.MaxBytes-len(hash)] + hash
		}
		assigned[name] = full
	}
	return assigned
}
