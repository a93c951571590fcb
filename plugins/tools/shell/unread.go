package shell

import "bytes"

// unreadOutput buffers the output that has not been returned to the model yet.
type unreadOutput struct {
	getDir  func() (string, error)
	onSpill func(path string) // called with each file that is finished
	excerpt excerpt
	// previousScreen is the screen text of the last takeText call. appendText skips those lines when they
	// scroll off the screen.
	previousScreen []byte
}

func (u *unreadOutput) appendText(text []byte) {
	for len(u.previousScreen) > 0 && len(text) > 0 {
		line, _, hasNewline := bytes.Cut(text, []byte("\n"))
		previousLine, rest, _ := bytes.Cut(u.previousScreen, []byte("\n"))
		if !bytes.Equal(line, previousLine) {
			u.previousScreen = nil
			break
		}
		u.previousScreen, text = rest, text[len(line):]
		if hasNewline {
			text = text[1:]
		}
	}
	u.excerpt.spill.getDir = u.getDir
	u.excerpt.appendText(text)
}

// takeText returns the unread output and resets the buffer. If fullScreen is set, all of screen is
// included.
func (u *unreadOutput) takeText(screen []byte, fullScreen bool) string {
	if fullScreen {
		u.previousScreen = nil
	}
	u.appendText(screen)
	text := u.excerpt.finishText()
	// Recording a file again would hide it from a fork taken after its first use.
	if path := u.excerpt.spill.path; path != "" && u.excerpt.spill.isNew {
		u.onSpill(path)
	}
	u.excerpt, u.previousScreen = excerpt{}, screen
	return text
}
