package shellscan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// IsSplitByXargs reports whether xargs would split or unquote name.
func IsSplitByXargs(name string) bool { return strings.ContainsAny(name, " \t\n\r\v\f'\"\\") }

// readsOnlyOperands reports whether command reads the file operands that are appended to it, and no
// other file.
func (s *scanner) readsOnlyOperands(command []Word, current shellState) bool {
	if len(command) == 0 || !areKnown(command) || !isOneOf(command[0].Text, "cat head tail wc grep") {
		return false
	}
	inv := &invocation{
		scanner: s, part: &Part{}, name: command[0].Text, args: append(slices.Clip(command[1:]), Word{Text: stdinPath}),
		state: current,
	}
	return inv.analyzeEffect() == EffectRead && len(inv.part.Files) == 0 && !inv.isRecursive
}

// addReadOnlyExec adds command, the command of "find -exec", as a part if it only reads the matched
// files. It reports whether it added the part.
func (inv *invocation) addReadOnlyExec(command []Word) bool {
	last, substituted := len(command)-1, substitutePlaceholders(command, []Word{{}})
	if last < 0 || command[last].Text != "{}" || !inv.readsOnlyOperands(substituted[:last], inv.state) {
		return false
	}
	inv.scanInner(func() { inv.addPart(Part{Effect: EffectRead, Forms: listForms(substituted)}) })
	return true
}

// resolveXargsInput determines the files of the last part, if pipe is "find … | xargs READER".
func (s *scanner) resolveXargsInput(pipe *syntax.BinaryCmd, sourceIndex int, current shellState) {
	if pipe.Op != syntax.Pipe || s.mayChangeFilesBefore(sourceIndex) || s.getSimpleCallArgs(pipe.X, "find") == nil ||
		!s.Parts[sourceIndex].printsPaths {
		return
	}
	readerIndex := len(s.Parts) - 1
	command := s.expandWords(s.getSimpleCallArgs(pipe.Y, "xargs"), current)
	for len(command) > 0 && !command[0].Unknown && isOneOf(command[0].Text, "-0 -r") {
		command = command[1:]
	}
	if !s.readsOnlyOperands(command, current) {
		return
	}
	part := &s.Parts[readerIndex]
	part.Effect, part.Files = EffectRead, nil
	for _, root := range s.Parts[sourceIndex].Files {
		if root.Tree != nil {
			part.Files = append(part.Files, Access{
				Path: root.Path, Tree: &Tree{FollowsLink: true, PassesThroughXargs: true, IncludeFiles: root.Tree.IncludeFiles},
			})
		}
	}
}

// mayChangeFilesBefore reports whether a command may change files before the part at partIndex runs.
func (s *scanner) mayChangeFilesBefore(partIndex int) bool {
	return partIndex < 0 || s.UnresolvedReason != "" || len(s.writtenPaths) > 0 ||
		slices.ContainsFunc(s.Parts[:partIndex], func(p Part) bool { return p.Effect != EffectRead })
}

// getSimpleCallArgs returns the arguments of stmt if it calls the program name without assignments and
// without redirections other than 2>/dev/null. Otherwise it returns nil.
func (s *scanner) getSimpleCallArgs(stmt *syntax.Stmt, name string) []*syntax.Word {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) == 0 || call.Args[0].Lit() != name ||
		slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return s.getSourceText(r) != "2>/dev/null" }) {
		return nil
	}
	return call.Args[1:]
}
