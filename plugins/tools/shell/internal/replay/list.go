package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/asciicast"
)

const (
	// firstPageSize is how many recordings are read before anything is shown.
	firstPageSize    = 100
	maxCommandWidth  = 160
	noRecordingsText = "No recordings yet. Each command that runs in this session leaves one."
)

// listRecordings returns the recordings in dir, newest first.
func listRecordings(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list recordings: %w", err)
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == asciicast.Ext {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// A listEntry is the formatted columns of one recording.
type listEntry struct{ command, status, duration, size string }

func describeRecording(dir, name string) listEntry {
	s, err := asciicast.Summarize(filepath.Join(dir, name))
	if err != nil {
		return listEntry{command: truncateToLine(name, maxCommandWidth), status: "unreadable"}
	}
	e := listEntry{
		command:  truncateToLine(cmp.Or(s.Command, name), maxCommandWidth),
		status:   truncateToLine(cmp.Or(s.Status, "unfinished"), maxStatusWidth),
		duration: formatDuration(s.Duration),
		size:     fmt.Sprintf("%s  %d KB", formatSize(s.Width, s.Height), (s.Bytes+999)/1000),
	}
	if s.Duration < time.Minute {
		e.duration = fmt.Sprintf("%.1fs", s.Duration.Seconds())
	}
	if s.Bytes >= 1e6 {
		e.size = fmt.Sprintf("%s  %.1f MB", formatSize(s.Width, s.Height), float64(s.Bytes)/1e6)
	}
	return e
}

// List shows the newest recordings in dir, for a client without screens.
func List(dir string) (view.View, error) {
	recordings, err := listRecordings(dir)
	if err != nil {
		return view.View{}, err
	}
	if len(recordings) == 0 {
		return view.NewText(view.RoleMuted, noRecordingsText), nil
	}
	table := &view.Table{Header: []string{"Command", "Status", "Time", "Size", "File"}, Right: []bool{2: true, 4: false}}
	for _, name := range recordings[:min(len(recordings), firstPageSize)] {
		e := describeRecording(dir, name)
		table.Rows = append(table.Rows, []string{e.command, e.status, e.duration, e.size, name})
	}
	note := "Play one with weft replay FILE. They are in " + dir
	if len(recordings) > firstPageSize {
		note += fmt.Sprintf(", with %d older ones", len(recordings)-firstPageSize)
	}
	return view.NewStack(view.View{Table: table}, view.NewText(view.RoleMuted, note)), nil
}
