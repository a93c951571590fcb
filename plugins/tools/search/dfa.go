package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxStates and maxNonASCIITransitions limit a lazyDFA's memory to a few MiB.
	maxStates              = 2000
	maxNonASCIITransitions = 50_000
	rowWidth               = 256
	endOfText              = -1
)

// A dfaState is the offset of a row in the transition table, or one of the constants below.
type dfaState = int32

const (
	stateUnknown   dfaState = 0 // the zero value, so a new row needs no initialization
	stateMatched   dfaState = -1
	stateLineStart dfaState = rowWidth
)

// A lazyDFA finds matching lines with one table lookup per byte, whereas package regexp follows every branch of
// the pattern. It computes and caches each transition on first use, so it is not safe for concurrent use.
type lazyDFA struct {
	program             *syntax.Prog
	multiline           bool
	table               []dfaState // the next state, by state and ASCII character
	nonASCIITransitions map[transitionKey]dfaState
	threadSets          []threadSet // indexed by table row
	states              map[string]dfaState
	visited             []bool
	isFull              bool // the size limit was reached, so every line is a candidate
}

type transitionKey struct {
	from dfaState
	char rune
}

// A threadSet is the set of NFA threads that one DFA state represents.
type threadSet struct {
	threads      []uint32
	previousChar rune // the class of the previous character, for ^ and \b
}

func newLazyDFA(program *syntax.Prog, multiline bool) *lazyDFA {
	a := &lazyDFA{
		program: program, multiline: multiline, visited: make([]bool, len(program.Inst)),
		table: make([]dfaState, rowWidth), threadSets: make([]threadSet, 1),
		nonASCIITransitions: map[transitionKey]dfaState{}, states: map[string]dfaState{},
	}
	a.internState(threadSet{previousChar: endOfText})
	return a
}

// findMatch returns an offset in the first matching line, or -1. If isFull is set, the line is only a candidate
// that the caller must verify.
func (a *lazyDFA) findMatch(text []byte) int {
	if a.isFull {
		return 0
	}
	state := stateLineStart
	for i := 0; ; {
		var consumed int
		state, consumed = runCachedTransitions(a.table, state, text[i:])
		i += consumed
		if i == len(text) {
			if a.nextState(state, endOfText) == stateMatched {
				return i
			}
			return -1
		}
		char, size := utf8.DecodeRune(text[i:])
		state = a.nextState(state, char)
		if state == stateMatched {
			return i
		}
		i += size
	}
}

// runCachedTransitions follows cached transitions from state, and returns the last state and the number of bytes
// consumed.
func runCachedTransitions(table []dfaState, state dfaState, text []byte) (dfaState, int) {
	for i, c := range text {
		next := table[int(state)+int(c)]
		if next <= stateUnknown {
			return state, i
		}
		state = next
	}
	return state, len(text)
}

func (a *lazyDFA) nextState(from dfaState, char rune) dfaState {
	// End of line is too frequent for a map lookup, so it uses the table entry of '\n'.
	if char == endOfText && !a.multiline {
		char = '\n'
	}
	if char >= 0 && char < utf8.RuneSelf {
		if a.table[from+char] == stateUnknown {
			next := a.computeTransition(from, char) // may reallocate a.table
			a.table[from+char] = next
		}
		return a.table[from+char]
	}
	next, known := a.nonASCIITransitions[transitionKey{from, char}]
	if !known {
		next = a.computeTransition(from, char)
		a.nonASCIITransitions[transitionKey{from, char}] = next
	}
	return next
}

// computeTransition advances the threads of from, and a new thread at the program's start, over char.
func (a *lazyDFA) computeTransition(from dfaState, char rune) dfaState {
	a.isFull = len(a.threadSets) > maxStates || len(a.nonASCIITransitions) > maxNonASCIITransitions
	if a.isFull {
		return stateMatched
	}
	if char == '\n' && !a.multiline {
		char = endOfText
	}
	current := a.threadSets[from/rowWidth]
	satisfiedOps := syntax.EmptyOpContext(current.previousChar, char)
	next := threadSet{previousChar: ' '}
	clear(a.visited)
	for pending := append(slices.Clone(current.threads), uint32(a.program.Start)); len(pending) > 0; {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if a.visited[pc] {
			continue
		}
		a.visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return stateMatched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^satisfiedOps == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(char) {
				next.threads = append(next.threads, inst.Out)
			}
		}
	}
	switch {
	case char == endOfText:
		return stateLineStart
	case char == '\n':
		next.previousChar = '\n'
	case syntax.IsWordChar(char):
		next.previousChar = 'a'
	}
	return a.internState(next)
}

func (a *lazyDFA) internState(p threadSet) dfaState {
	slices.Sort(p.threads)
	p.threads = slices.Compact(p.threads)
	key := []byte{byte(p.previousChar)}
	for _, pc := range p.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	s, known := a.states[string(key)]
	if !known {
		s = dfaState(len(a.table))
		a.states[string(key)] = s
		a.threadSets = append(a.threadSets, p)
		a.table = append(a.table, make([]dfaState, rowWidth)...)
	}
	return s
}
