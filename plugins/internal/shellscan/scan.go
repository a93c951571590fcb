// Package shellscan statically determines the commands that a bash command line runs and the files
// that it accesses. It reports the constructs that it cannot resolve.
package shellscan

import (
	"cmp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"weft/kernel/sdk"
)

// The limits above which a line is reported as unresolved.
const (
	maxScriptBytes     = 1 << 20
	maxOpeningBrackets = 10_000 // the parser recurses per bracket, and a stack overflow is fatal
	maxSteps           = 20_000 // statements, words and directory entries
	maxNesting         = 16     // depth of wrapper commands and nested scripts
)

// Values of [Line.UnresolvedReason] that several constructs share.
const (
	reasonTooLong         = "the command is too long to check"
	reasonDynamicScript   = "the command runs a script that is known only at run time"
	reasonShellReadsStdin = "the command starts a shell that reads commands from standard input"
)

func describeUnknownCommand(program string) string {
	return "the command that " + program + " runs cannot be determined"
}

// A Line is the result of analyzing a command line.
type Line struct {
	Parts []Part
	// Files are the accesses of the shell itself: redirections and globs.
	Files []Access
	// UnresolvedReason describes the first construct that could not be analyzed, or is empty.
	UnresolvedReason string
	// MayRunUnlisted is set if the line may run a command that is not in Parts.
	MayRunUnlisted bool
}

// Effect is an upper bound on a command's side effects.
type Effect int

// The Effect values, from least to most restricted.
const (
	EffectUnknown Effect = iota
	EffectWrite          // writes only the listed files
	EffectRead           // reads only the listed files, and writes nothing
)

// A Part is one simple command.
type Part struct {
	// Words is the command without the wrappers that do not affect its behavior.
	Words []Word
	// Spellings are the command's texts with and without those wrappers. The last has the fewest wrappers.
	Spellings []string
	// Forms are the texts that deny and ask rules match: the command and each wrapped command, also
	// without quotes and without the program's directory.
	Forms  []Form
	Effect Effect
	Files  []Access
	// Inner is set for a command that another part runs, as with "bash -c" or "find -exec".
	Inner bool
	// PrefixIsAmbiguous is set if the command's first words do not determine its behavior.
	PrefixIsAmbiguous bool
	// IsConstant is set if the last spelling depends on no expansion or here-document.
	IsConstant bool

	printsPaths bool // the command prints only the paths that it traverses
}

// A Form is a command's words, joined by spaces.
type Form struct {
	Text string
	// IsPrefix is set if Text is only a prefix, and the remainder is unknown.
	IsPrefix bool
}

// An Access is a read or write of a file or a directory.
type Access struct {
	// Path is absolute and not cleaned, because ".." may follow a symbolic link. It is empty if it is
	// known only at run time.
	Path  string
	Write bool
	Tree  *Tree // non-nil if the descendants are read too
	Inner bool  // see [Part]
}

// A Tree describes the files that a recursive command reads.
type Tree struct {
	NamesOnly          bool
	FollowsLink        bool
	SkipsIgnored       bool // files that git ignores are skipped
	PassesThroughXargs bool // the names pass through xargs; see [IsSplitByXargs]
	Git                GitScope
	Query              *GitQuery // set unless Git is NotGit
	// IncludeFiles, SkipFiles and SkipDirs are [path.Match] patterns for names.
	IncludeFiles, SkipFiles, SkipDirs []string
}

// GitScope restricts a [Tree] to the files in git's index or commits.
type GitScope int

// The GitScope values.
const (
	NotGit GitScope = iota
	Tracked
	Head // tracked files and those in HEAD
	History
)

// Scan analyzes text, a bash command line that starts in dir with the environment env.
func Scan(text, dir string, env sdk.Env) Line {
	s := &scanner{env: env}
	s.scanScript(text, shellState{dir: dir})
	if s.hasEvaluation && s.hasQuotedCode {
		s.markUnlisted("the command may evaluate quoted text as a command")
	}
	return s.Line
}

type scanner struct {
	Line
	env sdk.Env

	source              string // the text of the script being scanned
	inInnerCommand      bool
	readsPipe           bool // the command reads from a pipe
	nestingDepth        int
	stepCount           int
	jumpState           *shellState // the merged state at break and continue statements
	mayHaveChangedFiles bool        // an earlier part may have changed the files
	writtenPaths        []string    // the paths that earlier parts write
	// hasEvaluation is set if the line evaluates a value as arithmetic or as a variable name, and
	// hasQuotedCode if a value contains a command substitution. With both, bash may run that substitution.
	hasEvaluation, hasQuotedCode bool
}

func (s *scanner) markUnresolved(reason string) {
	s.UnresolvedReason = cmp.Or(s.UnresolvedReason, reason)
}

// markUnlisted marks the line as unresolved, and as possibly running a command that is not in Parts.
func (s *scanner) markUnlisted(reason string) {
	s.markUnresolved(reason)
	s.MayRunUnlisted = true
}

// consumeSteps adds count to the step total, and reports whether the total is within maxSteps.
func (s *scanner) consumeSteps(count int) bool {
	s.stepCount += count
	if s.stepCount > maxSteps {
		s.markUnlisted(reasonTooLong)
	}
	return s.stepCount <= maxSteps
}

func (s *scanner) scanScript(text string, current shellState) shellState {
	bracketCount := strings.Count(text, "(") + strings.Count(text, "{") + strings.Count(text, "[")
	if len(text) > maxScriptBytes || bracketCount > maxOpeningBrackets || s.nestingDepth > maxNesting {
		s.markUnlisted(reasonTooLong)
		return shellState{}
	}
	outer := s.source
	s.source = text
	s.nestingDepth++
	defer func() { s.source, s.nestingDepth = outer, s.nestingDepth-1 }()
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		s.markUnlisted("the command does not parse: " + err.Error())
		return shellState{}
	}
	if s.isAmbiguous(file) {
		s.markUnlisted("the command has a control character or a line break that shells parse differently")
	}
	return s.scanStatements(file.Stmts, current).mergeStates()
}

// isAmbiguous reports whether the script has text that the parser and bash interpret differently: a
// carriage return, or a line continuation inside a token or after a comment.
func (s *scanner) isAmbiguous(file *syntax.File) bool {
	continuationCount := countAmbiguousContinuations(s.source)
	if continuationCount > 0 {
		syntax.Walk(file, func(node syntax.Node) bool {
			if r, ok := node.(*syntax.Redirect); ok && r.Hdoc != nil && s.isLiteralHeredoc(r) {
				continuationCount -= countAmbiguousContinuations(r.Hdoc.Lit())
			}
			return true
		})
	}
	return continuationCount != 0 || strings.ContainsFunc(s.source, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	})
}

func countAmbiguousContinuations(text string) (count int) {
	for line := range strings.Lines(text) {
		start, isContinued := strings.CutSuffix(line, "\\\n")
		if isContinued && (strings.Contains(start, "#") || strings.TrimRight(start, " \t") == start) {
			count++
		}
	}
	return count
}

// getSourceText returns the source text of node.
func (s *scanner) getSourceText(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

// scanInner calls scan for a command that another command runs.
func (s *scanner) scanInner(scan func()) {
	outer := s.inInnerCommand
	s.inInnerCommand, s.readsPipe = true, false
	scan()
	s.inInnerCommand = outer
}
