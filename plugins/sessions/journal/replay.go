package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

// maxLineWarnings bounds the number of damaged lines that get their own warning.
const maxLineWarnings = 10

func (s *store) Replay(id string, onFrame func(sdk.Frame)) (sdk.ReplayResult, error) {
	dir, ok := s.resolveSessionDir(id)
	if !ok {
		return sdk.ReplayResult{}, newNotFoundError(id)
	}
	file, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return sdk.ReplayResult{}, s.wrapOpenError(id, err)
	}
	defer file.Close()

	r := replayReader{header: s.newFallbackHeader(id), skipped: skippedLines{path: file.Name()}, onFrame: onFrame}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	lines.Split(scanLines)
	for number := 1; lines.Scan(); number++ {
		if err := r.readLine(number, lines.Bytes()); err != nil {
			return sdk.ReplayResult{}, err
		}
	}
	if err := lines.Err(); err != nil {
		return sdk.ReplayResult{}, fmt.Errorf("cannot read session %s: %w", id, err)
	}
	if _, isPending := s.pendingTitleChecks.LoadAndDelete(id); isPending && readTitle(dir) != truncateTitle(r.title) {
		writeTitle(dir, r.title)
	}
	replayed := sdk.ReplayResult{Header: r.header, Warnings: r.skipped.formatWarnings()}
	if repair, ok := s.repairWarnings.Load(id); ok {
		replayed.Warnings = append(replayed.Warnings, repair.(string))
	}
	return replayed, nil
}

// A replayReader is the state of one Replay call.
type replayReader struct {
	onFrame func(sdk.Frame)
	header  sdk.Header
	title   string
	maxSeq  int64
	skipped skippedLines
}

// readLine decodes line and emits its frames. It returns an error only if the journal has a newer
// format.
func (r *replayReader) readLine(number int, line []byte) error {
	start, _, zeroed := bytes.Cut(line, []byte{0})
	var err error
	switch {
	case !zeroed && line[len(line)-1] != '\n':
		err = errors.New("the line is truncated")
	case number == 1:
		var first journalfmt.FirstLine
		first, err = journalfmt.DecodeHeader(start)
		if err := first.CheckVersion(r.header.ID); err != nil {
			return err
		}
		if err == nil {
			first.ID = r.header.ID // a copied directory is a separate session
			r.header = first.Header
		}
	case !zeroed && len(bytes.TrimSpace(line)) > 0:
		var frame sdk.Frame
		frame, err = journalfmt.DecodeFrame(line)
		if err == nil {
			r.emitFrame(frame)
		}
	}
	if zeroed {
		err = fmt.Errorf("the line contains %d NUL bytes", bytes.Count(line, []byte{0}))
		for _, frame := range recoverFrames(line) {
			r.emitFrame(frame)
		}
	}
	if err != nil {
		r.skipped.addLine(number, err.Error())
		// The line remains in the file, so emit an empty frame to reserve its sequence number.
		if seq := parseDamagedSeq(line); seq > r.maxSeq {
			r.emitFrame(sdk.Frame{Seq: seq})
		}
	}
	return nil
}

func (r *replayReader) emitFrame(f sdk.Frame) {
	r.maxSeq = max(r.maxSeq, f.Seq)
	if f.Title != nil {
		r.title = f.Title.Text
	}
	r.onFrame(f)
}

// scanLines is a [bufio.SplitFunc] that retains the line feed, which distinguishes a complete line
// from a partial one.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// skippedLines collects the lines that a replay skipped.
type skippedLines struct {
	path     string
	warnings []string
	count    int
}

func (d *skippedLines) addLine(line int, reason string) {
	d.count++
	if d.count <= maxLineWarnings {
		d.warnings = append(d.warnings, fmt.Sprintf("skipped line %d of %s: %s", line, d.path, reason))
	}
}

func (d *skippedLines) formatWarnings() []string {
	if d.count > maxLineWarnings {
		return append(d.warnings, fmt.Sprintf("skipped %d more damaged lines", d.count-maxLineWarnings))
	}
	return d.warnings
}
