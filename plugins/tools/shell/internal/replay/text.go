package replay

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"weft/plugins/internal/asciicast"
)

// WriteText writes the final text of the recording at path to w, including scrollback. If the file is
// corrupt, it writes the readable part and returns the error.
func WriteText(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	events, header, err := asciicast.NewReader(file)
	if err != nil {
		return fmt.Errorf("play %s: %w", path, err)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	write := func(text []byte) {
		if _, err := out.Write(text); err != nil {
			stop() // Flush returns the error again
		}
	}
	cursor := &playbackCursor{terminal: newTerminal(header, write), events: events}
	cursor.loadEvent()
	cursor.advanceTo(ctx, endPosition(), unlimited)
	write(cursor.terminal.Text())
	if err := out.Flush(); err != nil {
		return err
	}
	if cursor.readErr != nil {
		return fmt.Errorf("play %s: %w", path, cursor.readErr)
	}
	return nil
}
