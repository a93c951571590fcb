package imageutil

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"unicode"
)

// dropCorruptChunks removes the ancillary PNG chunks that have a wrong checksum. Viewers ignore such
// chunks, but Go's decoder fails on them. The image of MCP's reference server has one.
func dropCorruptChunks(data []byte) []byte {
	const signature, chunkOverhead = "\x89PNG\r\n\x1a\n", 12 // a length, a type and a checksum
	rest, ok := bytes.CutPrefix(data, []byte(signature))
	if !ok {
		return data
	}
	repaired := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= chunkOverhead {
		size := int64(binary.BigEndian.Uint32(rest)) + chunkOverhead
		if size > int64(len(rest)) {
			break
		}
		body, checksum := rest[4:size-4], binary.BigEndian.Uint32(rest[size-4:])
		if optional := unicode.IsLower(rune(body[0])); !optional || crc32.ChecksumIEEE(body) == checksum {
			repaired = append(repaired, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(repaired, rest...)
}
