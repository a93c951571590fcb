package shellscan

import "mvdan.cc/sh/v3/syntax"

// maxUnrolledItems is the maximum number of items for which a loop body is scanned once per item.
const maxUnrolledItems = 200

func (s *scanner) scanStatements(stmts []*syntax.Stmt, current shellState) outcome {
	after := newUniformOutcome(current)
	for _, stmt := range stmts {
		after = s.scanStatement(stmt, after.mergeStates())
	}
	return after
}

func (s *scanner) scanStatement(stmt *syntax.Stmt, current shellState) outcome {
	if !s.consumeSteps(1) {
		return newUniformOutcome(current)
	}
	var input *Word
	for _, r := range stmt.Redirs {
		if text := s.scanRedirect(r, current); text != nil {
			input = text
		}
	}
	after := s.scanCommand(stmt.Cmd, input, current)
	if len(stmt.Redirs) > 0 {
		after.onFailure = after.onFailure.mergeWith(current) // a redirection that fails skips the command
	}
	switch {
	case stmt.Background:
		return newUniformOutcome(current)
	case stmt.Negated:
		return outcome{after.onFailure, after.onSuccess}
	}
	return after
}

// scanCommand scans command. input is the text of its here-document, or nil.
func (s *scanner) scanCommand(command syntax.Command, input *Word, current shellState) outcome {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return s.scanCall(c, input, current)
	case *syntax.DeclClause:
		return newUniformOutcome(s.scanDeclaration(c, current))
	case *syntax.BinaryCmd:
		return s.scanBinary(c, current)
	case *syntax.Block:
		return s.scanStatements(c.Stmts, current)
	case *syntax.Subshell:
		s.scanStatements(c.Stmts, current)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return s.scanStatement(c.Stmt, current)
		}
	case *syntax.IfClause:
		return newUniformOutcome(s.scanIfClause(c, current))
	case *syntax.CaseClause:
		s.checkComparison(s.expandSingleWord(c.Word, current))
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				s.checkComparison(s.expandSingleWord(pattern, current))
			}
			current = current.mergeWith(s.scanStatements(item.Stmts, current).mergeStates())
		}
	case *syntax.WhileClause:
		return newUniformOutcome(s.scanLoopBody(current, func(current shellState) shellState {
			afterCondition := s.scanStatements(c.Cond, current).mergeStates()
			return afterCondition.mergeWith(s.scanStatements(c.Do, afterCondition).mergeStates())
		}))
	case *syntax.ForClause:
		return newUniformOutcome(s.scanForClause(c, current))
	case *syntax.TestClause:
		s.scanTestExpression(c.X, current)
	case *syntax.FuncDecl:
		s.markUnresolved("the command defines a function")
		current.vars = nil
		return newUniformOutcome(current.mergeWith(s.scanStatement(c.Body, current).mergeStates()))
	case *syntax.CoprocClause:
		s.markUnresolved("the command starts a coprocess")
		s.scanStatement(c.Stmt, current)
	default:
		s.scanEvaluated(c, current)
		current.vars = nil
	}
	return newUniformOutcome(current)
}

func (s *scanner) scanBinary(c *syntax.BinaryCmd, current shellState) outcome {
	first := s.scanStatement(c.X, current)
	switch c.Op {
	case syntax.AndStmt:
		second := s.scanStatement(c.Y, first.onSuccess)
		return outcome{second.onSuccess, first.onFailure.mergeWith(second.onFailure)}
	case syntax.OrStmt:
		second := s.scanStatement(c.Y, first.onFailure)
		return outcome{first.onSuccess.mergeWith(second.onSuccess), second.onFailure}
	}
	_, s.readsPipe = c.Y.Cmd.(*syntax.CallExpr)
	s.readsPipe = s.readsPipe && len(c.Y.Redirs) == 0
	sourceIndex := len(s.Parts) - 1
	s.scanStatement(c.Y, current) // each side of a pipe runs in a subshell
	s.readsPipe = false
	s.resolveXargsInput(c, sourceIndex, current)
	return newUniformOutcome(current)
}

func (s *scanner) scanIfClause(c *syntax.IfClause, current shellState) shellState {
	if c == nil {
		return current
	}
	afterCondition := s.scanStatements(c.Cond, current)
	afterThen := s.scanStatements(c.Then, afterCondition.onSuccess).mergeStates()
	if len(c.Cond) == 0 {
		return afterThen // an else branch
	}
	return afterThen.mergeWith(s.scanIfClause(c.Else, afterCondition.onFailure))
}

func (s *scanner) scanForClause(c *syntax.ForClause, current shellState) shellState {
	body := func(current shellState) shellState { return s.scanStatements(c.Do, current).mergeStates() }
	wordIter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		s.scanEvaluated(c.Loop, current)
		current.vars = nil
		return s.scanLoopBody(current, body)
	}
	name, items := wordIter.Name.Value, s.expandWords(wordIter.Items, current)
	if !s.isSafeShellVariable(name) {
		s.markUnresolved("the command sets " + name)
	}
	s.recordListing(items, current)
	s.checkComparison(items...)
	if c.Select || len(items) == 0 || len(items) > maxUnrolledItems || !areKnown(items) {
		return s.scanLoopBody(current, func(current shellState) shellState {
			return body(current.withVariable(name, Word{Unknown: true}))
		})
	}
	isOutermost := s.jumpState == nil
	for _, item := range items {
		current = s.mergeJumpStates(body(current.withVariable(name, item)))
	}
	if isOutermost {
		s.jumpState = nil
	}
	return current
}

// scanLoopBody scans body repeatedly until the state reaches a fixed point.
func (s *scanner) scanLoopBody(current shellState, body func(shellState) shellState) shellState {
	for {
		writtenCount := len(s.writtenPaths)
		next := current.mergeWith(s.mergeJumpStates(body(current)))
		if len(s.writtenPaths) > writtenCount {
			s.markUnresolved("the command writes files in a loop")
		}
		if next.isEqual(current) || !s.consumeSteps(1) {
			return next
		}
		current = next
	}
}

func (s *scanner) mergeJumpStates(current shellState) shellState {
	if s.jumpState == nil {
		return current
	}
	return current.mergeWith(*s.jumpState)
}

// checkComparison checks words that the shell compares, because the result can reveal their values.
func (s *scanner) checkComparison(words ...Word) {
	for _, w := range words {
		if w.mayBeSecret {
			s.markUnresolved("the command uses an environment variable that may be a secret")
		}
	}
}

// scanTestExpression scans the expression of [[ … ]], in which a numeric comparison evaluates its
// operands as arithmetic.
func (s *scanner) scanTestExpression(expr syntax.TestExpr, current shellState) {
	switch e := expr.(type) {
	case *syntax.Word:
		s.checkComparison(s.expandSingleWord(e, current))
	case *syntax.ParenTest:
		s.scanTestExpression(e.X, current)
	case *syntax.BinaryTest:
		if !isOneOf(e.Op.String(), "&& || = == != =~ < >") {
			s.scanEvaluated(e, current)
			return
		}
		s.scanTestExpression(e.X, current)
		s.scanTestExpression(e.Y, current)
	case *syntax.UnaryTest:
		switch word, ok := e.X.(*syntax.Word); {
		case isOneOf(e.Op.String(), "! -n -z"):
			s.scanTestExpression(e.X, current)
		case ok && isOneOf(e.Op.String(), fileTestOperators):
			s.Files = append(s.Files, Access{
				Path: current.resolvePath(s.expandSingleWord(word, current)), Inner: s.inInnerCommand,
			})
		default:
			s.scanEvaluated(e, current)
		}
	}
}
