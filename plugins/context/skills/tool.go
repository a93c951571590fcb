package skills

import (
	"context"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
)

const (
	toolName = "Skill"
	// scanTimeout is how long a turn waits for the directory scan.
	scanTimeout = 5 * time.Second
	// maxListingBytes limits the skill listing, which is sent with every request.
	maxListingBytes = 16 << 10

	schema = `{
	"type": "object",
	"properties": {
		"skill": {"type": "string", "description": "Its name"},
		"args": {"type": "string", "description": "Its arguments, if it takes any"}
	},
	"required": ["skill"]
}`
	introduction = "# Skills\nA skill is instructions for one kind of task. If a task fits one of these, " +
		"or the user names one, also as $name, load it with the Skill tool before you start.\n"
)

type toolInput struct {
	Skill string `json:"skill"`
	Args  string `json:"args"`
}

func (in toolInput) skillName() string { return strings.TrimLeft(strings.TrimSpace(in.Skill), "/$") }

func (p *Plugin) newTool() sdk.Tool {
	return sdk.TypedTool[toolInput]{
		Spec: sdk.ToolSpec{
			Name: toolName, Description: "Loads one of the listed skills, and returns its instructions.", Schema: []byte(schema),
		},
		SupportsModel: p.hasSkills,
		Inspect:       p.inspectCall,
		Call:          p.callTool,
	}.Tool()
}

// hasSkills is called at the start of each turn.
func (p *Plugin) hasSkills(sdk.Model) bool {
	ctx, cancel := context.WithTimeout(context.Background(), scanTimeout)
	defer cancel()
	return len(p.loader.refreshIndex(ctx).listModelInvocable()) > 0
}

// inspectCall gives permission rules the skill's canonical name, regardless of the spelling in the call.
func (p *Plugin) inspectCall(_ sdk.Call, in toolInput) (sdk.Inspection, error) {
	name := in.skillName()
	if e, ok := p.loader.cachedIndex().findEntry(name); ok {
		name = e.name
	}
	line := strings.TrimSpace(name + " " + in.Args)
	return sdk.Inspection{
		Title:    line,
		Traits:   sdk.Traits{Trusted: true, SessionOnly: true, Interruptible: true},
		Subjects: sdk.Subjects{Names: []string{line}},
	}, nil
}

func (p *Plugin) callTool(ctx context.Context, call sdk.Call, in toolInput) (sdk.ToolResult, error) {
	f, err := p.loadFile(ctx, in.skillName(), func(e entry) bool { return e.modelInvocable })
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if !f.modelInvocable {
		return sdk.ToolResult{}, sdk.WithHint(
			fmt.Errorf("only the user can run /%s", f.name), "Do not do its work another way; ask them to run it.",
		)
	}
	u := p.newInvocation(call.Session, f, in.Args)
	u.callID = call.ID
	u.grantRules()
	text, err := u.expandBody(ctx)
	return sdk.ToolResult{Text: text, Summary: p.displayPath(f.skillDir())}, err
}

// loadFile reads the current content of the skill or command called name. If there is none,
// the error suggests the closest name for which isEligible returns true.
func (p *Plugin) loadFile(ctx context.Context, name string, isEligible func(entry) bool) (skillFile, error) {
	index := p.loader.refreshIndex(ctx)
	e, ok := index.findEntry(name)
	if !ok {
		var names []string
		for _, e := range index.entries {
			if isEligible(e) {
				names = append(names, e.name)
			}
		}
		err := &sdk.Error{Code: sdk.ErrNotFound.Code, Message: fmt.Sprintf("skill %.200q not found", name)}
		if closest := sdk.ClosestMatch(name, names); closest != "" {
			err.Hint = "the nearest is " + closest
		}
		return skillFile{}, err
	}
	if e.err != nil {
		return skillFile{}, p.wrapLoadError(e.path, e.err)
	}
	f, err := readFile(e.skillLocation)
	if err != nil {
		return skillFile{}, p.wrapLoadError(e.path, err)
	}
	return f, nil
}

func (p *Plugin) contributeListing(ctx context.Context, s sdk.Session) (string, error) {
	index := p.loader.refreshIndex(ctx)
	p.notifyLoadErrors(s, index)
	skills := index.listModelInvocable()
	if len(skills) == 0 {
		return "", nil
	}
	anySkill := sdk.Inspection{Traits: sdk.Traits{Trusted: true, SessionOnly: true}, Subjects: sdk.Subjects{Names: []string{""}}}
	req := sdk.AuthorizeRequest{Tool: toolName, Input: []byte("{}"), Inspection: anySkill}
	if s.EvaluatePolicies(ctx, req).Permission == sdk.PermissionDeny {
		return "", nil
	}
	return formatListing(skills), nil
}

// formatListing truncates the longest descriptions until the listing is within
// maxListingBytes. It omits skills only if their names alone exceed the limit.
func formatListing(skills []entry) string {
	const minDescriptionRunes = 30
	for limit := maxDescriptionRunes; ; limit = limit * 3 / 4 {
		var text strings.Builder
		text.WriteString(introduction)
		listedCount := 0
		for _, e := range skills {
			line := "\n- " + e.name
			if limit >= minDescriptionRunes {
				line = strings.TrimRight(line+" "+e.argumentHint, " ") + ": " + cloneOneLine(e.description, limit)
			}
			if text.Len()+len(line) > maxListingBytes {
				break
			}
			text.WriteString(line)
			listedCount++
		}
		switch {
		case listedCount == len(skills):
			return text.String()
		case limit < minDescriptionRunes:
			return fmt.Sprintf("%s\n%d more are not listed, and the user may name one.", text.String(), len(skills)-listedCount)
		}
	}
}
