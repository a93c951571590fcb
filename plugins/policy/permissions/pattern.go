package permissions

import (
	"encoding/json"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"weft/plugins/internal/shellscan"
)

const domainPrefix = "domain:"

// matchWildcard reports whether text matches pattern, in which "*" matches any characters, including
// spaces.
func matchWildcard(pattern, text string) bool {
	head, pattern, hasWildcard := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !hasWildcard {
		return ok && text == ""
	}
	for {
		literal, rest, hasMore := strings.Cut(pattern, "*")
		if !hasMore {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
		if !ok {
			return false
		}
		pattern = rest
	}
}

// matchWords matches a command or a name. A pattern that ends in " *" or the legacy ":*" also matches
// its prefix alone.
func matchWords(pattern, text string) bool {
	if prefix, ok := cutWildcardSuffix(pattern); ok {
		return matchWildcard(prefix, text) || matchWildcard(prefix+" *", text)
	}
	return matchWildcard(pattern, text)
}

func cutWildcardSuffix(pattern string) (string, bool) {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		return prefix, true
	}
	return strings.CutSuffix(pattern, " *")
}

// A matchResult is the certainty with which a deny or ask rule matches. possibleMatch means that the
// result depends on values that are known only at run time.
type matchResult int

const (
	noMatch matchResult = iota
	possibleMatch
	definiteMatch
)

func toMatchResult(matches bool) matchResult {
	if matches {
		return definiteMatch
	}
	return noMatch
}

func matchForm(pattern string, form shellscan.Form) matchResult {
	if !form.IsPrefix {
		return toMatchResult(matchWords(pattern, form.Text))
	}
	if prefix, ok := cutWildcardSuffix(pattern); ok {
		pattern = prefix + " *"
	}
	head, _, hasWildcard := strings.Cut(pattern, "*")
	// The unknown words may expand to nothing, in which case there is no trailing space.
	if strings.HasPrefix(head+" ", form.Text) || hasWildcard && strings.HasPrefix(form.Text, head) {
		return possibleMatch
	}
	return noMatch
}

func parseHostPort(address string) (host, port string) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return "", ""
	}
	return normalizeHost(parsed.Hostname()), parsed.Port()
}

func normalizeHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// parseDomain returns the host that a "domain:" pattern names, and its port if it has one.
func (r *rule) parseDomain() (host, port string, ok bool) {
	domain, ok := strings.CutPrefix(r.pattern, domainPrefix)
	domain = strings.TrimSpace(domain)
	if host, port, err := net.SplitHostPort(domain); err == nil {
		return normalizeHost(host), port, ok
	}
	return normalizeHost(domain), "", ok && !strings.Contains(domain, "/")
}

func (r *rule) matchURL(address string) matchResult {
	domain, rulePort, ok := r.parseDomain()
	host, port := parseHostPort(address)
	switch {
	case ok && domain == "*":
		return definiteMatch
	case !ok || host == "":
		return possibleMatch
	case rulePort != "" && rulePort != port:
		return noMatch
	case matchHost(domain, host):
		return definiteMatch
	case strings.ContainsFunc(host, func(c rune) bool { return c > unicode.MaxASCII }):
		return possibleMatch // another notation may resolve to the same host
	}
	return noMatch
}

func matchHost(domain, host string) bool {
	parent, matchesSubdomains := strings.CutPrefix(domain, "*.")
	expected, labels := strings.Split(parent, "."), strings.Split(host, ".")
	if matchesSubdomains && len(labels) <= len(expected) {
		return false
	} else if matchesSubdomains {
		labels = labels[len(labels)-len(expected):]
	}
	return slices.EqualFunc(expected, labels, matchWildcard)
}

// matchInput matches "param:value" against a top-level scalar of a call's input.
// It also reports whether the pattern has that shape.
func (r *rule) matchInput(input json.RawMessage) (matches, isInputPattern bool) {
	name, value, ok := strings.Cut(r.pattern, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	isSubjectField := slices.Contains([]string{"command", "file_path", "path", "url", "domain"}, name)
	// Bash(timeout:*) is the legacy syntax for Bash(timeout *).
	if !ok || isSubjectField || name == "" || strings.ContainsFunc(name, isInvalidNameRune) ||
		r.toolGlob == toolBash && value == "*" {
		return false, false
	}
	gjson.ParseBytes(input).ForEach(func(key, field gjson.Result) bool {
		// A tool's decoder ignores the case of keys.
		matches = strings.EqualFold(key.Str, name) && field.Type != gjson.JSON && field.Type != gjson.Null &&
			matchWildcard(value, field.String())
		return !matches
	})
	return matches, true
}

func matchAnyPattern(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
