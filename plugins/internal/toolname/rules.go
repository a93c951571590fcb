package toolname

import (
	"strings"
	"unicode"
)

// SplitRules splits lists of tool rules, such as "Read, Bash(git add *)", at the commas and white
// space outside parentheses.
func SplitRules(lists ...string) (rules []string) {
	for _, list := range lists {
		depth := 0
		rules = append(rules, strings.FieldsFunc(list, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth = max(0, depth-1)
			}
			return depth == 0 && (r == ',' || unicode.IsSpace(r))
		})...)
	}
	return rules
}
