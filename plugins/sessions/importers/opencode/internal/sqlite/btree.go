package sqlite

import (
	"encoding/binary"
	"errors"
	"sort"
)

// The kinds of page.
const (
	interiorIndexPage = 2
	interiorTablePage = 5
	leafIndexPage     = 10
	leafTablePage     = 13
)

// A cell is one entry of a page.
type cell struct {
	child       uint32 // the left child, on an interior page
	rowid       int64
	payloadSize int64  // in bytes, including overflow
	data        []byte // the rest of the page, starting at the payload
	isTableCell bool
}

// A treeSearch visits the cells of a tree that compare as equal, in order.
type treeSearch struct {
	*DB
	compare func(cell) (int, error)
	visit   func(cell) error
	seen    map[uint32]bool
}

func (db *DB) searchTree(root uint32, compare func(cell) (int, error), visit func(cell) error) error {
	return treeSearch{db, compare, visit, map[uint32]bool{}}.walkPage(root, 0)
}

func (s treeSearch) walkPage(pageNumber uint32, depth int) error {
	const maxDepth = 40
	if s.seen[pageNumber] || depth > maxDepth {
		return errCorrupt
	}
	s.seen[pageNumber] = true
	n, err := s.readNode(pageNumber)
	if err != nil {
		return err
	}
	compare := func(i int) (c cell, order int) {
		var cellErr error
		c, cellErr = n.parseCell(i)
		if cellErr == nil {
			order, cellErr = s.compare(c)
		}
		err = errors.Join(err, cellErr)
		return c, order
	}
	for i := sort.Search(n.cellCount(), func(i int) bool { _, order := compare(i); return order >= 0 }); i < n.cellCount(); i++ {
		c, order := compare(i)
		if err == nil && n.isInterior() {
			err = s.walkPage(c.child, depth+1)
		}
		if err == nil && order == 0 && n.kind != interiorTablePage {
			err = s.visit(c)
		}
		if err != nil || order > 0 {
			return err
		}
	}
	if err != nil || !n.isInterior() {
		return err
	}
	return s.walkPage(n.rightChild, depth+1)
}

// A node is a page of a tree.
type node struct {
	page, offsets []byte
	kind          byte
	rightChild    uint32 // the child after all cells
}

func (db *DB) readNode(pageNumber uint32) (node, error) {
	page, err := db.readPage(pageNumber, nil)
	if err != nil {
		return node{}, err
	}
	header := page
	if pageNumber == 1 {
		header = page[headerBytes:]
	}
	n := node{page: page, kind: header[0], offsets: header[8:]}
	switch n.kind {
	case interiorIndexPage, interiorTablePage:
		n.rightChild, n.offsets, db.pages[pageNumber] = binary.BigEndian.Uint32(header[8:]), header[12:], page
	case leafIndexPage, leafTablePage:
	default:
		return node{}, errCorrupt
	}
	length := 2 * int(binary.BigEndian.Uint16(header[3:]))
	if length > len(n.offsets) {
		return node{}, errCorrupt
	}
	n.offsets = n.offsets[:length]
	return n, nil
}

func (n node) isInterior() bool { return n.kind == interiorIndexPage || n.kind == interiorTablePage }

func (n node) cellCount() int { return len(n.offsets) / 2 }

func (n node) parseCell(i int) (cell, error) {
	offset := int(binary.BigEndian.Uint16(n.offsets[2*i:]))
	if offset+4 > len(n.page) {
		return cell{}, errCorrupt
	}
	c := cell{data: n.page[offset:], isTableCell: n.kind == interiorTablePage || n.kind == leafTablePage}
	if n.isInterior() {
		c.child, c.data = binary.BigEndian.Uint32(c.data), c.data[4:]
	}
	if n.kind != interiorTablePage {
		c.payloadSize, c.data = decodeVarint(c.data)
	}
	if c.isTableCell {
		c.rowid, c.data = decodeVarint(c.data)
	}
	return c, nil
}

// readPayload concatenates the local payload of c and its overflow pages.
func (db *DB) readPayload(c cell) ([]byte, error) {
	if c.payloadSize < 0 || c.payloadSize > db.size {
		return nil, errCorrupt
	}
	size, maxLocal, minLocal := int(c.payloadSize), (db.usableSize-12)*64/255-23, (db.usableSize-12)*32/255-23
	if c.isTableCell {
		maxLocal = db.usableSize - 35
	}
	if size <= maxLocal && size <= len(c.data) {
		return c.data[:size], nil
	}
	local := minLocal + (size-minLocal)%(db.usableSize-4)
	if local > maxLocal {
		local = minLocal
	}
	if size <= maxLocal || local+4 > len(c.data) {
		return nil, errCorrupt
	}
	data, buffer := append(make([]byte, 0, size), c.data[:local]...), make([]byte, db.usableSize)
	for next := binary.BigEndian.Uint32(c.data[local:]); len(data) < size; {
		page, err := db.readPage(next, buffer)
		if err != nil {
			return nil, err
		}
		next, data = binary.BigEndian.Uint32(page), append(data, page[4:min(len(page), 4+size-len(data))]...)
	}
	return data, nil
}

func decodeVarint(data []byte) (value int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return value<<8 | int64(b), data[9:]
		}
		value = value<<7 | int64(b&0x7f)
		if b < 0x80 {
			return value, data[i+1:]
		}
	}
	return value, nil
}
