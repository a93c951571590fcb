// Package sqlite reads the tables of opencode's SQLite database, which opencode may have open. It
// exists instead of a SQLite library for two reasons: SQLite's own readers take locks and create -wal
// and -shm files, whereas an import must not modify another program's data; and a driver would add cgo
// or a complete SQL engine to the binary for a few read-only lookups. The format is described at
// https://sqlite.org/fileformat.html.
package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Magic begins every database.
const Magic = "SQLite format 3\x00"

const (
	headerBytes = 100
	maxAttempts = 5
)

var (
	errCorrupt = errors.New("the database is damaged")
	errBusy    = errors.New("the database kept changing while it was read")
)

// A DB is a database as of its last commit.
type DB struct {
	ctx        context.Context
	file       *os.File
	pageSize   int
	usableSize int   // pageSize minus the reserved bytes at the end of each page
	size       int64 // of the file and its log
	// pages caches the pages of the write-ahead log, and the interior B-tree pages that have been read.
	pages map[uint32][]byte
}

// Read opens the database at path and calls callback. It retries, up to maxAttempts times, if the
// database file changed during the call.
func Read(ctx context.Context, path string, callback func(*DB) error) error {
	path, err := filepath.EvalSymlinks(path) // the write-ahead log is a sibling of the resolved file
	if err != nil {
		return err
	}
	for range maxAttempts {
		before, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !before.Mode().IsRegular() {
			return errCorrupt
		}
		err = readOnce(ctx, path, before.Size(), callback)
		if after, statErr := os.Stat(path); statErr != nil || after.ModTime().Equal(before.ModTime()) &&
			after.Size() == before.Size() {
			return err
		}
	}
	return errBusy
}

func readOnce(ctx context.Context, path string, size int64, callback func(*DB) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header := make([]byte, headerBytes)
	if _, err := file.ReadAt(header, 0); err != nil || string(header[:len(Magic)]) != Magic {
		return errors.New("the file is not a SQLite database")
	}
	db := &DB{ctx: ctx, file: file, pageSize: int(binary.BigEndian.Uint16(header[16:])), pages: map[uint32][]byte{}}
	if db.pageSize == 1 {
		db.pageSize = 1 << 16
	}
	const minUsableSize, utf8 = 480, 1
	db.usableSize = db.pageSize - int(header[20])
	if db.usableSize < minUsableSize || db.pageSize&(db.pageSize-1) != 0 {
		return errCorrupt
	}
	if binary.BigEndian.Uint32(header[56:]) > utf8 {
		return errors.New("the database's text is not UTF-8")
	}
	log, err := os.ReadFile(path + "-wal")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db.size = size + int64(len(log))
	db.applyWAL(log)
	return callback(db)
}

// applyWAL caches the pages of the committed transactions in log. It stops at the first frame with an
// invalid salt or checksum.
func (db *DB) applyWAL(log []byte) {
	const logHeader, frameHeader, magic = 32, 24, 0x377f0682
	bigEndian := binary.BigEndian
	if len(log) < logHeader || bigEndian.Uint32(log)&^1 != magic || int(bigEndian.Uint32(log[8:])) != db.pageSize {
		return
	}
	var order binary.ByteOrder = binary.LittleEndian
	if log[3]&1 == 1 {
		order = binary.BigEndian
	}
	var s0, s1 uint32
	updateChecksum := func(data []byte) {
		for ; len(data) > 0; data = data[8:] {
			s0 += order.Uint32(data) + s1
			s1 += order.Uint32(data[4:]) + s0
		}
	}
	updateChecksum(log[:24])
	var pending [][]byte
	for rest, length := log[logHeader:], frameHeader+db.pageSize; len(rest) >= length; rest = rest[length:] {
		frame := rest[:length]
		updateChecksum(frame[:8])
		updateChecksum(frame[frameHeader:])
		if string(frame[8:16]) != string(log[16:24]) || s0 != bigEndian.Uint32(frame[16:]) || s1 != bigEndian.Uint32(frame[20:]) {
			return
		}
		pending = append(pending, frame)
		if isCommit := bigEndian.Uint32(frame[4:]) != 0; isCommit {
			for _, frame := range pending {
				db.pages[bigEndian.Uint32(frame)] = frame[frameHeader:]
			}
			pending = pending[:0]
		}
	}
}

// readPage returns the cached page pageNumber, or reads it into buffer.
func (db *DB) readPage(pageNumber uint32, buffer []byte) ([]byte, error) {
	if page, ok := db.pages[pageNumber]; ok {
		return page[:db.usableSize], nil
	}
	if buffer == nil {
		buffer = make([]byte, db.usableSize)
	}
	if _, err := db.file.ReadAt(buffer, (int64(pageNumber)-1)*int64(db.pageSize)); err != nil {
		return nil, errCorrupt
	}
	return buffer, db.ctx.Err()
}
