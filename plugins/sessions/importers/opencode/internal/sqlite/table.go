package sqlite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Table is a rowid table. Only its text and integer values are decoded.
type Table struct {
	db      *DB
	root    uint32
	columns []string
	indexes map[string]uint32 // root page numbers, by first indexed column
}

// A Row is one row of a table.
type Row struct {
	columns []string
	values  []columnValue
}

type columnValue struct {
	text   string
	number int64
}

func (r Row) getValue(column string) columnValue {
	if i := slices.Index(r.columns, column); 0 <= i && i < len(r.values) {
		return r.values[i]
	}
	return columnValue{}
}

// Text is "" for NULL, and for a column that the row lacks.
func (r Row) Text(column string) string { return r.getValue(column).text }

// Int is 0 for NULL, and for a column that the row lacks.
func (r Row) Int(column string) int64 { return r.getValue(column).number }

// Table finds a table by its name.
func (db *DB) Table(name string) (*Table, error) {
	schema := Table{db: db, root: 1, columns: []string{"type", "name", "tbl_name", "rootpage", "sql"}}
	t := &Table{db: db, indexes: map[string]uint32{}}
	err := schema.Where("tbl_name", name, func(r Row) error {
		root, sql := uint32(r.Int("rootpage")), strings.ToLower(r.Text("sql"))
		isUnsupported := slices.ContainsFunc(
			[]string{"where", "desc", "collate"}, func(word string) bool { return strings.Contains(sql, word) },
		)
		switch columns := parseColumnNames(sql); {
		case r.Text("type") == "table":
			t.root, t.columns = root, columns
		case r.Text("type") == "index" && len(columns) > 0 && !isUnsupported:
			t.indexes[columns[0]] = root
		}
		return nil
	})
	if err == nil && t.root == 0 {
		err = fmt.Errorf("the database has no table %q", name)
	}
	return t, err
}

// parseColumnNames returns the first word of each entry in the outermost parentheses of sql.
func parseColumnNames(sql string) (names []string) {
	depth, start, quote := 0, 0, rune(0)
	for i, r := range sql {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"' || r == '`':
			quote = r
		case r == '(':
			depth++
			if depth == 1 {
				start = i + 1
			}
		case depth == 1 && (r == ',' || r == ')'):
			if words := strings.Fields(sql[start:i]); len(words) > 0 {
				names = append(names, strings.Trim(words[0], "`\"'[]"))
			}
			start = i + 1
			if r == ')' {
				return names
			}
		case r == ')':
			depth--
		}
	}
	return names
}

// Each visits every row, until visit fails.
func (t *Table) Each(visit func(Row) error) error {
	return t.visitRows(func(cell) (int, error) { return 0, nil }, visit)
}

// Where visits the rows in which column equals text, using an index if one exists.
func (t *Table) Where(column, text string, visit func(Row) error) error {
	index, ok := t.indexes[column]
	if !ok {
		return t.Each(func(r Row) error {
			if r.Text(column) != text {
				return nil
			}
			return visit(r)
		})
	}
	return t.db.searchTree(index, func(c cell) (int, error) {
		key, err := t.db.decodeRecord(c)
		if err != nil {
			return 0, err
		}
		return strings.Compare(key[0].text, text), nil
	}, func(c cell) error {
		key, err := t.db.decodeRecord(c)
		if err != nil {
			return err
		}
		return t.visitRows(func(c cell) (int, error) { return cmp.Compare(c.rowid, key[len(key)-1].number), nil }, visit)
	})
}

func (t *Table) visitRows(compare func(cell) (int, error), visit func(Row) error) error {
	return t.db.searchTree(t.root, compare, func(c cell) error {
		values, err := t.db.decodeRecord(c)
		if err != nil {
			return err
		}
		return visit(Row{t.columns, values})
	})
}

// decodeRecord decodes the payload of c. On success it returns at least one value.
func (db *DB) decodeRecord(c cell) (values []columnValue, err error) {
	const maxHeader, serialTypeFloat, serialTypeOne, minStringSerialType = 1 << 16, 7, 9, 12
	data, err := db.readPayload(c)
	if err != nil {
		return nil, err
	}
	length, rest := decodeVarint(data)
	start := int64(len(data) - len(rest))
	if length <= start || length > min(int64(len(data)), maxHeader) {
		return nil, errCorrupt
	}
	for types, body := data[start:length], data[length:]; len(types) > 0; {
		var serialType, size int64
		serialType, types = decodeVarint(types)
		if serialType >= minStringSerialType {
			size = (serialType - minStringSerialType) / 2
		} else if serialType > 0 {
			size = [minStringSerialType]int64{0, 1, 2, 3, 4, 6, 8, 8}[serialType]
		}
		if size > int64(len(body)) {
			return nil, errCorrupt
		}
		var v columnValue
		switch {
		case serialType >= minStringSerialType:
			v.text = string(body[:size])
		case serialType == serialTypeOne:
			v.number = 1
		case size > 0 && serialType != serialTypeFloat:
			v.number = int64(int8(body[0]))
			for _, b := range body[1:size] {
				v.number = v.number<<8 | int64(b)
			}
		}
		values, body = append(values, v), body[size:]
	}
	return values, nil
}
