package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"weft/plugins/sessions/importers/internal/sessionimport"
	"weft/plugins/sessions/importers/opencode/internal/sqlite"
)

var errStopIteration = errors.New("stop iteration")

func parseSessionRow(row sqlite.Row) session {
	return session{
		id: row.Text("id"), title: row.Text("title"), dir: row.Text("directory"), isSubAgent: row.Text("parent_id") != "",
		updatedAt: time.UnixMilli(row.Int("time_updated")), revert: gjson.Parse(row.Text("revert")),
	}
}

// listDatabase returns the sessions at path that have messages and satisfy shouldInclude.
func listDatabase(ctx context.Context, path string, shouldInclude func(session) bool) (found []session, err error) {
	err = sqlite.Read(ctx, path, func(db *sqlite.DB) error {
		found = nil
		sessions, err := db.Table("session")
		if err != nil {
			return err
		}
		messages, err := db.Table("message")
		if err != nil {
			return err
		}
		return sessions.Each(func(row sqlite.Row) error {
			s := parseSessionRow(row)
			if !shouldInclude(s) {
				return nil
			}
			err := messages.Where("session_id", s.id, func(sqlite.Row) error { return errStopIteration })
			if errors.Is(err, errStopIteration) {
				found, err = append(found, s), nil
			}
			return err
		})
	})
	return found, err
}

func readDatabase(ctx context.Context, path, id string) (s session, err error) {
	err = sqlite.Read(ctx, path, func(db *sqlite.DB) error {
		remainingBytes := sessionimport.MaxBytes
		visitRows := func(table, column string, visit func(sqlite.Row)) error {
			t, err := db.Table(table)
			if err != nil {
				return err
			}
			return t.Where(column, id, func(row sqlite.Row) error {
				remainingBytes -= len(row.Text("data"))
				if remainingBytes < 0 {
					return sessionimport.ErrTooLarge
				}
				visit(row)
				return nil
			})
		}
		s = session{}
		parts := map[string][]item{}
		if err := visitRows("session", "id", func(row sqlite.Row) { s = parseSessionRow(row) }); err != nil {
			return err
		}
		err := visitRows("part", "session_id", func(row sqlite.Row) {
			parts[row.Text("message_id")] = append(parts[row.Text("message_id")], parseItemRow(row))
		})
		if err != nil {
			return err
		}
		return visitRows("message", "session_id", func(row sqlite.Row) {
			s.messages = append(s.messages, message{parseItemRow(row), parts[row.Text("id")]})
		})
	})
	if err == nil && s.id == "" {
		err = fmt.Errorf("session %s no longer exists in the database", id)
	}
	s.sortMessages()
	return s, err
}

func parseItemRow(row sqlite.Row) item {
	if data := row.Text("data"); sessionimport.IsObject([]byte(data)) {
		return item{gjson.Parse(data), row.Text("id")}
	}
	return item{id: row.Text("id")}
}

func (s *session) sortMessages() {
	slices.SortFunc(s.messages, func(a, b message) int {
		return cmp.Or(cmp.Compare(a.Get("time.created").Int(), b.Get("time.created").Int()), cmp.Compare(a.id, b.id))
	})
	for _, m := range s.messages {
		slices.SortFunc(m.parts, func(a, b item) int { return cmp.Compare(a.id, b.id) })
	}
}
