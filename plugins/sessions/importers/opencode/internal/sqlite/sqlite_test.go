package sqlite

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func readSampleDatabase(t testing.TB) (database, log []byte) {
	database, err := os.ReadFile("testdata/opencode.db")
	log, logErr := os.ReadFile("testdata/opencode.db-wal")
	if err := errors.Join(err, logErr); err != nil {
		t.Fatal(err)
	}
	return database, log
}

func queryRows(t *testing.T, database, log []byte, table, column, text string) (rows []Row, err error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.db")
	if err := errors.Join(os.WriteFile(path, database, 0o400), os.WriteFile(path+"-wal", log, 0o400)); err != nil {
		t.Fatal(err)
	}
	err = Read(t.Context(), path, func(db *DB) error {
		found, err := db.Table(table)
		if err != nil {
			return err
		}
		return found.Where(column, text, func(r Row) error { rows = append(rows, r); return nil })
	})
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("reading left %v", files)
	}
	return rows, err
}

func TestIndexLookupFindsEveryRow(t *testing.T) {
	database, log := readSampleDatabase(t)
	for kind := range int64(7) {
		rows, err := queryRows(t, database, log, "numbers", "kind", string(rune('0'+kind)))
		var actual, expected []int64
		for _, r := range rows {
			actual = append(actual, r.Int("n"))
		}
		for n := cmp.Or(kind, 7); n <= 300; n += 7 {
			expected = append(expected, (n-150)*100000)
		}
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("kind %d has %v, %v", kind, actual, err)
		}
	}
}

func TestReadAppliesOnlyCommittedWALTransactions(t *testing.T) {
	database, log := readSampleDatabase(t)
	flipped := slices.Clone(log)
	flipped[len(log)-1] ^= 1
	for _, c := range []struct {
		log      []byte
		expected string
	}{{log, "New"}, {nil, "Old"}, {log[:len(log)-1], "Old"}, {flipped, "Old"}} {
		if rows, err := queryRows(t, database, c.log, "session", "id", "ses_1"); err != nil || len(rows) != 1 ||
			rows[0].Text("title") != c.expected {
			t.Errorf("actual %v, %v, expected the title %s", rows, err, c.expected)
		}
	}
}

func FuzzRead(f *testing.F) {
	database, log := readSampleDatabase(f)
	f.Add(uint16(0), []byte("S"))
	f.Add(uint16(108), []byte{0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte) {
		corrupted := slices.Concat(database, log)
		copy(corrupted[int(offset)%len(corrupted):], patch)
		for _, q := range [][3]string{{"numbers", "kind", "3"}, {"part", "id", "p1"}} {
			if rows, _ := queryRows(t, corrupted[:len(database)], corrupted[len(database):], q[0], q[1], q[2]); len(rows) > len(corrupted) {
				t.Errorf("%d rows were decoded from %d bytes", len(rows), len(corrupted))
			}
		}
	})
}
