package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

const (
	repeatBlock = "repeat"
	inputsName  = "inputs"
)

// RepeatSpec describes the built-in block that runs its nested steps for each entry of a list or up to a bound.
func RepeatSpec() sdk.WorkflowBlockSpec {
	return sdk.WorkflowBlockSpec{
		ID: repeatBlock, Summary: "Runs its nested steps in rounds, sequentially or in parallel", Repeatable: true,
		Inputs: []sdk.Port{
			{Name: "max", Type: sdk.Int, Optional: true, Summary: "the maximum number of rounds"},
			{Name: "each", Type: sdk.Strings, Optional: true, Summary: "one round for each entry"},
		},
		Outputs: []sdk.Port{
			{Name: "rounds", Type: sdk.Int},
			{Name: "met", Type: sdk.Bool, Summary: "whether the until condition became true"},
			{Name: "results", Type: sdk.Strings, Summary: "the collect value of each round"},
		},
	}
}

// roundPorts returns the ports of a repeat that its nested steps can reference.
func roundPorts() []sdk.Port {
	return []sdk.Port{{Name: "item", Type: sdk.String}, {Name: "round", Type: sdk.Int}}
}

// A Plan is a template whose references and types have been validated.
type Plan struct {
	template       sdk.Template
	doc            document
	lines          lineIndex
	blocks         []sdk.WorkflowBlockSpec
	blockRevisions map[string]int // the revision of each block that it uses
	stepCount      int
}

// A scope contains the steps that a reference may name, and the repeat that encloses them.
type scope struct {
	steps  []*step
	repeat *step
	outer  *scope
}

// Check parses t and validates it against blocks. An error includes the line number.
func Check(t sdk.Template, blocks []sdk.WorkflowBlockSpec) (p *Plan, err error) {
	p = &Plan{template: t, blocks: append([]sdk.WorkflowBlockSpec{RepeatSpec()}, blocks...), blockRevisions: map[string]int{}}
	p.doc, p.lines, err = parseTemplate(t)
	if err != nil {
		return p, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.doc.Inputs)) {
		spec := p.doc.Inputs[name]
		switch {
		case !matchesType(zeroValue(spec.valueType()), spec.valueType()):
			return p, p.errorAt("inputs."+name, "the type of %s must be string, int, bool or strings", name)
		case spec.Default != nil && !matchesType(encodeValue(spec.Default), spec.valueType()):
			return p, p.errorAt("inputs."+name, "the default of %s is not of type %s", name, spec.valueType())
		}
	}
	rootScope := &scope{steps: p.doc.Steps}
	if err := p.checkSteps(rootScope, "steps", 0); err != nil {
		return p, err
	}
	return p, p.checkValue(rootScope, nil, "result", p.doc.Result, sdk.Port{Name: "result", Type: sdk.String})
}

func (s inputSpec) valueType() sdk.ValueType { return cmp.Or(s.Type, sdk.String) }

func (p *Plan) errorAt(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.template.Origin, p.lines.findLine(key), fmt.Sprintf(format, args...))
}

func addClosestMatchHint(err error, name string, known []string) error {
	if closest := sdk.ClosestMatch(name, known); closest != "" {
		return sdk.WithHint(err, "the nearest is "+closest)
	}
	return sdk.WithHint(err, "available: "+cmp.Or(strings.Join(known, ", "), "none"))
}

func mapToNames[T any](elements []T, getName func(T) string) (names []string) {
	for _, element := range elements {
		names = append(names, getName(element))
	}
	return names
}

func portName(p sdk.Port) string { return p.Name }

func stepID(s *step) string { return s.ID }

func (p *Plan) checkSteps(current *scope, key string, depth int) error {
	p.stepCount += len(current.steps)
	if len(current.steps) == 0 || p.stepCount > maxSteps || depth > maxNestingDepth {
		return p.errorAt(key, "a template has from 1 to %d steps, in repeats at most %d deep", maxSteps, maxNestingDepth)
	}
	for i, s := range current.steps {
		s.key = fmt.Sprint(key, ".", i)
		ids := mapToNames(p.blocks, func(b sdk.WorkflowBlockSpec) string { return b.ID })
		blockIndex := slices.Index(ids, s.Block)
		other, _ := current.findStep(s.ID)
		switch {
		case s.ID == "" || s.ID == inputsName || strings.ContainsFunc(s.ID, func(r rune) bool { return !isNameRune(r) }):
			return p.errorAt(s.key+".id", `a step needs an id of letters, digits, "-" and "_", other than "inputs"`)
		case other != s || current.outer.hasStep(s.ID):
			return p.errorAt(s.key+".id", "another step has the id %s", s.ID)
		case blockIndex < 0:
			return addClosestMatchHint(p.errorAt(s.key+".block", "block %q not found", s.Block), s.Block, ids)
		}
		s.spec, p.blockRevisions[s.Block] = p.blocks[blockIndex], p.blocks[blockIndex].Revision
	}
	for i, s := range current.steps {
		if err := p.checkStep(current, i, s, depth); err != nil {
			return err
		}
	}
	return p.checkCycles(current.steps)
}

// findStep returns the step with id, and the scope that contains it.
func (s *scope) findStep(id string) (*step, *scope) {
	for ; s != nil; s = s.outer {
		if i := slices.Index(mapToNames(s.steps, stepID), id); i >= 0 {
			return s.steps[i], s
		}
	}
	return nil, nil
}

func (s *scope) hasStep(id string) bool {
	found, _ := s.findStep(id)
	return found != nil
}

func (p *Plan) checkStep(current *scope, index int, s *step, depth int) error {
	if s.After == nil {
		s.After = new(mapToNames(current.steps[max(0, index-1):index], stepID))
	}
	for _, id := range *s.After {
		if dependency, foundScope := current.findStep(id); foundScope == current {
			s.dependencies = append(s.dependencies, dependency)
		} else {
			return addClosestMatchHint(p.errorAt(s.key+".after", "%s comes after %q, which is not a step in the same list",
				s.ID, id), id, mapToNames(current.steps, stepID))
		}
	}
	ports := mapToNames(s.spec.Inputs, portName)
	for _, name := range slices.Sorted(maps.Keys(s.With)) {
		if !slices.Contains(ports, name) {
			return addClosestMatchHint(p.errorAt(s.key+".with."+name, "the block %s has no input %q", s.Block, name),
				name, ports)
		}
	}
	errs := []error{p.checkCondition(current, s, "if", s.If), p.checkCondition(current, s, "unless", s.Unless),
		p.checkValue(current, s, s.key+".title", s.Title, sdk.Port{Name: "title", Type: sdk.String})}
	for _, port := range s.spec.Inputs {
		if expr, isSet := s.With[port.Name]; isSet {
			errs = append(errs, p.checkValue(current, s, s.key+".with."+port.Name, expr, port))
		} else if !port.Optional {
			errs = append(errs, p.errorAt(s.key+".with", "%s needs the input %s", s.ID, port.Name))
		}
	}
	if s.Block == repeatBlock {
		errs = append(errs, p.checkRepeat(current, s, depth))
	} else if len(s.Steps) > 0 || s.Until+s.Collect != "" || s.Parallel {
		errs = append(errs, p.errorAt(s.key, "only a repeat has steps, until, collect or parallel"))
	}
	return cmp.Or(errs...)
}

func (p *Plan) checkRepeat(current *scope, s *step, depth int) error {
	switch {
	case s.With["max"] == nil && s.With["each"] == nil:
		return p.errorAt(s.key, "the repeat %s needs a bound: max, or each", s.ID)
	case s.Parallel && s.Until != "":
		return p.errorAt(s.key+".until", "until cannot be combined with parallel")
	}
	inner := &scope{steps: s.Steps, repeat: s, outer: current}
	if err := p.checkSteps(inner, s.key+".steps", depth+1); err != nil {
		return err
	}
	collectErr := p.checkValue(inner, nil, s.key+".collect", s.Collect, sdk.Port{Name: "collect", Type: sdk.String})
	if collectErr != nil {
		return collectErr
	}
	return p.checkConditionAt(inner, nil, s.key+".until", s.Until)
}

func (p *Plan) checkCondition(current *scope, s *step, name, expr string) error {
	return p.checkConditionAt(current, s, s.key+"."+name, expr)
}

func (p *Plan) checkConditionAt(current *scope, consumer *step, key, expr string) error {
	if expr == "" {
		return nil
	}
	return p.checkValue(current, consumer, key, expr, sdk.Port{Name: key[strings.LastIndex(key, ".")+1:], Type: sdk.Bool})
}

// checkValue checks expr against port, and makes consumer depend on the steps that expr references.
func (p *Plan) checkValue(current *scope, consumer *step, key string, expr any, port sdk.Port) error {
	actualType := sdk.String
	switch typedExpr := expr.(type) {
	case bool:
		actualType = sdk.Bool
	case int64:
		actualType = sdk.Int
	case []any:
		actualType = sdk.Strings
		for _, entry := range typedExpr {
			if err := p.checkValue(current, consumer, key, entry,
				sdk.Port{Name: "each entry of " + port.Name, Type: sdk.String, Code: port.Code}); err != nil {
				return err
			}
		}
	case string:
		parsed := parseInterpolation(typedExpr)
		for _, r := range parsed.references {
			kind, err := p.resolveReference(current, consumer, r)
			switch {
			case err != nil:
				return sdk.WithHint(p.errorAt(key, "%v", err), sdk.ToError(err).Hint)
			case port.Code && (!parsed.isSingleReference() || r.stepID != inputsName):
				return sdk.WithHint(p.errorAt(key, "%s is run as code, so %s cannot be interpolated into it", port.Name, r),
					"pass it as an argument")
			case parsed.isSingleReference():
				actualType = kind
			}
		}
	default:
		actualType = "an unsupported type"
	}
	if actualType != port.Type {
		return p.errorAt(key, "%s must be of type %s, not %s", port.Name, port.Type, actualType)
	}
	return nil
}

func (p *Plan) resolveReference(current *scope, consumer *step, r reference) (sdk.ValueType, error) {
	ports := p.Inputs()
	if r.stepID != inputsName {
		source, foundScope := current.findStep(r.stepID)
		if source == nil {
			return "", addClosestMatchHint(fmt.Errorf("%s references no step in scope", r),
				r.stepID, mapToNames(current.steps, stepID))
		}
		isNested := current != foundScope
		for ; current != foundScope; current = current.outer {
			consumer = current.repeat
		}
		ports = source.spec.Outputs
		if isNested && consumer == source {
			ports = roundPorts()
		} else if consumer != nil {
			consumer.dependencies = append(consumer.dependencies, source)
		}
	}
	if i := slices.Index(mapToNames(ports, portName), r.name); i >= 0 {
		return ports[i].Type, nil
	}
	return "", addClosestMatchHint(fmt.Errorf("%s has no %q", r.stepID, r.name), r.name, mapToNames(ports, portName))
}

func (p *Plan) checkCycles(steps []*step) error {
	visited := map[*step]bool{}
	var visit func(s *step, path []*step) error
	visit = func(s *step, path []*step) error {
		if i := slices.Index(path, s); i >= 0 {
			err := p.errorAt(s.key, "steps form a dependency cycle: %s → %s",
				strings.Join(mapToNames(path[i:], stepID), " → "), s.ID)
			return sdk.WithHint(err, "a step depends on the preceding step unless it sets after; to loop, use a repeat")
		}
		for i := 0; i < len(s.dependencies) && !visited[s]; i++ {
			if err := visit(s.dependencies[i], append(path, s)); err != nil {
				return err
			}
		}
		visited[s] = true
		return nil
	}
	for _, s := range steps {
		if err := visit(s, nil); err != nil {
			return err
		}
	}
	return nil
}

// Inputs returns the template's inputs, with the required ones first.
func (p *Plan) Inputs() (ports []sdk.Port) {
	for _, optional := range []bool{false, true} {
		for _, name := range slices.SortedFunc(maps.Keys(p.doc.Inputs), func(a, b string) int {
			return cmp.Or(p.lines.findLine("inputs."+a)-p.lines.findLine("inputs."+b), strings.Compare(a, b))
		}) {
			if spec := p.doc.Inputs[name]; optional == (spec.Default != nil) {
				ports = append(ports, sdk.Port{Name: name, Type: spec.valueType(), Summary: spec.Summary, Optional: optional})
			}
		}
	}
	return ports
}

// Info returns the template's metadata.
func (p *Plan) Info() sdk.TemplateInfo {
	return sdk.TemplateInfo{Name: p.template.Name, Version: max(p.doc.Version, 1), Summary: p.doc.Summary,
		Origin: p.template.Origin, Inputs: p.Inputs()}
}
