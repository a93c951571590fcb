package toolcatalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
)

// finderSource is the value in [Snapshot.Sources] for the tools that search for deferred tools.
const finderSource = "deferred"

// A Snapshot contains a turn's tool definitions and routing. It is immutable, but the tools of a replaced
// or disabled plugin stop routing.
type Snapshot struct {
	Specs []sdk.ToolSpec
	// Sources maps the name of each discovered tool in Specs to its source.
	Sources map[string]string
	// Deferred are the tools that the model has to search for.
	Deferred []sdk.ToolSpec
	// Warnings has a message for each tool that was omitted because of a name conflict or an invalid schema.
	Warnings []string

	request   Request
	tools     map[string]*Tool
	failed    []listing
	recovered bool
}

// A Tool is a tool in a [Snapshot], with the plugin that provides it.
type Tool struct {
	sdk.Tool
	Owner     *registry.Instance
	source    string
	validator func() (func(json.RawMessage) error, error)
}

// buildSnapshot returns a snapshot of the tools that req enables. If names conflict, registered tools take
// precedence over discovered ones, and then earlier plugins over later ones.
func buildSnapshot(req Request, registered []registry.Owned[sdk.Tool], listings []listing) *Snapshot {
	s := &Snapshot{request: req, tools: map[string]*Tool{}}
	var exposed []*Tool
	for _, t := range registered {
		exposed = append(exposed, s.addTools(t.Owner, "", t.Value)...)
	}
	for _, l := range listings {
		if l.err != nil {
			s.failed, exposed = append(s.failed, l), append(exposed, s.listSentTools(l.sourceName())...)
		}
		exposed = append(exposed, s.addTools(l.discovery.Owner, l.sourceName(), l.tools...)...)
	}
	for _, t := range s.applyDeferral(exposed) {
		if s.tools[t.Spec.Name] != t && s.tools[t.Spec.Name] != nil && t.source != finderSource {
			continue // another source now provides a tool with this name
		}
		s.Specs = append(s.Specs, t.Spec)
		if t.source != "" {
			if s.Sources == nil {
				s.Sources = map[string]string{}
			}
			s.Sources[t.Spec.Name] = t.source
		}
	}
	return s
}

// addTools adds the enabled tools to the routing table, and returns those to send to the model.
func (s *Snapshot) addTools(owner *registry.Instance, source string, tools ...sdk.Tool) (exposed []*Tool) {
	for _, t := range tools {
		name := t.Spec.Name
		if !s.request.Choice.Includes(name, t.OptIn) || !supportsModel(owner, t, s.request.Model) ||
			t.Finder == nil && s.request.AllowsTool != nil && !s.request.AllowsTool(name) {
			continue
		}
		if existing, exists := s.tools[name]; exists {
			s.Warnings = append(s.Warnings,
				fmt.Sprintf("The tool %s of %s is omitted: %s provides a tool with the same name.",
					name, owner.ID, existing.Owner.ID))
			continue
		}
		// Compact the schema as the journal does, so that a resumed session sends identical bytes.
		schema, err := json.Marshal(t.Spec.Schema)
		if err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("The tool %s of %s is omitted: its schema is not valid JSON.",
				name, owner.ID))
			continue
		}
		t.Spec.Schema = schema
		s.tools[name] = &Tool{Tool: t, Owner: owner, source: source, validator: sync.OnceValues(t.Spec.Validator)}
		if !s.request.IsDenied(name) {
			exposed = append(exposed, s.tools[name])
		}
	}
	return exposed
}

func supportsModel(owner *registry.Instance, t sdk.Tool, model sdk.Model) (ok bool) {
	_ = owner.Do(func() error { ok = t.SupportsModel == nil || t.SupportsModel(model); return nil }) // Do reports a panic
	return ok
}

// listSentTools returns the definitions from source that the model has already received. They remain,
// unrouted, while source is failing, which preserves the prompt cache.
func (s *Snapshot) listSentTools(source string) (sent []*Tool) {
	if s.request.SentPreamble == nil {
		return nil
	}
	for _, spec := range s.request.SentPreamble.Tools {
		if s.request.SentPreamble.Sources[spec.Name] == source {
			sent = append(sent, &Tool{Spec: spec, source: source})
		}
	}
	return sent
}

// applyDeferral returns offered with either the deferrable tools or their finders.
func (s *Snapshot) applyDeferral(exposed []*Tool) []*Tool {
	var finders, others []*Tool
	var deferred []sdk.ToolSpec
	for _, t := range exposed {
		switch {
		case t.Finder != nil:
			finders = append(finders, t)
		case t.Deferrable:
			deferred = append(deferred, t.Spec)
		default:
			others = append(others, t)
		}
	}
	sent := s.listSentTools(finderSource)
	switch {
	case len(finders) > 0 && len(sent) > 0 && len(s.failed) > 0:
		s.Deferred = deferred
		return append(others, sent...)
	case len(finders) == 0 || len(deferred) <= sdk.MaxDeferrable:
		for _, t := range finders {
			delete(s.tools, t.Spec.Name)
		}
		return slices.DeleteFunc(exposed, func(t *Tool) bool { return t.Finder != nil })
	}
	s.Deferred = deferred
	for _, t := range finders {
		t.source = finderSource
		if t.Finder.Describe != nil {
			_ = t.Owner.Do(func() error { // Do reports a panic
				t.Spec.Description = t.Finder.Describe(deferred)
				return nil
			})
		}
	}
	return append(others, finders...)
}

// withRetried returns a copy of s that also routes the tools in retried. Specs is unchanged, because the model
// has already received it.
func (s *Snapshot) withRetried(retried []listing) *Snapshot {
	next := *s
	next.tools, next.recovered, next.Deferred = maps.Clone(s.tools), true, slices.Clone(s.Deferred)
	next.failed = slices.DeleteFunc(slices.Clone(s.failed), func(l listing) bool { return !isPermanent(l.err) })
	for _, l := range retried {
		if l.err != nil {
			next.failed = append(next.failed, l)
		}
		for _, t := range next.addTools(l.discovery.Owner, l.sourceName(), l.tools...) {
			if t.Deferrable {
				next.Deferred = append(next.Deferred, t.Spec)
			}
		}
	}
	return &next
}

// listTransientFailures returns the failed listings that may succeed on a retry.
func (s *Snapshot) listTransientFailures() []listing {
	return slices.DeleteFunc(slices.Clone(s.failed), func(l listing) bool { return isPermanent(l.err) })
}

// Route returns the tool with name, or an error whose text is intended for the model.
func (s *Snapshot) Route(name string) (*Tool, error) {
	tool, ok := s.tools[name]
	switch {
	case ok && tool.Owner.Disabled():
		return nil, fmt.Errorf("the tool %s is unavailable: its plugin %s was disabled or reloaded", name, tool.Owner.ID)
	case ok:
		return tool, nil
	}
	var names, failedIDs []string
	for _, spec := range s.Specs {
		if s.tools[spec.Name] != nil {
			names = append(names, spec.Name)
		}
	}
	for _, l := range s.failed {
		failedIDs = append(failedIDs, l.discovery.Value.ID)
	}
	if len(failedIDs) > 0 {
		return nil, fmt.Errorf("the tool %q is unavailable: the tools of %s could not be listed; the available tools are %s",
			name, strings.Join(failedIDs, ", "), strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("there is no tool named %q; the tools are %s", name, strings.Join(names, ", "))
}

// Validate checks input against the tool's schema. If a discovered tool's schema does not compile, validation
// is left to its source.
func (t *Tool) Validate(input json.RawMessage) error {
	validate, err := t.validator()
	switch {
	case err == nil:
		return validate(input)
	case t.source != "":
		return nil
	}
	return err
}
