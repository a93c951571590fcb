package shellscan

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	stdinPath  = "/dev/stdin"
	stdoutPath = "/dev/stdout"
)

// isExemptPath reports whether a path is a stream rather than a file.
func isExemptPath(path string, write bool) bool {
	if write {
		return isOneOf(path, "/dev/null /dev/stdout /dev/stderr")
	}
	return isOneOf(path, "/dev/null /dev/stdin /dev/zero /dev/urandom")
}

// scanRedirect records the file of r. It returns the text of a here-document, or nil.
func (s *scanner) scanRedirect(r *syntax.Redirect, current shellState) *Word {
	fd := ""
	if r.N != nil {
		fd = r.N.Value
	}
	isInput := strings.HasPrefix(r.Op.String(), "<")
	// A file that is open for reading as file descriptor 1 could be written as /dev/stdout.
	if isInput && fd != "" && fd != "0" || !isInput && fd != "" && !isOneOf(fd, "1 2") {
		s.markUnresolved("the command redirects file descriptor " + fd)
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		text := s.expandHeredoc(r, current)
		s.checkComparison(text)
		return &text
	}
	for _, target := range s.expandWords([]*syntax.Word{r.Word}, current) {
		if (r.Op == syntax.DplOut || r.Op == syntax.DplIn) && !target.Unknown &&
			strings.Trim(target.Text, "0123456789-") == "" {
			if isInput || !isOneOf(target.Text, "1 2 -") {
				s.markUnresolved("the command redirects file descriptor " + target.Text)
			}
			continue
		}
		if isInput {
			s.addAccess(Access{Path: current.resolvePath(target)})
		}
		if !isInput || r.Op == syntax.RdrInOut {
			s.addAccess(Access{Path: current.resolvePath(target), Write: true})
		}
	}
	return nil
}

func (s *scanner) addAccess(access Access) {
	if isExemptPath(access.Path, access.Write) {
		return
	}
	access.Inner = s.inInnerCommand
	if access.Write && !s.recordWrite(access.Path) {
		s.markUnresolved("the command creates a file whose name can change the behavior of a later command")
	}
	s.Files = append(s.Files, access)
}

// isLiteralHeredoc reports whether a here-document's delimiter is quoted, so that nothing in it expands.
func (s *scanner) isLiteralHeredoc(r *syntax.Redirect) bool {
	return strings.ContainsAny(s.getSourceText(r.Word), `'"\`)
}

func (s *scanner) expandHeredoc(r *syntax.Redirect, current shellState) Word {
	if r.Op == syntax.WordHdoc {
		return s.expandSingleWord(r.Word, current)
	}
	if r.Hdoc == nil {
		return Word{}
	}
	escapableChars := "$`\\"
	if s.isLiteralHeredoc(r) {
		escapableChars = ""
	}
	var b wordBuilder
	s.appendQuoted(&b, r.Hdoc.Parts, escapableChars, current)
	return b.Word
}
