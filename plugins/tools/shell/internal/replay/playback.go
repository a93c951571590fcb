package replay

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"weft/kernel/sdk/view"
)

const (
	frameInterval = 16 * time.Millisecond
	// clockInterval is the update interval of the progress bar while there is no output.
	clockInterval = 250 * time.Millisecond
	// maxBytesPerIteration is the maximum output played between checks of the command queue.
	maxBytesPerIteration = 1 << 20
	defaultIdleLimit     = time.Second
	minSpeed             = 0.25
	maxSpeed             = 16
	maxQueuedCommands    = 256
)

// playbackSettings controls the playback clock.
type playbackSettings struct {
	paused   bool
	speed    float64
	skipIdle bool
}

// A frame is what a playback shows at one moment.
type frame struct {
	playbackSettings
	screen        view.Terminal
	columns, rows int
	fullScreen    bool
	position      playbackPosition
	ended         bool
}

// A playbackCommand changes a playback, on the playback's goroutine.
type playbackCommand func(p *playback)

// A playback plays a recording in real time. It runs on its own goroutine, so a screen only queues
// commands and loads the latest frame.
type playback struct {
	commands chan playbackCommand
	frame    atomic.Pointer[frame]

	playbackSettings
	recording       *recording
	cursor          *playbackCursor
	target          playbackPosition // the cursor may lag behind it
	targetUpdatedAt time.Time        // when advanceClock last updated target
	ended           bool
}

func newPlayback(r *recording) *playback {
	p := &playback{
		commands: make(
			chan playbackCommand,
			maxQueuedCommands,
		),
		speed: 1, skipIdle: r.header.IdleLimit > 0,
		recording: r,
		target:    atTime(0),
	}
	p.frame.Store(&frame{playbackSettings: p.playbackSettings, columns: r.header.Width, rows: r.header.Height})
	return p
}

// sendCommand queues command, or drops it if the queue is full.
func (p *playback) sendCommand(command playbackCommand) {
	select {
	case p.commands <- command:
	default:
	}
}

func (p *playback) runLoop(ctx context.Context, refresh func()) {
	p.cursor = p.recording.newCursor(p.recording.findKeyframe(playbackPosition{}), nil)
	p.targetUpdatedAt = time.Now()
	for ctx.Err() == nil {
		p.cursor = p.recording.selectCursor(p.target, p.cursor)
		reached := p.cursor.advanceTo(ctx, p.target, maxBytesPerIteration)
		if reached {
			p.updatePosition()
		}
		p.publishFrame()
		refresh()

		var wake <-chan time.Time
		if !reached {
			wake = time.After(0)
		} else if !p.paused && !p.ended {
			wake = time.After(p.nextDelay())
		}
		select {
		case <-ctx.Done():
		case <-wake:
			p.advanceClock()
		case command := <-p.commands:
			p.advanceClock()
			command(p)
		}
	}
}

// updatePosition converts an offset target to a time, from which the clock can continue, and skips
// idle time.
func (p *playback) updatePosition() {
	p.ended = p.cursor.ended
	if p.ended || p.target.time == unlimited {
		p.target = p.cursor.position
	}
	if limit := cmp.Or(p.recording.header.IdleLimit, defaultIdleLimit); p.skipIdle && !p.paused && !p.ended {
		p.target.time = max(p.target.time, p.cursor.next.Time-limit)
	}
}

func (p *playback) nextDelay() time.Duration {
	due := time.Duration(float64(p.cursor.next.Time-p.target.time) / p.speed)
	return max(frameInterval, min(due, clockInterval))
}

func (p *playback) advanceClock() {
	now := time.Now()
	if !p.paused && !p.ended && p.target.time != unlimited {
		p.target = atTime(p.target.time + time.Duration(float64(now.Sub(p.targetUpdatedAt))*p.speed))
	}
	p.targetUpdatedAt = now
}

// currentTime returns the time of the playback clock.
func (p *playback) currentTime() time.Duration {
	if p.target.time == unlimited {
		return p.cursor.position.time
	}
	return p.target.time
}

func (p *playback) publishFrame() {
	f := &frame{
		playbackSettings: p.playbackSettings,
		screen:           p.cursor.terminal.Screen(),
		position:         playbackPosition{p.currentTime(), p.cursor.position.offset},
		ended:            p.ended,
	}
	f.columns, f.rows = p.cursor.terminal.Size()
	f.fullScreen = p.cursor.terminal.FullScreen()
	p.frame.Store(f)
}

func (p *playback) seekTo(target playbackPosition) { p.target, p.ended = target, false }

func (p *playback) seekBy(delta time.Duration) { p.seekTo(atTime(max(0, p.currentTime()+delta))) }

func (p *playback) stopAt(offset int64) {
	p.paused = true
	p.seekTo(atOffset(offset))
}

func (p *playback) stepForward() { p.stopAt(p.cursor.eventEndOffset()) }

func (p *playback) stepBack() { p.stopAt(p.cursor.eventStartOffset) }

func (p *playback) togglePause() {
	p.paused = !p.paused && !p.ended
	if p.ended {
		p.seekTo(atTime(0))
	}
}

func (p *playback) toggleSkipIdle() { p.skipIdle = !p.skipIdle }

func (p *playback) increaseSpeed() { p.speed = min(p.speed*2, maxSpeed) }

func (p *playback) decreaseSpeed() { p.speed = max(p.speed/2, minSpeed) }
