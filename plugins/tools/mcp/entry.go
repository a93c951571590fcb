package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
)

// The values of serverSpec.Type.
const (
	typeStdio = "stdio"
	typeHTTP  = "http"
	typeSSE   = "sse"
)

// A serverSpec is a server's configuration in the format of .mcp.json.
type serverSpec struct {
	Type    string                  `json:"type,omitempty"`
	Command string                  `json:"command,omitempty"`
	Args    []scalarString          `json:"args,omitempty"`
	Env     map[string]scalarString `json:"env,omitempty"`
	Cwd     string                  `json:"cwd,omitempty"`

	URL           string                  `json:"url,omitempty"`
	Headers       map[string]scalarString `json:"headers,omitempty"`
	HeadersHelper string                  `json:"headersHelper,omitempty"`
	OAuth         oauthSpec               `json:"oauth,omitzero"`

	Timeout        float64  `json:"timeout,omitempty"` // per call, in milliseconds
	StartupTimeout float64  `json:"startupTimeout,omitempty"`
	EnabledTools   []string `json:"enabledTools,omitempty"`
	DisabledTools  []string `json:"disabledTools,omitempty"`
	Disabled       bool     `json:"disabled,omitempty"`
}

type oauthSpec struct {
	ClientID     string `json:"clientId,omitempty"`
	CallbackPort uint16 `json:"callbackPort,omitempty"`
}

// A scalarString is a string that also decodes from a JSON number or boolean, as users write ports and flags.
type scalarString string

func (t *scalarString) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"[{n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = scalarString(data)
	return nil
}

// A serverEntry is a serverSpec with its name and origin.
type serverEntry struct {
	serverSpec
	name      string
	scope     string // the origin, as shown to the user
	inProject bool
}

func (e serverEntry) hasSameSpec(other serverEntry) bool {
	return reflect.DeepEqual(e.serverSpec, other.serverSpec)
}

// normalizeAndValidate infers s.Type, and returns an error if a required field is missing or invalid.
func (s *serverSpec) normalizeAndValidate() error {
	s.Type = strings.ToLower(s.Type)
	switch {
	case s.Type == "" && s.URL == "":
		s.Type = typeStdio
	case s.Type == "" && strings.HasSuffix(s.URL, "/sse"):
		s.Type = typeSSE
	case slices.Contains([]string{"", "streamable-http", "streamable_http", "streamablehttp"}, s.Type):
		s.Type = typeHTTP
	}
	switch {
	case !slices.Contains([]string{typeStdio, typeHTTP, typeSSE}, s.Type):
		return fmt.Errorf("server type %q is not one of stdio, http and sse", s.Type)
	case s.Type == typeStdio && s.Command == "":
		return errors.New(`the entry has no "command"`)
	case s.Type == typeStdio:
		s.URL = ""
	case s.URL == "":
		return errors.New(`the entry has no "url"`)
	case !strings.Contains(s.URL, "${"):
		_, err := parseURL(s.URL)
		return err
	}
	return nil
}

func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New(`"url" must be a URL that starts with https:// or http://`)
	}
	return u, nil
}

// displayTarget returns the command line, or the URL without its query and user info, which may contain secrets.
func (s serverSpec) displayTarget() string {
	if s.Type == typeStdio {
		return strings.Join(append([]string{s.Command}, toStrings(s.Args)...), " ")
	}
	address, _, _ := strings.Cut(s.URL, "?")
	if u, err := url.Parse(address); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return address
}

func (s serverSpec) allowsTool(tool string) bool {
	return !slices.Contains(s.DisabledTools, tool) && (s.EnabledTools == nil || slices.Contains(s.EnabledTools, tool))
}

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`) })

// expandVariables substitutes ${VAR} and ${VAR:-default}. It leaves references to unset variables unchanged, and
// returns their names.
func (s serverSpec) expandVariables(env sdk.Env) (_ serverSpec, unset []string) {
	expandValue := func(value string) string {
		if !strings.Contains(value, "${") {
			return value
		}
		return variablePattern().ReplaceAllStringFunc(value, func(match string) string {
			parts := variablePattern().FindStringSubmatch(match)
			name := parts[1]
			if fallback, ok := strings.CutPrefix(parts[2], ":-"); ok || env.Get(name) != "" || slices.Contains(env, name+"=") {
				return cmp.Or(env.Get(name), fallback)
			}
			unset = append(unset, name)
			return match
		})
	}
	expandMap := func(values map[string]scalarString) map[string]scalarString {
		expanded := map[string]scalarString{}
		for name, value := range values {
			expanded[name] = scalarString(expandValue(string(value)))
		}
		return expanded
	}
	s.Command, s.Cwd, s.URL, s.Env, s.Headers, s.Args = expandValue(
		s.Command,
	), expandValue(
		s.Cwd,
	), expandValue(
		s.URL,
	), expandMap(
		s.Env,
	), expandMap(
		s.Headers,
	), slices.Clone(
		s.Args,
	)
	for i, arg := range s.Args {
		s.Args[i] = scalarString(expandValue(string(arg)))
	}
	slices.Sort(unset)
	return s, slices.Compact(unset)
}

func toStrings(texts []scalarString) (all []string) {
	for _, t := range texts {
		all = append(all, string(t))
	}
	return all
}
