package shellscan

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fieldSplitChars contains the characters that can expand an unquoted value to several words.
const fieldSplitChars = " \t\n*?[\\"

func (s *scanner) expandPart(b *wordBuilder, part syntax.WordPart, quoted bool, current shellState) {
	b.isExpanded = true
	switch p := part.(type) {
	case *syntax.ParamExp:
		value, ok := s.lookupVariable(p, current)
		if ok && (quoted || value != "" && !strings.ContainsAny(value, fieldSplitChars)) {
			b.appendLiteral(value)
			return
		}
		b.mayBeSecret = b.mayBeSecret ||
			!ok && p.Param != nil && s.env.Get(p.Param.Value) != "" && !isPublicVariable(p.Param.Value)
	case *syntax.CmdSubst:
		s.scanSubstitution(p, current)
		if s.getSourceText(p) == "$(pwd)" && current.dir != "" &&
			(quoted || !strings.ContainsAny(current.dir, fieldSplitChars)) {
			b.appendLiteral(current.dir)
			return
		}
	case *syntax.BraceExp:
		for _, choice := range p.Elems {
			s.expandSingleWord(choice, current)
		}
	case *syntax.ExtGlob:
		s.markUnlisted("the command has an extended glob")
	default:
		s.scanEvaluated(part, current)
	}
	b.Unknown = true
}

func (s *scanner) scanSubstitution(p *syntax.CmdSubst, current shellState) {
	if p.Backquotes && strings.Contains(s.getSourceText(p), `\`) {
		s.markUnlisted("the command has a backslash between backquotes")
	}
	if p.TempFile || p.ReplyVar {
		s.markUnresolved("the command has a substitution that runs in the current shell")
	}
	s.readsPipe = false
	s.scanStatements(p.Stmts, current)
}

// lookupVariable returns the value of $name or ${name}, if that is known.
func (s *scanner) lookupVariable(p *syntax.ParamExp, current shellState) (string, bool) {
	if isOneOf(s.getSourceText(p), "${PIPESTATUS[0]} ${PIPESTATUS[1]} ${PIPESTATUS[@]}") {
		return "", false
	}
	if p.Param == nil || p.Excl || p.Index != nil || p.Slice != nil || p.Names != 0 {
		s.scanEvaluated(p, current)
		return "", false
	}
	if p.Length || p.Repl != nil || p.Exp != nil {
		// Quoting inside braces is too complex to analyze reliably.
		assigns := p.Exp != nil && strings.ContainsAny(p.Exp.Op.String(), "=@")
		if assigns || strings.ContainsAny(strings.TrimPrefix(s.getSourceText(p), "$"), "$`'\"\\(") {
			s.scanEvaluated(p, current)
		}
		return "", false
	}
	if value, ok := current.vars[p.Param.Value]; ok {
		return value, true
	}
	switch p.Param.Value {
	case "HOME":
		return s.env.Get("HOME"), true
	case "PWD":
		return current.dir, current.dir != ""
	}
	return "", false
}

// scanEvaluated scans node, which bash evaluates as arithmetic or as a variable name. Only numeric
// literals are safe, because a value such as 'a[$(…)]' executes a command.
func (s *scanner) scanEvaluated(node syntax.Node, current shellState) {
	isNumeric := true
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			s.scanSubstitution(n, current)
			isNumeric = false
			return false
		case *syntax.ProcSubst:
			s.scanStatements(n.Stmts, current)
			isNumeric = false
			return false
		case *syntax.Lit:
			s.detectQuotedCode(n.Value)
			isNumeric = isNumeric && strings.Trim(n.Value, "0123456789") == ""
		case *syntax.SglQuoted:
			s.detectQuotedCode(n.Value)
			isNumeric = false
		case *syntax.ParamExp, *syntax.ExtGlob:
			isNumeric = false
		}
		return true
	})
	if !isNumeric {
		s.hasEvaluation = true
		s.markUnresolved("the command evaluates text that is known only at run time")
	}
}
