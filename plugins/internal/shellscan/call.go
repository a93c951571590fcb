package shellscan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s *scanner) scanCall(callExpr *syntax.CallExpr, input *Word, current shellState) outcome {
	words := s.expandWords(callExpr.Args, current)
	var assignments []Word
	isSafe, after := true, current
	for _, assign := range callExpr.Assigns {
		assignment, value := s.scanAssignment(assign, after)
		assignments, after = append(assignments, assignment), after.withVariable(assign.Name.Value, value)
		splitsInput := assign.Name.Value == "IFS" && len(words) > 0 && words[0].sourceText == "read"
		isSafeForCommand := isSafeEnvironmentVariable(assign.Name.Value) && !value.Unknown
		isSafe = isSafe && !value.mayBeSecret &&
			(splitsInput || isSafeForCommand || len(words) == 0 && s.isSafeShellVariable(assign.Name.Value))
	}
	if len(words) == 0 {
		if !isSafe {
			s.addPart(Part{Words: assignments, Spellings: listSpellings(assignments), Forms: listForms(assignments)})
			after.vars = nil
		}
		return newUniformOutcome(after)
	}
	part := Part{Effect: EffectRead}
	if len(assignments) > 0 {
		allWords := slices.Concat(assignments, words)
		part.Words, part.Spellings, part.Forms = allWords, listSpellings(allWords), listForms(allWords)
	}
	return s.scanWrappedCommand(part, words, isSafe, input, current)
}

func (s *scanner) scanAssignment(assign *syntax.Assign, current shellState) (assignment, value Word) {
	value = s.expandSingleWord(assign.Value, current)
	if assign.Index != nil || assign.Array != nil {
		s.scanEvaluated(assign, current)
	}
	if assign.Append || assign.Index != nil || assign.Array != nil || strings.Contains(value.Text, ":~") {
		value.Text, value.Unknown = "", true
	}
	assignment = value
	assignment.sourceText = s.getSourceText(assign)
	if assign.Name != nil && assign.Naked {
		assignment.Text = assign.Name.Value
	} else if assign.Name != nil {
		assignment.Text = assign.Name.Value + "=" + value.Text
	}
	return assignment, value
}

// scanDeclaration scans a declaration builtin, such as export, declare or local.
func (s *scanner) scanDeclaration(clause *syntax.DeclClause, current shellState) shellState {
	words := []Word{{Text: clause.Variant.Value, sourceText: clause.Variant.Value}}
	isSafe := clause.Variant.Value == "export" && len(clause.Args) > 0
	for _, assign := range clause.Args {
		assignment, value := s.scanAssignment(assign, current)
		words = append(words, assignment)
		isSafe = isSafe && assign.Name != nil && isSafeEnvironmentVariable(assign.Name.Value) && !value.Unknown
	}
	part := Part{Words: words, Spellings: listSpellings(words), Forms: listForms(words), IsConstant: areConstant(words)}
	s.hasEvaluation = s.hasEvaluation || !isSafe
	if isSafe {
		part.Effect = EffectRead
	}
	s.addPart(part)
	current.vars = nil
	return current
}

// scanWrappedCommand removes the wrappers from words and records the inner command in the part parameter. isTransparent
// is true while no wrapper has changed that command's behavior.
func (s *scanner) scanWrappedCommand(
	part Part, words []Word, isTransparent bool, input *Word, current shellState,
) outcome {
	runsInShell, initialState := true, current
	for wrapperDepth := 0; ; wrapperDepth++ {
		name, isSystemProgram := parseProgramName(words[0])
		part.Forms = append(part.Forms, listForms(words)...)
		if isTransparent {
			part.Words, part.Spellings = words, append(part.Spellings, listSpellings(words)...)
			part.PrefixIsAmbiguous = part.PrefixIsAmbiguous || isOneOf(name, "watch setsid ionice flock")
		}
		if words[0].Unknown || wrapperDepth > maxNesting {
			s.markUnlisted("the name of a command is known only at run time")
			part.Effect = EffectUnknown
			s.addPart(part)
			return outcome{}
		}
		unwrapped, isWrapper := s.unwrapCommand(name, words[1:])
		if !isWrapper {
			if !isTransparent || !isSystemProgram {
				part.Effect = EffectUnknown
			}
			part.IsConstant = input == nil && areConstant(part.Words)
			after := s.scanProgram(part, name, words[1:], input, current)
			if wrapperDepth == 0 && isSystemProgram && !strings.Contains(words[0].Text, "/") {
				return after
			}
			if runsInShell {
				initialState = initialState.mergeWith(after.mergeStates())
			}
			return newUniformOutcome(initialState)
		}
		words = unwrapped.command
		isTransparent = isTransparent && isSystemProgram && unwrapped.isTransparent
		runsInShell = runsInShell && isOneOf(name, "command builtin")
		if unwrapped.changesDir {
			current.dir = ""
		}
		if name == "nohup" {
			part.Effect = EffectUnknown // nohup writes nohup.out
		}
	}
}

// scanProgram analyzes the program name, which is not a wrapper, and records it in the part parameter.
func (s *scanner) scanProgram(part Part, name string, args []Word, input *Word, current shellState) outcome {
	inv := &invocation{
		scanner: s, part: &part, name: name, args: args, heredoc: input, state: current, result: newUniformOutcome(current),
	}
	part.Effect = min(part.Effect, inv.analyzeEffect())
	s.addPart(part)
	return inv.result
}

func (s *scanner) addPart(part Part) {
	part.Inner = s.inInnerCommand
	s.mayHaveChangedFiles = s.mayHaveChangedFiles || part.Effect != EffectRead
	s.Parts = append(s.Parts, part)
}

// parseProgramName returns the base name of word, and whether word refers to the system's program of
// that name.
func parseProgramName(word Word) (name string, isSystemProgram bool) {
	dir, name := path.Split(word.Text)
	return name, dir == "" || dir == "/bin/" || dir == "/usr/bin/"
}

func areConstant(words []Word) bool {
	return !slices.ContainsFunc(words, func(w Word) bool { return w.isExpanded || w.Unknown })
}

// listSpellings returns words joined without redundant quotes, followed by their source text.
func listSpellings(words []Word) []string {
	var unquoted, sourceTexts []string
	for _, w := range words {
		switch {
		case w.sourceText == "":
			continue
		case w.isExpanded || w.Unknown || w.Text == "" || strings.ContainsAny(w.Text, " \t\n"):
			unquoted = append(unquoted, w.sourceText)
		default:
			unquoted = append(unquoted, w.Text)
		}
		sourceTexts = append(sourceTexts, w.sourceText)
	}
	return slices.Compact([]string{strings.Join(unquoted, " "), strings.Join(sourceTexts, " ")})
}

// listForms returns the expanded and the source forms of words, each with and without the program's
// directory.
func listForms(words []Word) []Form {
	values, isPrefix := make([]string, 0, len(words)), false
	for _, w := range words {
		values, isPrefix = append(values, w.Text), w.Unknown
		if isPrefix {
			break
		}
	}
	forms := []Form{{Text: strings.Join(values, " "), IsPrefix: isPrefix}}
	for _, text := range listSpellings(words) {
		if text != forms[0].Text || isPrefix {
			forms = append(forms, Form{Text: text})
		}
	}
	if dir, _ := path.Split(words[0].Text); dir != "" {
		for _, form := range forms {
			form.Text = strings.TrimPrefix(form.Text, dir)
			if form.Text != "" {
				forms = append(forms, form)
			}
		}
	}
	return forms
}
