package journal

import (
	"fmt"
	"testing"

	"weft/kernel/sdk"
)

func BenchmarkReplay(b *testing.B) {
	for _, n := range []int{300, 3000} {
		b.Run(fmt.Sprint(n, " rounds"), func(b *testing.B) {
			s := newStore(b)
			storeSession(b, s, newHeader("a"), newRoundFrames(n)...)
			b.SetBytes(int64(len(readFile(b, s.journalPath("a")))))
			for b.Loop() {
				var state sdk.State
				_, err := s.Replay("a", state.Apply)
				requireNoError(b, err)
			}
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	j, err := newStore(b).Create(newHeader("a"), nil)
	requireNoError(b, err)
	result := newRoundFrames(1)[2]
	for b.Loop() {
		requireNoError(b, j.Append(result))
	}
	requireNoError(b, j.Release())
}

// BenchmarkShortSession measures the storage cost of a headless run, including the final sync.
func BenchmarkShortSession(b *testing.B) {
	s, frames := newStore(b), newRoundFrames(2)
	for i := 0; b.Loop(); i++ {
		j, err := s.Create(newHeader(fmt.Sprint(i)), frames[:1])
		requireNoError(b, err)
		for _, f := range frames[1:] {
			requireNoError(b, j.Append(f))
		}
		requireNoError(b, j.Release())
		s.pendingCloses.Wait()
	}
}

// BenchmarkList is --continue (1) and the picker's first page (100), also in the
// worst case, where every header must be read to find that none matches.
func BenchmarkList(b *testing.B) {
	s := newStore(b)
	for i := range 5000 {
		writeJournal(b, s, fmt.Sprint(i), headerLine)
		writeTitle(s.ArtifactDir(fmt.Sprint(i)), "Fix the parser")
	}
	for _, query := range []sdk.SessionQuery{
		{Root: "/project", Limit: 1},
		{Root: "/project", Limit: 100},
		{Root: "/other", Limit: 1},
		{Root: "/project"},
	} {
		b.Run(fmt.Sprintf("%d of 5000 in %s", query.Limit, query.Root[1:]), func(b *testing.B) {
			for b.Loop() {
				_, err := s.List(query)
				requireNoError(b, err)
			}
		})
	}
}
