package board

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"weft/kernel/sdk"
)

const (
	boardKey      = "board"
	baseKey       = "base"
	formatVersion = 1
	// maxRanges is the number of ranges in a revision above which a new snapshot is stored.
	maxRanges = 32
)

// A snapshot is a complete list of cards. A board is stored as ranges of the latest
// snapshot, so that a change to a large board adds little to the journal.
type snapshot struct {
	Number int    `json:"number"`
	Board  board  `json:"board"`
	Cards  []card `json:"cards"`
}

// A revision is a board that is encoded relative to the snapshot with the number Base.
type revision struct {
	Base   int         `json:"base"`
	Board  board       `json:"board"`
	Ranges []cardRange `json:"runs"`
}

// A cardRange is Count cards of the snapshot starting at From, or a
// single Card that is not in the snapshot.
type cardRange struct {
	From  int   `json:"from,omitempty"`
	Count int   `json:"count,omitempty"`
	Card  *card `json:"card,omitempty"`
}

// A store caches the last decoded snapshot, which avoids decoding it on each key press.
type store struct {
	data json.RawMessage
	base snapshot
}

func (st *store) loadBoard(s sdk.Session) (board, error) {
	if saved, _ := s.Load(baseKey); !bytes.Equal(saved.Data, st.data) {
		decoded, err := sdk.Load[snapshot](s, baseKey, formatVersion)
		if err != nil {
			return board{}, err
		}
		st.data, st.base = saved.Data, decoded
	}
	r, err := sdk.Load[revision](s, boardKey, formatVersion)
	if err != nil {
		return board{}, err
	}
	if r.Base != st.base.Number {
		r = revision{Board: st.base.Board, Ranges: []cardRange{{Count: len(st.base.Cards)}}}
	}
	b := r.Board
	b.UnsentChanges = slices.Clone(b.UnsentChanges)
	for _, span := range r.Ranges {
		switch {
		case span.Card != nil:
			b.Cards = append(b.Cards, *span.Card)
		case span.From < 0 || span.Count < 0 || span.From+span.Count > len(st.base.Cards):
			return board{}, errors.New("the stored board is corrupt: a card range is outside the snapshot")
		default:
			b.Cards = append(b.Cards, st.base.Cards[span.From:span.From+span.Count]...)
		}
	}
	return b, nil
}

// saveBoard must follow a loadBoard call for the same session. It writes one frame, so it is atomic.
func (st *store) saveBoard(s sdk.Session, b board) error {
	baseIndexes := make(map[card]int, len(st.base.Cards))
	for i, c := range st.base.Cards {
		baseIndexes[c] = i
	}
	var ranges []cardRange
	for _, c := range b.Cards {
		last := len(ranges) - 1
		switch index, inBase := baseIndexes[c]; {
		case !inBase:
			ranges = append(ranges, cardRange{Card: &c})
		case last >= 0 && ranges[last].Card == nil && ranges[last].From+ranges[last].Count == index:
			ranges[last].Count++
		default:
			ranges = append(ranges, cardRange{From: index, Count: 1})
		}
	}
	if len(ranges) > maxRanges {
		return sdk.Save(s, baseKey, formatVersion, snapshot{Number: st.base.Number + 1, Board: b, Cards: b.Cards})
	}
	return sdk.Save(s, boardKey, formatVersion, revision{Base: st.base.Number, Board: b, Ranges: ranges})
}
