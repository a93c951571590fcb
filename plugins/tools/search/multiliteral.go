package search

import (
	"bytes"
	"encoding/binary"
)

const (
	// minMultiLiteralBytes is the shortest literal length for which a multiLiteralMatcher can skip bytes.
	minMultiLiteralBytes = 3
	gramBytes            = 4
	slotBits             = 14
	// lowercaseBits maps both cases of a letter to one hash. Collisions between other bytes only add candidates.
	lowercaseBits = 0x20202020
)

// A multiLiteralMatcher finds any of several literals, optionally ignoring case, in one pass. It hashes one
// n-gram every stride bytes; stride is small enough that every occurrence of a literal contains a sampled
// n-gram.
type multiLiteralMatcher struct {
	foldCase    bool
	stride      int
	mask        uint32 // selects the bytes of an n-gram
	usedSlots   [1 << slotBits]bool
	occurrences map[uint32][]gramOccurrence // keyed by hash slot
}

// A gramOccurrence is the offset of an n-gram in a literal.
type gramOccurrence struct {
	literal []byte
	offset  int
}

func newMultiLiteralMatcher(p prefilter) *multiLiteralMatcher {
	// A longer gram is rarer, and a shorter one allows a longer stride.
	size := min(p.minLiteralLength()/2+1, gramBytes)
	s := &multiLiteralMatcher{
		foldCase:    p.foldCase,
		stride:      p.minLiteralLength() - size + 1,
		mask:        1<<(8*size) - 1,
		occurrences: map[uint32][]gramOccurrence{},
	}
	for _, literal := range p.literals {
		for offset := range s.stride {
			slot := hashGram(loadPaddedGram(literal[offset:]), s.mask)
			s.usedSlots[slot], s.occurrences[slot] = true, append(s.occurrences[slot], gramOccurrence{literal, offset})
		}
	}
	return s
}

func hashGram(gram, mask uint32) uint32 {
	const fibonacciMultiplier = 0x9e3779b1
	return ((gram | lowercaseBits) & mask) * fibonacciMultiplier >> (32 - slotBits)
}

func loadPaddedGram(text []byte) uint32 {
	var gram [gramBytes]byte
	copy(gram[:], text)
	return binary.LittleEndian.Uint32(gram[:])
}

// findIndex returns an offset within the first literal in text, or -1.
func (s *multiLiteralMatcher) findIndex(text []byte) int {
	for position := s.skipToCandidate(text, 0); position < len(text); position = s.skipToCandidate(text, position+s.stride) {
		for _, p := range s.occurrences[hashGram(loadPaddedGram(text[position:]), s.mask)] {
			start := position - p.offset
			if start < 0 || start+len(p.literal) > len(text) {
				continue
			}
			if found := text[start:][:len(p.literal)]; bytes.Equal(found, p.literal) ||
				s.foldCase && bytes.EqualFold(found, p.literal) {
				return position
			}
		}
	}
	return -1
}

// skipToCandidate advances position by strides to an n-gram that may occur in a literal, or to the last
// gramBytes of text.
func (s *multiLiteralMatcher) skipToCandidate(text []byte, position int) int {
	used, mask, stride := &s.usedSlots, s.mask, s.stride
	for position <= len(text)-gramBytes &&
		!used[hashGram(binary.LittleEndian.Uint32(text[position:position+gramBytes:position+gramBytes]), mask)] {
		position += stride
	}
	return position
}
