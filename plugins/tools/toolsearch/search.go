package toolsearch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
)

const (
	searchDescription = "Finds more tools, by keywords or by exact names, and returns their definitions. Then use one through " + callName + "."

	defaultMaxResults = 5
	maxResults        = 25
	maxTerms          = 32
	// maxIndexBytes limits the names in the description, and maxResultBytes limits one result.
	maxIndexBytes  = 6000
	maxResultBytes = 60_000
)

// describeTools returns ToolSearch's description, with the deferred names grouped by prefix. Each group gets an
// equal share of maxIndexBytes.
func describeTools(deferred []sdk.ToolSpec) string {
	groups := map[string][]string{}
	for _, spec := range deferred {
		prefix := ""
		if namespace, _, found := strings.CutLast(spec.Name, "__"); found {
			prefix = namespace + "__"
		}
		groups[prefix] = append(groups[prefix], spec.Name[len(prefix):])
	}
	lines, remainingBytes := []string{
		fmt.Sprintf("%s There are %d, listed here after the start that their names share:", searchDescription, len(deferred)),
	}, maxIndexBytes
	for i, prefix := range slices.Sorted(maps.Keys(groups)) {
		if remainingBytes <= 0 {
			lines = append(lines, "…and others")
			break
		}
		names, shownCount := groups[prefix], 0
		for size := len(prefix); shownCount < len(names) && size < remainingBytes/(len(groups)-i); shownCount++ {
			size += len(names[shownCount]) + len(", ")
		}
		line := cmp.Or(prefix, "(none)") + ": " + strings.Join(names[:shownCount], ", ")
		if shownCount < len(names) {
			line += fmt.Sprintf(" …%d more", len(names)-shownCount)
		}
		lines, remainingBytes = append(lines, line), remainingBytes-len(line)
	}
	return strings.Join(lines, "\n")
}

// findTools returns the matching tools, best first, and the selected names that do not exist.
func findTools(deferred []sdk.ToolSpec, in searchInput) (found []sdk.ToolSpec, missing []string) {
	query, isSelection := strings.CutPrefix(strings.TrimSpace(in.Query), "select:")
	terms := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	terms = terms[:min(len(terms), maxTerms)]
	for _, name := range terms {
		if i := slices.IndexFunc(deferred, func(spec sdk.ToolSpec) bool { return strings.EqualFold(spec.Name, name) }); i >= 0 {
			found = append(found, deferred[i])
		} else {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 || isSelection && len(found) > 0 {
		return found, missing
	}
	found, scores := nil, map[string]int{}
	for _, spec := range deferred {
		scores[spec.Name] = scoreTool(spec, terms)
		if scores[spec.Name] > 0 {
			found = append(found, spec)
		}
	}
	slices.SortStableFunc(found, func(a, b sdk.ToolSpec) int { return scores[b.Name] - scores[a.Name] })
	return found[:min(len(found), cmp.Or(max(0, in.MaxResults), defaultMaxResults), maxResults)], nil
}

func scoreTool(spec sdk.ToolSpec, terms []string) (total int) {
	name, description := strings.ToLower(spec.Name), strings.ToLower(spec.Description)
	nameWords, descriptionWords := splitWords(name), splitWords(description)
	for _, term := range terms {
		term, isRequired := strings.CutPrefix(strings.ToLower(term), "+")
		if isRequired && !strings.Contains(name, term) {
			return 0
		}
		if name == term || strings.HasSuffix(name, "__"+term) {
			total += 20
		}
		for _, word := range splitWords(term) {
			stem := cmp.Or(strings.TrimSuffix(word, "s"), word)
			for points, matches := range []bool{
				1: strings.Contains(description, stem),
				2: slices.Contains(descriptionWords, word),
				3: strings.Contains(name, stem),
				4: slices.Contains(nameWords, word),
			} {
				if matches {
					total += points
				}
			}
		}
	}
	return total
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func formatDefinitions(found []sdk.ToolSpec, missing []string) (sdk.ToolResult, error) {
	if len(found) == 0 {
		return sdk.ToolResult{
			Text:    "No tool matches. Try other words, or a name from the description of " + searchName + ".",
			Summary: "none found",
		}, nil
	}
	var text strings.Builder
	var shown, omitted []string
	for _, spec := range found {
		line, err := jsonutil.Marshal(spec)
		if err != nil {
			return sdk.ToolResult{}, err
		}
		if len(shown) > 0 && text.Len()+len(line) > maxResultBytes {
			omitted = append(omitted, spec.Name)
			continue
		}
		shown = append(shown, spec.Name)
		fmt.Fprintf(&text, "%s\n", line)
	}
	if len(omitted) > 0 {
		fmt.Fprintf(&text, "There is no room for these, so select them next: %s\n", strings.Join(omitted, ","))
	}
	if len(missing) > 0 {
		fmt.Fprintf(&text, "No deferred tool has these names: %s\n", strings.Join(missing, ", "))
	}
	return sdk.ToolResult{Text: text.String() + "Use them through " + callName + ".", Summary: strings.Join(shown, ", ")}, nil
}
