package agents

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/frontmatter"
	"weft/plugins/internal/textutil"
)

const (
	maxNameRunes        = 128
	maxDescriptionRunes = 1536
	generalPurpose      = "general-purpose"
)

// A profile defines the prompt, the model and the tools of an agent type.
type profile struct {
	name, description, prompt string
	model, effort             string
	tools                     toolset
	maxTurns                  int
	isolated                  bool
	path                      string // "" if it is built in
	err                       error  // non-nil if the profile is invalid
}

func builtInProfiles() []profile {
	readOnlyTools := toolset{Only: []string{"Read", "Grep", "Glob", "WebFetch"}}
	return []profile{
		{name: generalPurpose, description: "Carries out a task of many steps, with your tools"},
		{
			name: "Explore", description: "Finds code and answers questions about it; only reads", tools: readOnlyTools,
			prompt: "You explore a codebase, and cannot change it. Search widely first, with several calls at once, and then read only what matters. " +
				"Answer with what you found and where, as path:line, and say what you looked for and did not find.",
		},
		{
			name: "Plan", description: "Studies the code and designs a change; only reads", tools: readOnlyTools,
			prompt: "You plan a change, and cannot make it. Read the code that it touches, and see how the project solves like problems. " +
				"Answer with the steps in order, the files to change, the risks, and how to check the result.",
		},
	}
}

// parseProfile parses a profile in Claude Code's format. An invalid profile retains its name, so that a
// lookup never falls back to another profile of that name with different restrictions.
func parseProfile(path, text string) profile {
	doc, err := frontmatter.Parse(text)
	p := profile{
		name: textutil.OneLine(cmp.Or(doc.Text("name"), nameFromPath(path)), maxNameRunes),
		path: path, err: err, prompt: doc.Body,
		description: textutil.OneLine(cmp.Or(doc.Text("description"), doc.Body), maxDescriptionRunes),
		model:       doc.Text("model"), effort: strings.ToLower(doc.Text("effort")),
	}
	p.tools, err = parseToolset(doc)
	p.err = cmp.Or(p.err, doc.ValidateKeys(restrictingKeys()...), err)
	if turns := doc.Text("maxTurns"); turns != "" {
		p.maxTurns, err = strconv.Atoi(turns)
		if err != nil || p.maxTurns < 1 {
			p.err = sdk.WithHint(fmt.Errorf("the field maxTurns is %.40q", turns), "set it to a positive integer")
		}
	}
	isolation := strings.ToLower(doc.Text("isolation"))
	p.isolated = isolation == "worktree"
	if !slices.Contains([]string{"", "none", "worktree"}, isolation) {
		p.err = sdk.WithHint(fmt.Errorf("the field isolation is %.40q", isolation), "write worktree, or remove the key")
	}
	if p.description == "" && p.err == nil {
		p.err = sdk.WithHint(errors.New("file is empty"), "add a description and a prompt")
	}
	return p
}

// restrictingKeys returns the keys whose omission gives an agent more than its author intended.
func restrictingKeys() []string {
	return []string{"tools", "allowedTools", "disallowedTools", "permissionMode", "readonly", "maxTurns", "isolation"}
}

func parseToolset(doc frontmatter.Document) (toolset, error) {
	for _, key := range doc.Keys() {
		isKnown := slices.ContainsFunc(restrictingKeys(), func(known string) bool { return strings.EqualFold(known, key) })
		if !isKnown &&
			(strings.Contains(key, "tool") || strings.HasPrefix(key, "permission") || key == "allow" || key == "deny") {
			return toolset{}, sdk.WithHint(
				fmt.Errorf("front matter has the unsupported key %q", key), "restrict tools with tools or disallowedTools",
			)
		}
	}
	only, onlyErr := parseAllowList(doc, "tools")
	allowed, allowedErr := parseAllowList(doc, "allowed-tools")
	except, exceptErr := doc.DenyList("disallowedTools")
	readOnly, readOnlyErr := doc.Bool("readonly", false)
	switch mode := doc.Text("permissionMode"); strings.ToLower(mode) {
	case "plan":
		readOnly = true
	case "", "default", "manual", "inherit", "acceptedits", "auto", "dontask", "bypasspermissions", "delegate", "ignore":
	default:
		return toolset{}, sdk.WithHint(fmt.Errorf("the field permissionMode is %.40q", mode), "write plan, or remove the key")
	}
	if readOnly {
		except = append(except, "Edit", "Write", "Bash")
	}
	return toolset{Only: only, Allowed: allowed, Except: except}, cmp.Or(onlyErr, allowedErr, exceptErr, readOnlyErr)
}

// parseAllowList returns the tools listed under key, or nil, which permits all tools, if key is absent.
func parseAllowList(doc frontmatter.Document, key string) ([]string, error) {
	names := append([]string{}, doc.List(key)...)
	switch {
	case !doc.Has(key):
		return nil, nil
	case doc.Text(key) == "" && len(names) == 0:
		return nil, sdk.WithHint(
			fmt.Errorf("the field %s has no value", key), "list the tools, or write [] for none or '*' for all",
		)
	case slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ":") }):
		return nil, sdk.WithHint(fmt.Errorf("the field %s is not a list", key), "write the tools as in "+key+": Read, Grep")
	case slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "(") }):
		return nil, sdk.WithHint(
			fmt.Errorf("the field %s has a pattern without a tool name", key), "write Bash(git *), with no space before (",
		)
	}
	return names, nil
}

func nameFromPath(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func (p profile) hasName(name string) bool { return strings.EqualFold(p.name, name) }
