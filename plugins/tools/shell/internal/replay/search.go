package replay

import (
	"bytes"
	"context"
	"strings"

	"weft/plugins/internal/asciicast"
)

// A searchCursor counts case-insensitive occurrences of a text as they appear. It reads the rendered
// screen, because escape sequences split words in the raw output.
type searchCursor struct {
	*playbackCursor
	text             []byte
	scrolled         []byte
	screenMatchCount int
}

func (r *recording) newSearchCursor(ctx context.Context, offset int64, text string) *searchCursor {
	c := &searchCursor{text: bytes.ToLower([]byte(text))}
	collecting := false
	c.playbackCursor = r.newCursor(r.findKeyframe(atOffset(offset)), func(text []byte) {
		if collecting {
			c.scrolled = append(c.scrolled, text...)
		}
	})
	c.advanceTo(ctx, atOffset(offset), unlimited)
	c.screenMatchCount, collecting = c.countMatches(c.terminal.Text()), true
	return c
}

func (c *searchCursor) countMatches(text []byte) int { return bytes.Count(bytes.ToLower(text), c.text) }

// hasNewMatch reports whether a new occurrence has appeared since the last call.
func (c *searchCursor) hasNewMatch() bool {
	before, screen := c.screenMatchCount, c.terminal.Text()
	c.screenMatchCount = c.countMatches(screen)
	seen := c.screenMatchCount
	if len(c.scrolled) > 0 {
		seen, c.scrolled = c.countMatches(append(c.scrolled, screen...)), c.scrolled[:0]
	}
	return seen > before
}

// isNextEventAppendOnly reports whether the next event is at most chunkBytes long and contains only
// text, line breaks and SGR sequences.
func (c *searchCursor) isNextEventAppendOnly() bool {
	if c.ended || c.next.Kind != asciicast.Output || len(c.next.Data) > chunkBytes || c.terminal.FullScreen() {
		return false
	}
	for rest := c.remainingData(); ; {
		i := strings.IndexAny(rest, "\r\b\x1b")
		switch {
		case i < 0:
			return true
		case strings.HasPrefix(rest[i:], "\r\n"):
			rest = rest[i+2:]
		case strings.HasPrefix(rest[i:], "\x1b["):
			rest = strings.TrimLeft(rest[i+2:], "0123456789;:")
			if !strings.HasPrefix(rest, "m") {
				return false
			}
		default:
			return false
		}
	}
}

// findText returns the first offset after from at which text appears, with line precision.
func (r *recording) findText(ctx context.Context, text string, from int64) (offset int64, found bool) {
	for c := r.newSearchCursor(ctx, from, text); !c.ended && ctx.Err() == nil; {
		before := c.position.offset
		c.feedBytes(chunkBytes)
		// hasNewMatch scans the whole screen, so defer it while no text is overwritten.
		for c.position.offset-before < chunkBytes && c.isNextEventAppendOnly() {
			c.feedBytes(chunkBytes)
		}
		if c.hasNewMatch() {
			return r.findLine(ctx, text, before, c.position.offset), true
		}
	}
	return 0, false
}

// findLine replays the offsets from..to line by line, because text may have scrolled off the screen by
// offset to.
func (r *recording) findLine(ctx context.Context, text string, from, to int64) int64 {
	for c := r.newSearchCursor(ctx, from, text); !c.ended && c.position.offset < to && ctx.Err() == nil; {
		// Stop before the line break, which would scroll a one-row screen.
		rest := c.remainingData()
		n := min(len(rest), chunkBytes/16)
		if i := strings.IndexAny(rest[min(1, n):n], "\r\n"); i >= 0 {
			n = i + 1
		}
		c.feedBytes(int64(n))
		if c.hasNewMatch() {
			return c.position.offset
		}
	}
	return to
}
