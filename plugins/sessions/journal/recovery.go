package journal

import (
	"bytes"
	"strconv"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

// recoverFrames returns the complete frames between the runs of NUL bytes in line. A power failure can
// leave such runs, which overwrite the line feeds of adjacent frames.
func recoverFrames(line []byte) (frames []sdk.Frame) {
	if bytes.IndexByte(line, 0) < 0 {
		return nil
	}
	for segment := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == 0 }) {
		if frame, err := journalfmt.DecodeFrame(segment); err == nil && frame.Seq > 0 {
			frames = append(frames, frame)
		}
	}
	return frames
}

// parseDamagedSeq returns the sequence number at the start of a damaged line, or 0. It returns 0 for a
// line without a line feed, because the next Acquire removes that line.
func parseDamagedSeq(line []byte) int64 {
	rest, ok := bytes.CutPrefix(line, []byte(`{"seq":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 32)
	if !ok || err != nil || line[len(line)-1] != '\n' {
		return 0
	}
	return seq
}
